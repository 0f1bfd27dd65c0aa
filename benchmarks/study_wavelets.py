"""The accuracy figures of docs/wavelets.md: `python -m benchmarks.study_wavelets`."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.stats import t as student

import lagwise as lw
from lagwise.reports.text import show
from lagwise.research.clusters.wavelets import wavelets

BARS = 573
LEVELS = (1, 2, 3, 4, 5)
PAPER_CLUSTERS = {3: 5, 6: 4, 8: 3}


def market(rng, noise, assets=12, correlation=0.0):
    """Returns of "M" and of assets whose partial correlation given it is `correlation`."""
    shape = (BARS, assets + 2)
    draws = rng.standard_t(4, shape) if noise == "fat tails" else rng.standard_normal(shape)
    if noise == "shared volatility":  # its logarithm has deviation 0.5 and persistence 0.98
        shocks = rng.standard_normal(BARS + 300) * 0.5 * np.sqrt(1 - 0.98**2)
        draws *= np.exp(lfilter([1], [1, -0.98], shocks)[-BARS:, None])
    index, sector, own = draws[:, :1], draws[:, 1:2], draws[:, 2:]
    values = index + np.sqrt(correlation) * sector + np.sqrt(1 - correlation) * own
    return pd.DataFrame(values).add_prefix("A").assign(M=index)


def rejections(noise, markets, seed=0):
    """By level, the share of true nulls that each test rejects at 5%."""
    rng, rows = np.random.default_rng(seed), []
    for _ in range(markets):
        for level, found in wavelets(market(rng, noise), "M", levels=LEVELS).items():
            pairs = found.partial.pairs()
            odds = (pairs["value"].abs() / np.sqrt(1 - pairs["value"] ** 2)).to_numpy()
            freedoms = (found.scale.count(BARS) - 3, found.effective_size - 2)
            plain = [np.mean(odds * np.sqrt(df) > student.isf(0.025, df)) for df in freedoms]
            rows.append((level, *plain, (pairs["p_value"] < 0.05).mean()))
    tests = ["coefficients - 3", "effective size - 2", "lagwise"]
    return pd.DataFrame(rows, columns=["level", *tests]).groupby("level").mean()


def coverage(noise, markets, seed=0):
    """By level, the share of 95% intervals that hold the truth. Partial correlations are 0.5."""
    rng, rows = np.random.default_rng(seed), []
    for _ in range(markets):
        returns = market(rng, noise, assets=4, correlation=0.5)
        for level, found in wavelets(returns, "M", levels=LEVELS).items():
            unit = (2 if noise == "fat tails" else 1) / 2**level
            truths = {
                "variance": (found.variance, 2 * unit),
                "covariance": (found.covariance.pairs(), 1.5 * unit),
                "correlation": (found.correlation.pairs(), 0.75),
                "partial": (found.partial.pairs(), 0.5),
            }
            held = {k: ((t["low"] < x) & (x < t["high"])).mean() for k, (t, x) in truths.items()}
            rows.append({"level": level} | held)
    return pd.DataFrame(rows).groupby("level").mean()


def paper(folder):
    """The clusterings of Michis's data at his levels and numbers of clusters."""
    prices = pd.read_parquet(Path(folder) / "sectors_weekly_prices.parquet")
    returns, options = prices.pct_change().iloc[1:], {"given": "S&P 500", "boundary": "periodic"}
    return {
        level: lw.cluster(returns, "wavelet-partial", level=level, n_clusters=count, **options)
        for level, count in PAPER_CLUSTERS.items()
    }


def main():
    for noise in ("normal", "fat tails", "shared volatility"):
        print(f"\nTrue nulls rejected at 5%, {noise}:\n{100 * rejections(noise, 400).T.round(3)}")
    for noise in ("normal", "fat tails"):
        print(f"\nCoverage of 95% intervals, {noise}:\n{100 * coverage(noise, 500).T.round(3)}")
    if folder := os.environ.get("LAGWISE_DATA"):
        for level, groups in paper(folder).items():
            print(f"\nLevel {level}", *groups.summary["members"], sep="\n  ")
            print(groups.selection.T.round(2))
            found = groups.scales[level]
            value, p_value = (found.partial.pairs()[name] for name in ("value", "p_value"))
            df = len(found.returns) - 3
            usual = 2 * student.sf(value.abs() * np.sqrt(df / (1 - value**2)), df)
            ours, theirs = (show((p < 0.1).mean(), "percent") for p in (p_value.dropna(), usual))
            print(f"Effective size {found.effective_size:.1f}.")
            print(f"Significant at 10%: {ours}; with N - 3 degrees of freedom: {theirs}.")


if __name__ == "__main__":
    main()
