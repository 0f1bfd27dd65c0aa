"""Runs of plans: backtests, sweeps, walk-forwards and orders."""
