import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from lagwise.metrics.sharpe import per_bar
from lagwise.reports import draw, series
from lagwise.reports.sections.allocation import tracked
from lagwise.reports.sections.lead_lag import persistence
from lagwise.reports.thinning import block_means, kept_rows


def dated(values):
    return pd.Series(values, pd.bdate_range("2020-01-01", periods=len(values)), dtype=float)


def plain_drawdowns(levels):
    found, peak = {}, 0
    for bar, level in enumerate(levels):
        if level >= levels[peak]:
            if peak in found:
                found[peak][1] = bar
            peak = bar
        else:
            found[peak] = [min(level / levels[peak] - 1, found.get(peak, [0])[0]), None]
    return found


@given(st.lists(st.integers(1, 9), min_size=1, max_size=40))
def test_drawdowns_equal_a_plain_walk(levels):
    growth = dated(levels)
    found, bar = series.drawdowns(growth, 100), growth.index.get_loc
    assert found["depth"].is_monotonic_increasing
    assert plain_drawdowns(levels) == {
        bar(row.peak): [row.depth, None if pd.isna(row.recovered) else bar(row.recovered)]
        for row in found.itertuples()
    }


@given(
    arrays(float, st.tuples(st.integers(1, 400), st.integers(1, 3)), elements=st.floats(-9, 9)),
    st.integers(6, 60),
)
def test_thinning_keeps_the_ends_and_the_extremes_of_every_stretch(values, most):
    rows = kept_rows(values, most)
    assert (rows[0], rows[-1]) == (0, len(values) - 1)
    assert len(rows) <= most + 2
    reach = -(-len(values) // (most // (2 * values.shape[1])))
    for row, point in enumerate(values):
        near = values[rows[np.abs(rows - row) < reach]]
        assert (near.min(axis=0) <= point).all()
        assert (point <= near.max(axis=0)).all()


def test_a_gap_hides_no_spike_beside_it():
    values = np.zeros(45_000)
    values[[20_000, 20_001, 20_002]] = np.nan, 5, -7
    assert {20_001, 20_002} <= set(kept_rows(values))


def test_block_means_skip_what_is_missing():
    values = np.array([1, 3, np.nan, 4, np.nan, np.nan, 7])
    np.testing.assert_equal(block_means(values, 2), [2, 4, np.nan, 7])


def test_a_large_matrix_is_drawn_in_blocks():
    values = np.arange(36.0).reshape(6, 6)
    (trace,), _ = draw.matrix(pd.DataFrame(values, list("abcdef")), "Unit", "x", "y", most=3)
    np.testing.assert_equal(trace["z"], values.reshape(3, 2, 3, 2).mean(axis=(1, 3)))


def test_rolling_figures_equal_those_of_their_last_window():
    own, index = map(dated, np.random.default_rng(0).normal(0, 0.01, (2, 60)))
    ratio = series.rolling_sharpe(own - per_bar(0.02, 252), 20, 252).iloc[-1]
    excess = own.tail(20) - (1.02 ** (1 / 252) - 1)
    assert ratio == pytest.approx(excess.mean() / excess.std() * 252**0.5)
    slope = np.polyfit(index.tail(20), own.tail(20), 1)[0]
    assert series.rolling_beta(own, index, 20).iloc[-1] == pytest.approx(slope)


def test_a_flat_stretch_has_no_sharpe_ratio():
    ratios = series.rolling_sharpe(dated([0.3, -0.2, 0.1] + [0.001] * 30), 10, 252)
    assert ratios.iloc[12:].isna().all()


def test_persistence_follows_a_known_decay():
    scores = np.random.default_rng(0).normal(size=(2_000, 50))
    for row in range(1, len(scores)):
        scores[row] += 0.8 * scores[row - 1]
    scores[::7, :10] = np.nan
    assert [persistence(scores, n) for n in (1, 5)] == pytest.approx([0.8, 0.8**5], abs=0.02)


def test_a_cluster_keeps_its_number_when_labels_are_swapped():
    labels = np.array([[0, 0, 1, 1, 1, -1], [1, 1, 0, 0, 0, 0], [2, 2, 1, 1, 0, -1]])
    expected = [[0, 0, 1, 1, 1, -1], [0, 0, 1, 1, 1, 1], [0, 0, 1, 1, 2, -1]]
    assert tracked(labels).tolist() == expected
