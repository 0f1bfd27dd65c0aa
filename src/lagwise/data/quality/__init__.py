"""What `inspect` flags."""
