import math
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lagwise as lw
from lagwise.kernels import follow
from tests.engine.samples import daily, only, run, step_through

Follow = lw.strategies.LeadLagFollow
ASSETS = 6


def drawn_lags(seed):
    """Lags in half bars, and who moves oppositely."""
    rng = np.random.default_rng(seed)
    upper = np.triu(rng.integers(-10, 11, (ASSETS, ASSETS)), 1) / 2
    signs = rng.random(ASSETS) < 0.3
    return upper - upper.T, signs[:, None] != signs


@dataclass(frozen=True)
class Drawn:
    seed: int

    def detect(self, window):
        order = [int(name) for name in window.assets]
        matrix, opposed = (each[np.ix_(order, order)] for each in drawn_lags(self.seed))
        return lw.LeadLag(window.assets, matrix, opposed=opposed)


def plain_forecast(matrix, opposed, past, j, ahead):
    guesses = []
    for i in np.flatnonzero(matrix[:, j] >= ahead):
        back = matrix[i, j] - ahead
        value = (past[-1 - math.floor(back), i] + past[-1 - math.ceil(back), i]) / 2
        guesses.append(-value if opposed[i, j] else value)
    return np.mean(guesses) if guesses else 0.0


@given(
    seed=st.integers(0, 1000),
    delay=st.integers(0, 5),
    hold=st.integers(1, 4),
    neutral=st.booleans(),
    every=st.sampled_from([1, 3]),
)
def test_the_rule_against_a_plain_reference(seed, delay, hold, neutral, every):
    values = np.random.default_rng(seed).normal(0, 0.02, (12, ASSETS + 1))
    returns = daily(values).set_axis([*map(str, range(ASSETS)), "I"], axis=1)
    rule = Follow(Drawn(seed), window=8, market_neutral=neutral, every=every)
    plan = lw.Plan(rule, lw.Sizing(hold), lw.Execution(delay), placebo=3)
    target = only(lw.Decided, step_through(plan, lw.Market.from_returns(returns, "I")))[-1].target

    (matrix, opposed), past = drawn_lags(seed), values[:, :-1] - values[:, -1:]
    horizons = range(delay + 1, delay + hold + 1)
    expected = np.array(
        [sum(plain_forecast(matrix, opposed, past, j, h) for h in horizons) for j in range(ASSETS)]
    )
    if neutral and (led := (matrix > delay + 0.5).any(axis=0)).any():
        expected[led] -= expected[led].mean()
    expected /= np.abs(expected).sum() if np.abs(expected).sum() > 1e-14 else np.inf
    np.testing.assert_allclose(target.weights, expected[list(map(int, target.assets))], atol=1e-12)
    assert target.hedge == pytest.approx(-expected.sum(), abs=1e-12)


def test_a_detector_of_scores_is_refused():
    with pytest.raises(lw.OptionError, match="needs lags in bars"):
        Follow(lw.detectors.LevyArea())

    class Undeclared:
        def detect(self, window):
            return lw.LeadLag(window.assets, np.zeros((len(window.assets),) * 2), unit="score")

    with pytest.raises(lw.OptionError, match="Undeclared answers with scores"):
        run(lw.Plan(Follow(Undeclared())), lw.LaggedFactors(n_assets=4).market())


def sharpe(rule, **model):
    plan = lw.Plan(rule, execution=lw.Execution(delay=1, cost_bps=0), placebo=0, ladders=False)
    return run(plan, lw.LaggedFactors(n_bars=400, noise=1.0, **model).market()).metrics["sharpe"]


def test_on_the_papers_model_the_lags_are_worth_more_than_the_ranking():
    detector = lw.detectors.DTWKMedoids(n_clusters=2)
    assert sharpe(Follow(detector)) > max(10, sharpe(lw.strategies.LeadLagBaskets(detector)))


def test_aligned_factors_keeps_it_when_half_the_loadings_are_negative():
    assert sharpe(Follow(lw.detectors.AlignedFactors(n_clusters=2)), negative=0.5) > 10


@pytest.mark.parametrize("own", [False, True])
@pytest.mark.parametrize("books", [1, 37])
def test_shuffled_books_forecast_as_a_shuffled_matrix_does(books, own):
    rng, (matrix, opposed) = np.random.default_rng(books), drawn_lags(books)
    past, slots = rng.normal(size=(8, ASSETS)), np.arange(ASSETS)
    sources = rng.permuted(np.tile(slots, (books, 1)), axis=1)
    leads, held = follow.list_leads(matrix, opposed, 8), follow.holders(sources)
    led, sums = follow.forecast(leads.of_own_past() if own else leads, past, slots, held, 2, 4)
    for book, order in enumerate(sources):
        lags, signs = matrix[np.ix_(order, order)], opposed[np.ix_(order, order)] & (not own)
        found = np.zeros(ASSETS)
        found[held[led, book]] = sums[:, book]
        for j in slots:
            seen = past[:, [j] * ASSETS] if own else past
            expected = sum(plain_forecast(lags, signs, seen, j, h) for h in (2, 3, 4))
            assert found[j] == pytest.approx(expected, abs=1e-12)
