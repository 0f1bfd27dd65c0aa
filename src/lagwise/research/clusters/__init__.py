"""Which assets move together, and at which scales."""
