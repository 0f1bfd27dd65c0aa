"""How bars get their times, are made longer, and join."""
