"""Sentences that name the first few of many, and keep the others for a page to open."""

import re
from collections.abc import Iterable, Iterator
from typing import Self

_MORE = re.compile(r";? (and (\d[\d,]*) more)")


class Abridged(str):
    """A sentence that shortens `lists` with `some`, as in `Abridged(f"Lost: {some(x)}.", x)`."""

    lists: tuple[tuple[str, ...], ...]

    def __new__(cls, text: str, *lists: Iterable[object]) -> Self:
        sentence = super().__new__(cls, text)
        sentence.lists = tuple(tuple(map(str, names)) for names in lists)
        return sentence


def parts(text: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Any text in pieces, each with the names that it stands for: none, but for "and 7 more"."""
    done = 0
    for found in _MORE.finditer(text):
        count = int(found[2].replace(",", ""))
        for names in text.lists if isinstance(text, Abridged) else ():
            if 0 < count < len(names) and text.endswith(names[-count - 1], 0, found.start()):
                yield text[done : found.start(1)], ()
                yield found[1], names[-count:]
                done = found.end()
                break
    yield text[done:], ()
