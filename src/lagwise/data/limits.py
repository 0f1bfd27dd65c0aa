"""How much lagwise reads. Sizes are checked before the memory is used."""

import mmap

from lagwise.core.errors import DataError
from lagwise.data.options import setting

MAX_ASSETS = 10_000  # in the universe at one time
MAX_BARS = 10_000_000
MAX_CELLS = 500_000_000  # bars times assets
MAX_FILE_BYTES = 4_000_000_000  # after decompression
MAX_COLUMNS = 10 * MAX_ASSETS  # assets come and go, and each may have several fields

_BYTES_PER_CELL = 24  # a price, a return, their masks and some working space


def check_assets(assets: int) -> None:
    """Refuse a universe that has this many assets at one time."""
    if assets > MAX_ASSETS:
        raise DataError(
            f"One bar has {assets:,} assets; the limit is {MAX_ASSETS:,}. Keep the most traded, as "
            f"in {setting('top', 500)} if there is volume, or choose with {setting('membership')}."
        )


def check_panel(bars: int, assets: int) -> None:
    """Refuse a market that is past a limit, or that this process has no room for."""
    check_columns(assets)
    if bars > MAX_BARS:
        raise DataError(
            f"There are {bars:,} bars; the limit is {MAX_BARS:,}. Keep fewer, or longer ones."
        )
    what, needed = f"{bars:,} bars of {assets:,} assets", bars * assets * _BYTES_PER_CELL
    if bars * assets > MAX_CELLS:
        raise DataError(
            f"{what} would need about {_gigabytes(needed)} of memory; the limit is "
            f"{MAX_CELLS:,} bars times assets. Keep fewer bars or assets."
        )
    check_memory(needed, what)


def check_columns(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise DataError(
            f"There are over {MAX_COLUMNS:,} assets or columns, which is the limit. Keep fewer."
        )


def check_file(size: int) -> None:
    """Refuse a file of `size` bytes, unpacked, that is past the limit or cannot be parsed here."""
    if size > MAX_FILE_BYTES:
        raise DataError(
            f"It holds {_gigabytes(size)} or more; the limit for one file is "
            f"{_gigabytes(MAX_FILE_BYTES)}. Split it, or keep fewer rows or columns."
        )
    check_memory(3 * size, f"Reading {_gigabytes(size)} or more")


def check_memory(needed: int, what: str) -> None:
    try:
        mmap.mmap(-1, needed + 1).close()  # never touched: this only asks if the system gives it
    except (OSError, OverflowError):
        raise DataError(
            f"{what} would need about {_gigabytes(needed)} of memory, which is over this "
            "process's limit. Keep fewer bars or assets, or allow it more memory."
        ) from None


def _gigabytes(size: int) -> str:
    return f"{size / 1e9:,.1f} GB"
