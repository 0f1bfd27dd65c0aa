"""`lagwise report`: a sheet from run folders, or from files of returns."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import lagwise
from lagwise.cli import shared
from lagwise.core.errors import DataError, OptionError, some

if TYPE_CHECKING:
    from lagwise.data.market import Market

SHEET = "tearsheet.html"
MOST_SERIES = 50


def report(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Run folders, or files of returns.")
    ],
    out: Annotated[
        Path | None,
        typer.Option(
            help="The page to write. Default: a run folder's own, FILE.html or comparison.html."
        ),
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(help="Read only this column of a file; repeatable. Default: compare all."),
    ] = None,
    benchmark: Annotated[
        str | None, typer.Option(help="A file's benchmark: a column, or another file.")
    ] = None,
    kind: Annotated[
        str | None,
        typer.Option(help="returns (the default), prices, log-returns or percent-returns."),
    ] = None,
    risk_free: Annotated[
        str | None,
        typer.Option(
            help="A yearly rate for a file's ratios, as 0.02; or a column or file of them."
        ),
    ] = None,
    start: shared.Start = None,
    end: shared.End = None,
    settings: shared.Settings = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace a file that lagwise did not write.")
    ] = False,
) -> None:
    """Rebuild a run's tear sheet, compare several runs, or make a sheet from a file of returns."""
    from lagwise.reports.page import Page, require_replaceable
    from lagwise.research.backtests.sheets import compare, result_of, tearsheet

    folders = [path for path in paths if path.is_dir()]
    given = (column, benchmark, kind, risk_free, start, end, settings)
    if folders == paths and any(flag is not None for flag in given):
        raise OptionError(
            "A run folder is reported as it was run: only --out and --force apply to it. To change "
            f"a setting, use: lagwise run {folders[0] / 'scenario.toml'} --set KEY=VALUE"
        )
    own = paths[0] / SHEET if folders else Path(f"{paths[0].stem}.html")
    out = out or (own if len(paths) == 1 else Path("comparison.html"))
    if not force:
        require_replaceable(out, "Choose another with --out, or replace it with --force.")

    read = partial(_read, ["data.kind=returns", *(settings or ())], kind=kind, start=start, end=end)
    names = _names(paths)
    runs = {names[folder]: lagwise.load_run(folder) for folder in folders}
    series = {}
    for file in (path for path in names if path not in folders):
        rate = _rate(file, risk_free)
        found = _series(read, file, column, benchmark)
        found.pop(str(risk_free), None)
        for label, parts in found.items():
            label = label if len(paths) == 1 else f"{label} in {names[file]}"
            series[names[file] if len(found) == 1 and not column else label] = *parts, rate

    page: Page
    if len(runs) + len(series) > 1:
        page = compare(runs | {name: result_of(*parts) for name, parts in series.items()})
    elif series:
        ((name, (returns, index, periods, rate)),) = series.items()
        page = tearsheet(returns, index, title=name, periods_per_year=periods, risk_free=rate)
    else:
        page = runs[names[paths[0]]].tearsheet()
    page.save(out)
    if any(out.resolve() == folder.resolve() / SHEET for folder in folders):
        _sign(out)
    shared.say(page.verdict, style="bold")
    shared.say(f"Tear sheet: {out}", aside=True)


def _names(paths: list[Path]) -> dict[Path, str]:
    """The last part of each path, with only as many folders as it takes to tell them apart."""
    whole = {path: path.resolve() for path in paths}
    names = {path: full.name if path.is_dir() else full.stem for path, full in whole.items()}
    for depth in range(1, max(len(full.parts) for full in whole.values())):
        uses = Counter(names.values())
        for path in (path for path, name in names.items() if uses[name] > 1):
            names[path] = "/".join(whole[path].parts[-depth:])
    return names


def _read(settings: list[str], file: Path, **flags: str | None) -> "Market":
    market, rest = shared.read_file(file, settings, **flags)
    if rest:
        raise OptionError(f"--set takes only data.* here, not {some(rest)}.")
    return market


def _rate(file: Path, given: str | None) -> Any:
    """A yearly rate; or yearly rates by date, from their own file or a column of this one."""
    if given is None:
        return 0.0
    with suppress(ValueError):
        return float(given)
    source, column = (Path(given), None) if Path(given).is_file() else (file, given)
    try:
        rates = _read([], source, kind="returns", column=column).returns
    except DataError as error:
        raise DataError(
            f"--risk-free {given} must hold yearly rates as decimals, such as 0.02. {error}"
        ) from None
    if len(rates.columns) > 1:
        raise DataError(f"--risk-free {given} has several columns ({some(rates)}). Keep one.")
    return rates.iloc[:, 0]


def _series(
    read: Callable[..., "Market"], file: Path, columns: list[str] | None, benchmark: str | None
) -> dict[str, tuple[Any, Any, float | None]]:
    """By name: the returns, those of their benchmark, and the bars in a year if stated."""
    # A column that is read alone is not refused for what the others hold, such as turnover.
    index = None
    if benchmark and Path(benchmark).is_file():
        index = read(Path(benchmark)).returns
    elif benchmark:
        index = read(file, column=benchmark).returns.set_axis([benchmark], axis=1)
    found = {}
    for column in columns or (None,):
        market = read(file, column=column)
        shared.say(*market.notes, style="dim", aside=True)
        for name, returns in market.returns.items():
            label = column if column and len(market.assets) == 1 else str(name)
            if column or label != benchmark or len(market.assets) == 1:
                rival = market.index_returns if index is None else index
                found[label] = returns.rename(label), rival, market.stated_periods
    if len(found) > MOST_SERIES:
        raise OptionError(
            f"{file} has {len(found):,} series ({some(found)}), and one sheet compares up to "
            f"{MOST_SERIES}. Choose some with --column NAME."
        )
    return found


def _sign(sheet: Path) -> None:
    """List a rebuilt sheet in its folder's manifest, so that a later run may still replace it."""
    import json

    from lagwise.reports.page import write_whole
    from lagwise.reports.text import to_json
    from lagwise.scenario.staging import MANIFEST, digest

    manifest = json.loads(sheet.with_name(MANIFEST).read_bytes())
    manifest["files"][SHEET] = digest(sheet)
    write_whole(sheet.with_name(MANIFEST), to_json(manifest).encode())
