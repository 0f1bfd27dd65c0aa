"""The tear sheet of one run, or of any series of returns."""

from dataclasses import replace

from lagwise.core.results.record import Appraisal, Provenance, Record
from lagwise.reports.blocks import Block, Notes, Section, counted
from lagwise.reports.page import Page
from lagwise.reports.sections import headline, sources
from lagwise.reports.sections.allocation import allocation
from lagwise.reports.sections.book import latest_book
from lagwise.reports.sections.forecasts import forecasts
from lagwise.reports.sections.lead_lag import lead_lag
from lagwise.reports.sections.performance import performance
from lagwise.reports.sections.scores import scores
from lagwise.reports.sections.trading import trading
from lagwise.reports.text import show

SHARED = 0.98  # of the bars, for a benchmark's growth to be set against the series'


def backtest_page(record: Record, appraisal: Appraisal, provenance: Provenance) -> Page:
    draws = appraisal.placebo_sharpes
    placebo_note = f"The same rule on {counted(len(draws), 'random ranking')}."
    first = [
        *_opening(record, appraisal, provenance),
        *headline.equity(record),
        *headline.placebo(draws, appraisal.metrics["gross_sharpe"], placebo_note),
    ]
    note = "After costs unless they say otherwise, over the bars from the first position on."
    origin = sources.origin(provenance, record.periods_per_year)
    sections = [  # in the order of the page; one with nothing to show is left out
        Section("", first),
        scores(record, appraisal),
        latest_book(record),
        performance(record, appraisal, provenance, "Net"),
        trading(record, appraisal, provenance),
        forecasts(record, appraisal),
        lead_lag(record, provenance),
        allocation(record, provenance),
        Section("The record", [sources.metrics(appraisal, note), *origin]),
    ]
    facts = headline.facts(provenance)
    if record.start is not None:  # a long warm-up puts it years after the data's first bar
        facts.append(f"invested from {show(record.start)}")
    return Page("Backtest", provenance.title, facts, sections)


def series_page(
    record: Record,
    appraisal: Appraisal,
    provenance: Provenance,
    benchmark: Appraisal | None,
    shared: Appraisal | None = None,
) -> Page:
    """Of returns that were earned elsewhere, so that nothing is known of their trading.

    `shared` is of the same returns on the benchmark's bars, where those are fewer.
    """
    beside = {} if benchmark is None else {str(record.index.columns[0]): benchmark}
    origin = sources.origin(provenance, record.periods_per_year)
    for name, rival in beside.items():
        own, other = (show(a.metrics["cagr"], "percent") for a in (appraisal, rival))
        if record.index[name].notna().mean() > SHARED and not record.ruined:
            growth = f"Compounded, it made {own} a year, against {other} for {name}."
            appraisal = replace(appraisal, verdict=f"{appraisal.verdict} {growth}")
    first = [*_opening(record, appraisal, provenance), *headline.equity(record, provenance.title)]
    note = "".join(f"{name} is measured on the bars that it shares." for name in beside)
    columns = ({} if shared is None else {f"{provenance.title}, shared bars": shared}) | beside
    sections = [
        Section("", first),
        performance(record, appraisal, provenance, provenance.title),
        Section("The record", [sources.metrics(appraisal, note, columns), *origin]),
    ]
    facts = [*headline.facts(provenance), *(f"against {name}" for name in beside)]
    return Page("Returns", provenance.title, facts, sections)


def _opening(record: Record, appraisal: Appraisal, provenance: Provenance) -> list[Block]:
    warnings = headline.warnings(record.warnings, provenance)
    if 0 < (bars := len(record.invested(record.ledger))) < record.periods_per_year / 2:
        warnings.insert(0, f"Yearly figures are scaled up from only {counted(bars, 'bar')}.")
    if record.ruined:
        warnings.insert(0, "Mean returns and Sharpe ratios below do not show the ruin.")
    return [
        headline.verdict(record, appraisal),
        headline.earnings(record, appraisal),
        Notes(warnings),
    ]
