"""Markets whose leads and clusters are known."""
