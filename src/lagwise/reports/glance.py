"""How a result shows itself at a prompt and in a notebook: its verdict, and a few figures."""

import html
from abc import ABC, abstractmethod
from collections.abc import Mapping
from textwrap import fill
from typing import NamedTuple

WIDTH = 88


class Glance(NamedTuple):
    """A result in a few lines. `figures` are by label, each as it should read."""

    title: str
    verdict: str
    figures: Mapping[str, str]

    def text(self) -> str:
        from lagwise.reports.text import plain

        width = max(map(len, self.figures), default=0)
        rows = [f"  {label:<{width}}  {figure}" for label, figure in self.figures.items()]
        verdict = fill(self.verdict, WIDTH, break_on_hyphens=False, break_long_words=False)
        return plain("\n".join(filter(None, [self.title, verdict, *rows]))).plain

    def html(self) -> str:
        """With no colours or fonts of its own, so that it suits any notebook's theme."""
        from lagwise.reports.text import plain

        def tag(name: str, text: str) -> str:
            return f'<{name} style="text-align:left">{html.escape(plain(text).plain)}</{name}>'

        rows = "".join(f"<tr>{tag('th', k)}{tag('td', v)}</tr>" for k, v in self.figures.items())
        parts = tag("strong", self.title), tag("p", self.verdict), f"<table>{rows}</table>"
        return f'<div style="max-width:48em">{"".join(parts)}</div>'


class Glanceable(ABC):
    """A base that gives both reprs from `_glance`. A dataclass on it needs `repr=False`."""

    @abstractmethod
    def _glance(self) -> Glance: ...

    def __repr__(self) -> str:
        return self._glance().text()

    def _repr_html_(self) -> str:
        return self._glance().html()
