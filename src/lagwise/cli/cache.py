"""`lagwise cache`: see or clear the disk cache."""

from contextlib import closing
from typing import Annotated

import typer

from lagwise.cli.shared import say


def cache(clear: Annotated[bool, typer.Option("--clear", help="Delete it all.")] = False) -> None:
    """Show where the answers of studies are kept, and how much room they take.

    LAGWISE_CACHE moves the cache, and LAGWISE_CACHE_MB sets its limit.
    """
    from lagwise.engine.studies.disk import DiskCache

    with closing(DiskCache()) as disk:
        if clear:
            disk.clear()
        answers = disk.count()
        size = disk.path.stat().st_size if disk.path.exists() else 0
        say(f"{disk.path}", f"{answers:,} answers, {size / 1e6:,.1f} of {disk.limit / 1e6:,.0f} MB")
        if disk.trouble:
            say(disk.trouble, style="yellow", aside=True)
