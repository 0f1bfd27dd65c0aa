"""Records that research fills and reports read."""
