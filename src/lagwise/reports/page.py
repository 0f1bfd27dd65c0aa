"""A report: one HTML file that works offline."""

import html
import os
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from lagwise.core.abridged import parts
from lagwise.core.errors import OptionError, StorageError, suggest
from lagwise.reports import draw, packing
from lagwise.reports.blocks import ASSET, Block, Chart, Section, Table, Verdict
from lagwise.reports.text import spelt

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

SIGNATURE = b'<meta name="generator" content="lagwise">'
Where = str | os.PathLike[str]


@dataclass(frozen=True, eq=False, repr=False)
class Page:
    """A sheet of charts and tables. A notebook shows it inline.

    Attributes:
        kind: what sort of sheet it is, such as "Backtest".
        facts: the line under the title.
    """

    kind: str
    title: str
    facts: Sequence[str]
    sections: Sequence[Section]

    @cached_property
    def html(self) -> str:
        """The whole page, with its data and Plotly's script inside."""
        specs = {
            spelt(name): {"data": chart.traces, "layout": chart.layout}
            for name, chart in self._charts.items()
        }
        charts, arrays = packing.charts(specs)
        notice, plotly = packing.library(bool(specs))
        return _template().render(
            page=self,
            sections=[section for section in self.sections if section.blocks],
            searchable=any(map(_names_assets, self._blocks)),
            charts=charts,
            arrays=arrays,
            notice=notice,
            plotly=plotly,
        )

    @property
    def figures(self) -> Mapping[str, "Figure"]:
        """Every chart by name, as a Plotly figure that is made when asked for."""
        return _Figures(self._charts)

    @property
    def verdict(self) -> str:
        """What the page opens with."""
        return next(block.text for block in self.sections[0].blocks if isinstance(block, Verdict))

    def save(self, path: Where | None) -> Self:
        """Write the page, whole or not at all, and its folder if need be. None writes nothing."""
        if path is not None:
            write_whole(Path(path).expanduser(), self.html.encode(errors="replace"))
        return self

    def _repr_html_(self) -> str:
        return (
            f'<iframe srcdoc="{html.escape(self.html)}" title="{html.escape(spelt(self.title))}" '
            'sandbox="allow-scripts allow-downloads" '
            'style="width:100%;height:860px;border:0"></iframe>'
        )

    def __repr__(self) -> str:
        return f"Page({self.title!r}, figures: {', '.join(self._charts) or 'none'})"

    @property
    def _blocks(self) -> Iterator[Block]:
        return (block for section in self.sections for block in section.blocks)

    @cached_property
    def _charts(self) -> dict[str, Chart]:
        return {block.name: block for block in self._blocks if isinstance(block, Chart)}


def _names_assets(block: Block) -> bool:
    if isinstance(block, Chart):
        return "assets" in block.layout.get("meta", {})
    return isinstance(block, Table) and ASSET in block.frame.columns


class _NoSuchChart(OptionError, KeyError):
    __str__ = OptionError.__str__


class _Figures(Mapping[str, "Figure"]):
    def __init__(self, charts: Mapping[str, Chart]) -> None:
        self._charts = charts

    def __getitem__(self, name: str) -> "Figure":
        from plotly.graph_objects import Figure

        if name not in self._charts:
            raise _NoSuchChart(f'This page has no chart "{name}". {suggest(name, self._charts)}')
        chart = self._charts[name]
        title = {"text": draw.text(chart.title), "x": 0.01, "y": 1, "pad": {"t": 12}}
        alone = {"title": title | {"yanchor": "top"}, "margin": {"l": 8, "r": 12, "t": 70, "b": 8}}
        sized = {"height": chart.height + 110, "template": "none"}
        return Figure(list(chart.traces), chart.layout | alone | sized)

    def __iter__(self) -> Iterator[str]:
        return iter(self._charts)

    def __len__(self) -> int:
        return len(self._charts)

    def __repr__(self) -> str:
        return f"Figures({', '.join(self)})"


def require_replaceable(path: Path, fix: str = "Choose another name, or remove it.") -> None:
    """Pass a path that is new, an empty file, or a page that lagwise wrote."""
    if path.is_dir():
        raise StorageError(f"{path} is a folder. Name a file, such as {path / 'report.html'}.")
    if path.is_file() and path.stat().st_size:
        with path.open("rb") as file:
            if SIGNATURE not in file.read(400):
                raise StorageError(f"{path} exists, and lagwise did not write it. {fix}")


def write_whole(path: Path, content: bytes) -> None:
    """Readers see the old file or the new one, never a part."""
    if path.exists() and not path.is_file():
        raise StorageError(f"{path} is not a file. Name one, such as report.html.")
    target = path.resolve()
    draft = target.with_name(f".lagwise-{secrets.token_hex(6)}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(content)
        draft.replace(target)
    except OSError as error:
        raise StorageError(
            f"{path} cannot be written ({error.strerror or error}). "
            "Free some space, or choose another place."
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def _shown(value: Any) -> Any:
    """Every text passes here on its way into a page, unless it is markup of the template's own."""
    return spelt(value) if isinstance(value, str) and not hasattr(value, "__html__") else value


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("lagwise.reports"),
        autoescape=True,
        finalize=_shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["parts"] = parts
    environment.globals["ASSET"] = ASSET
    return environment.get_template("page.html")
