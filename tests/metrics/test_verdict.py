"""What the verdict says, and what it must not leave unsaid."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from lagwise.metrics.appraise import appraise
from lagwise.metrics.judge import Trial, judge
from lagwise.metrics.placebo import standing
from tests.engine.samples import daily
from tests.metrics.samples import evidence, noise


def draws(ratios):
    means = np.asarray(ratios) / 252**0.5
    return pd.DataFrame({"bars": 500, "sum": 500 * means, "squares": 499 + 500 * means**2})


def among(sharpe, matched, count=99):
    """A run whose Sharpe ratio is matched by this many draws, evenly spread."""
    ratios = sharpe + 0.01 * (np.arange(count) - (count - matched) + 0.5)
    return evidence(noise(0, sharpe), draws=draws(ratios))


ADDS = "random rankings did as well in none of 99 draws: evidence that the detector adds something."
NOTHING = (
    "random rankings did as well in 41 of 99 draws: no evidence that the detector adds anything."
)
LUCK = "Ahead after costs, but within the reach of luck"


@pytest.mark.parametrize(
    ("sharpe", "matched", "opening", "ending", "doubts"),
    [
        (2, 41, "Profitable after costs", f"), but {NOTHING}", ["placebo"]),
        (3, 0, "Profitable after costs (p < 0.001)", f"), and {ADDS}", []),
        (0.3, 41, LUCK, f"); {NOTHING}", ["placebo"]),
        (0.3, 0, LUCK, f"); {ADDS}", ["luck"]),
        (-1, 41, "Not profitable after costs", f"), and {NOTHING}", ["placebo"]),
        (-1, 0, "Not profitable after costs", f"), but {ADDS}", ["luck"]),
        (-1, 99, "Not profitable", "better in all 99 draws: the signal is inverted.", ["inverted"]),
    ],
)
def test_the_verdict_answers_both_questions(sharpe, matched, opening, ending, doubts):
    found = appraise(among(sharpe, matched))
    assert found.verdict.startswith(opening)
    assert found.verdict.endswith(ending)
    assert list(found.doubts) == doubts


def test_a_p_value_near_the_line_is_borderline():
    found = {sharpe: appraise(evidence(noise(0, sharpe))) for sharpe in (0.3, 1.1, 1.3, 2.5)}
    assert found[1.3].metrics["p_value"] < 0.05 < found[1.1].metrics["p_value"]
    assert ["borderline" in own.verdict for own in found.values()] == [False, True, True, False]


@pytest.mark.parametrize("count", [19, 99, 999])
@pytest.mark.parametrize("real", [1.2, 1.5, 1.65, 1.8, 2.2])
def test_the_placebos_verdict_does_not_flip_with_the_seed_unannounced(count, real):
    seeds = np.random.default_rng(0).normal(size=(400, count))
    said = [standing(real, ratios) for ratios in seeds]
    assert min(said.count("above"), said.count("among")) <= 4


def test_more_draws_settle_a_borderline_placebo():
    assert "borderline" in appraise(among(3, 2)).verdict
    assert appraise(among(3, 20, 999)).verdict.endswith("adds something.")
    assert standing(9.0, np.linspace(-1, 1, 19)) == "above"


def test_draws_that_all_tie_are_no_inversion():
    assert standing(1.0, np.ones(99)) == "among"


def test_a_mean_gain_that_compounds_to_a_loss_is_no_profit():
    found = appraise(evidence(10 * noise(0, 0.5)))
    assert found.metrics["total_return"] < 0 < found.metrics["sharpe"]
    assert found.verdict.startswith("Not profitable")


def test_the_verdict_does_not_judge_on_too_few_draws_or_bars():
    assert "too few to tell" in appraise(among(3, 0, 9)).verdict
    assert "too few or too steady" in appraise(evidence(noise(0, 9, 5))).verdict


@pytest.mark.parametrize(("held", "text"), [(40, "only 8% of its bars"), (9, "only 9 of 500 bars")])
def test_a_run_that_is_mostly_uninvested_says_so(held, text):
    exposure = np.arange(501) < held
    found = appraise(evidence(noise(0, 3) * exposure[:-1], exposure=daily({"gross": exposure})))
    assert found.metrics["time_invested"] == held / 500
    assert text in found.verdict


def test_it_says_why_no_placebo_ran():
    found = appraise(evidence(noise(0, 3), no_placebo="the weights are given"))
    assert found.verdict.endswith("(p < 0.001). No placebo ran: the weights are given.")


@pytest.mark.parametrize(
    ("delay", "later", "apart", "doubts"),
    [
        (0, 0.1, ("Tokyo",), ["untradable"]),
        (0, None, ("Tokyo",), ["untradable"]),
        (0, 0.1, (), ["fill"]),
        (0, 5.5, ("Tokyo",), []),
        (1, None, ("Tokyo",), []),
    ],
)
def test_a_profit_that_needs_the_signals_own_close_is_called_out(delay, later, apart, doubts):
    ladder = {} if later is None else {"by_delay": daily({1: [0, *noise(1, later)]})}
    run = replace(evidence(noise(0, 6), delay=delay, **ladder), closes_apart=lambda: apart)
    found, (real, search) = appraise(run), judge([Trial.of(run)], 0)
    assert list(found.doubts) == list(search.doubts) == doubts
    assert real == found.verdict.startswith("Profitable") == (doubts != ["untradable"])
    assert real or "could not have been traded" in found.verdict


@pytest.mark.parametrize(
    ("edge", "text"),
    [
        (5e-4, "This plan beats equal weight"),
        (-5e-4, "This plan loses to equal weight"),
        (0.0, "This plan is level with equal weight"),
    ],
)
def test_a_run_stands_beside_its_control_with_the_paired_test(edge, text):
    plain = noise(0, 0.5)
    beside = daily({"gross": [0, *plain], "net": [0, *plain]})
    found = appraise(
        evidence(plain + noise(1, 0) / 9 + edge, unranked=beside, control="equal weight")
    )
    assert text in found.verdict
    assert found.definitions["unranked_sharpe"].label == "Sharpe ratio with equal weight"
    low, high = found.intervals["sharpe_gap"]
    assert low < found.metrics["sharpe"] - 0.5 < high < low + 0.5  # unpaired, it would span 4
