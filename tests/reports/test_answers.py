"""The reader's next question: what is held, what a chart shows, and which run was better."""

import base64
import json
import zlib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import lagwise as lw
from lagwise.core.abridged import Abridged, parts
from lagwise.core.errors import some
from lagwise.reports import packing
from lagwise.reports.backtest import backtest_page
from tests.reports import samples
from tests.reports.samples import table, trace


def percent(text):
    return float(text.rstrip("%")) / 100


def blocks(page):
    return {b.name: b for section in page.sections for b in section.blocks if hasattr(b, "name")}


def test_the_latest_book_lists_every_position_largest_first():
    last = samples.run().record.weights.iloc[-1]
    book = {row[0]: percent(row[1]) for row in table(samples.page("backtest"), "book")}
    assert book == pytest.approx(last[last != 0].to_dict(), abs=5e-5)
    assert list(book.values()) == sorted(book.values(), key=abs, reverse=True)


@pytest.mark.parametrize("name", ["ruined", "never traded"])
def test_an_empty_book_says_so(name):
    assert "Nothing is held on" in samples.page(name).html


def test_clusters_are_shown_as_they_are_now():
    strategy = lw.strategies.ClusterPortfolio(lw.structure.DBHT(), window=63)
    result = lw.backtest(lw.Plan(strategy, placebo=0), lw.Market.from_returns(samples.crowd()))
    page, record = result.tearsheet(), result.record
    rows = blocks(page)["clusters"].frame
    assert len(rows) == record.labels.iloc[-1].nunique() > 7
    assert rows["Weight"].is_monotonic_decreasing
    for name, weight, risk, *_, members in rows.itertuples(index=False):
        assert record.labels.iloc[-1][members].nunique() == 1
        assert weight == pytest.approx(record.weights.iloc[-1][members].sum())
        assert risk == pytest.approx(record.risk.iloc[-1][members].sum())
        band = trace(page, "risk", name)
        assert (band.x[-1], band.y[-1]) == (record.ledger.index[-1], risk)
    assert "Others" not in [band.name for band in page.figures["weights"].data]


def test_the_flow_is_the_mean_of_the_matrix():
    found = lw.leaders(samples.market(), "ccf", groups=3)
    cluster, flow = found.table["cluster"], found.tearsheet().figures["flow"].data[0].z
    assert flow[0, 1] == pytest.approx(found.matrix.loc[cluster == 0, cluster == 1].mean(axis=None))


def test_a_cluster_page_says_what_was_measured_and_how_far_to_trust_it():
    found = lw.cluster(samples.returns(), "wavelet-partial", given="SPY")
    page, record = found.tearsheet(), found.record()
    assert blocks(page)["correlation"].note.startswith(record.measure)
    assert page.sections[1].blocks[0].text == record.choice
    for level, size in found.scales.summary["effective_size"].items():
        note = blocks(page)[f"level_{level}"].note
        assert f"about {round(size)} independent" in note
        assert ("too few" in note) == (size < 10)


def test_a_level_of_300_assets_is_drawn_whole():
    page = lw.cluster(
        samples.crowd(300), "wavelet-partial", given=None, n_clusters=2, starts=1
    ).tearsheet()
    assert page.figures["level_1"].data[0].z.shape == (300, 300)


def test_tiles_say_after_costs_only_where_costs_are_known():
    for name, said in (("backtest", True), ("walk-forward", True), ("series", False)):
        tiles = {tile.key: tile.detail for tile in samples.page(name).sections[0].blocks[1].tiles}
        assert {"after costs" in tiles[key] for key in ("sharpe", "annual_return")} == {said}


def test_the_break_even_cost_lies_on_its_curve_with_a_risk_free_rate():
    page = lw.backtest(samples.plan(placebo=0, risk_free=0.1), samples.market()).tearsheet()
    even = blocks(page)["by_cost"].note.removeprefix("Breaks even at ").removesuffix(" bp.")
    costs = lw.Execution(cost_bps=float(even))
    there = lw.backtest(samples.plan(placebo=0, risk_free=0.1, execution=costs), samples.market())
    assert there.metrics["sharpe"] == pytest.approx(0, abs=0.05)


def test_compared_runs_start_together_and_their_years_cover_the_same_days():
    returns = samples.returns()
    page = lw.compare({"long": returns["A"], "short": returns["B"].iloc[100:400]})
    for name, column in (("long", "A"), ("short", "B")):
        shared, curve = 1 + returns[column].iloc[100:400], trace(page, "equity", name)
        assert curve.y == pytest.approx([1, *shared.cumprod()])
        years = shared.groupby(shared.index.year).prod() - 1
        assert trace(page, "yearly", name).x == pytest.approx(years.to_numpy())


def test_runs_that_share_no_dates_are_drawn_apart():
    returns = samples.returns()["A"]
    page = lw.compare({"early": returns.iloc[:100], "late": returns.iloc[200:]})
    assert "share no dates" in blocks(page)["equity"].note
    assert "yearly" not in page.figures


def test_a_years_two_bars_cover_the_same_days():
    returns = samples.returns()["A"]
    own, other = lw.tearsheet(returns, returns.iloc[100:300].rename("B")).figures["yearly"].data
    assert own.x == pytest.approx(other.x)


def test_an_intraday_run_is_told_in_days_and_hours():
    figures, growth = samples.page("five days").figures, 1 + samples.minutes()
    assert not {"monthly", "yearly"} & set(figures)
    assert figures["daily"].data[0].x == pytest.approx(growth.resample("D").prod().to_numpy() - 1)
    hours = 100 * (growth.resample("h").prod().to_numpy().reshape(5, 24) - 1)
    assert figures["hourly"].data[0].z == pytest.approx(hours, 1e-5)
    assert {"monthly", "yearly", "daily", "hourly"} <= set(samples.page("hourly series").figures)


def test_the_best_cell_is_framed():
    figure = samples.page("walk-forward").figures["sharpe_by_span_and_hold"]
    (frame,) = figure.layout.shapes
    assert 3 * (frame.y0 + 0.5) + frame.x0 + 0.5 == samples.walked().sweep.table["sharpe"].argmax()


@pytest.mark.parametrize("rows", [0, 30])
def test_the_placebo_may_have_fewer_rows_than_the_ledger(rows):
    run = samples.run()
    coarse = run.record.placebo.iloc[::-10].iloc[:rows].iloc[::-1]
    page = backtest_page(replace(run.record, placebo=coarse), run.appraisal, run.provenance)
    assert "placebo" in page.figures
    band = [t for t in page.figures["equity"].data if t.name == "Placebo"]
    assert [list(end.x[1:]) for end in band] == [list(coarse.index)] * 2 * bool(rows)


@pytest.mark.parametrize("code", ["\x1b", "\x00", "\x9b", "\u202e", "\u200f", "\u2067"])
def test_control_codes_in_names_are_spelt_out_on_every_page(code):
    names = tuple(f"{letter}{code}x" for letter in "ABCDEFGHIJKL")
    frame, market = samples.returns(names=names), samples.market(names=names)
    pages = [
        samples.allocated(names=names).tearsheet(),
        lw.tearsheet(frame[names[0]], frame[names[1]]),
        lw.compare(dict(frame.iloc[:, :2].items())),
        lw.leaders(market, "ccf").tearsheet(),
        lw.cluster(frame).tearsheet(),
        lw.multifractal(market, n_windows=0).tearsheet(),
    ]
    for page in pages:
        html = page._repr_html_()
        charts = page.html.partition('id="charts">')[2].partition("</script>")[0]
        assert code not in html + json.dumps(json.loads(charts), ensure_ascii=False)
        assert f"A{ascii(code)[1:-1]}x" in html
        assert json.dumps(code)[1:-1] not in charts.replace("\\\\", "")


def test_a_sheet_names_files_but_not_their_folders():
    run = samples.run()
    data = {"path": "/home/alice/prices.csv", "membership": r"C:\Users\alice\members.csv"}
    moved = replace(run.provenance, scenario={**run.provenance.scenario, "data": data})
    html = backtest_page(run.record, run.appraisal, moved).html
    assert ("prices.csv" in html, "members.csv" in html, "alice" in html) == (True, True, False)


def test_an_abridged_sentence_gives_back_what_each_list_left_out():
    first, second = list("ABCDEFG"), list("TUVWXYZ")
    text = Abridged(f"{some(first)} lead; {some(second)} lag and 2 more wait.", second, first)
    assert [rest for _, rest in parts(text) if rest] == [("F", "G"), ("Y", "Z")]
    assert "".join(piece for piece, _ in parts(text)) == text
    assert list(parts(str(text))) == [(text, ())]


def test_arrays_are_packed_once_and_come_back():
    times, values = pd.date_range("2020", periods=2_000).to_numpy(), np.linspace(1, 2, 2_000)
    text, stored = packing.charts({"a": {"x": times, "y": values}, "b": {"x": times.copy()}})
    (a, b), store = json.loads(text).values(), zlib.decompress(base64.b64decode(stored))
    assert a["x"] == b["x"]
    steps = np.frombuffer(store, "<f8", 2_000, a["x"]["at"])
    assert (steps.cumsum().astype("int64").astype("datetime64[ms]") == times).all()
    assert np.frombuffer(store, "<f4", 2_000, a["y"]["at"]) == pytest.approx(values, 1e-7)


def test_twenty_years_of_days_fit_an_email():
    page = lw.backtest(samples.plan(), samples.market(bars=5_200)).tearsheet()
    assert len(page.html.encode()) < 3_000_000
    assert "Licensed under the MIT license" in page.html
