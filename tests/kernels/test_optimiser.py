import numpy as np
import pytest

from lagwise.kernels.optimiser import Problem, optimise


def random_problem(seed: int, n: int = 8) -> Problem:
    rng = np.random.default_rng(seed)
    held = rng.normal(0, 0.2, n) * (rng.random(n) < 0.7)
    reach = rng.uniform(0, 0.3, n) if seed % 3 == 0 else np.full(n, 9.0)
    lowest = 0.0 if seed % 5 == 0 else -0.5
    return Problem(
        held=held,
        expected=rng.normal(0, 2e-3, n),
        cost=rng.uniform(0, 2e-3, n) * (seed % 7 > 0),
        impact=rng.uniform(0, 5e-3, n) * (seed % 2) * (rng.random(n) < 0.8),
        own=rng.uniform(0.003, 0.02, n) ** 2,
        loadings=rng.normal(0.01, 0.01, n),
        lower=np.clip(lowest, held - reach, held + reach),
        upper=np.clip(0.5, held - reach, held + reach),
        aversion=float(rng.choice([3, 30, 300])),
        exit_share=float(rng.choice([0, 0.1, 0.5])),
        max_gross=float(rng.choice([1.2, 100])),
    )


def solved(problem: Problem) -> np.ndarray:
    out = np.empty(len(problem.held))
    optimise(problem, out)
    return out


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@pytest.mark.parametrize("seed", range(40))
def test_it_agrees_with_a_convex_solver(seed):
    cp = pytest.importorskip("cvxpy")
    p = random_problem(seed)
    w = cp.Variable(len(p.held))
    traded = cp.abs(w - p.held)
    risk = p.own @ cp.square(w) + cp.square(p.loadings @ w)
    costs = p.cost @ traded + p.impact @ traded**1.5 + p.exit_share * p.cost @ cp.abs(w)
    least = np.abs(np.clip(0, p.lower, p.upper)).sum()
    limits = [w >= p.lower, w <= p.upper, cp.norm1(w) <= max(p.max_gross, least)]
    gain = 1e4 * (p.expected @ w - p.aversion / 2 * risk - costs)
    cp.Problem(cp.Maximize(gain), limits).solve(solver="CLARABEL")
    np.testing.assert_allclose(solved(p), w.value, atol=1e-4)


@pytest.mark.parametrize(("held", "expected"), [(0.0, 0.1), (0.2, 0.2), (0.9, 0.3), (-1.0, 0.1)])
def test_one_asset_trades_only_to_the_edge_of_its_band(held, expected):
    values = (held, 0.002, 0.001, 0, 0.75e-4, 0.005, -9, 9)
    problem = Problem(*(np.array([value], float) for value in values), 100.0, 0.0, 9.0)
    assert solved(problem)[0] == pytest.approx(expected, abs=1e-10)


def test_a_book_inside_its_band_is_left_exactly_alone():
    problem = random_problem(4)._replace(cost=np.full(8, 0.5), exit_share=0.0, max_gross=100.0)
    np.testing.assert_array_equal(solved(problem), problem.held)


def test_limits_hold_and_the_order_of_assets_plays_no_part():
    for seed in range(300):
        problem = random_problem(seed, n=60)
        weights, least = solved(problem), np.abs(np.clip(0, problem.lower, problem.upper)).sum()
        assert ((problem.lower <= weights) & (weights <= problem.upper)).all()
        assert np.abs(weights).sum() <= max(problem.max_gross, least) + 1e-9
        backwards = Problem(*(array[::-1].copy() for array in problem[:8]), *problem[8:])
        np.testing.assert_allclose(solved(backwards)[::-1], weights, atol=1e-8)
