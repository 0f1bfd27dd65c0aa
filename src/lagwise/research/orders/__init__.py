"""From a plan's last decision to trades that can be sent."""
