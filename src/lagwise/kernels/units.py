"""Constants that kernels share with their callers. Importing them does not load numba."""

DAY = 86_400_000_000  # microseconds, the unit of all times that are held as integers

# An asset's status on a bar. CLOSED is a regular closure, such as a night. STALE has been MISSING
# too long to be chosen, but is still held. UNLISTED is before a first price, or after a delisting.
PRICED, CLOSED, MISSING, STALE, UNLISTED = range(5)

# What a window knows of a return. QUIET is a short intraday absence, when nothing traded.
ABSENT, QUIET, UNCHANGED, MOVED = range(4)

# The columns of a book's accounts.
GROSS, NET, TURNOVER, TRADING, SPREAD, IMPACT, BORROW, FINANCING, EQUITY = range(9)

OBSERVED = 0.8  # the share of a window on which an asset must be present
STEP = 16  # slots come in multiples of this, which are whole vectors
