"""How often `lw.leaders` finds a lead: `python -m benchmarks.study_false_leads [FILES]`."""

import sys

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import lagwise as lw

DETECTORS = ("granger", "dtw-kmedoids", "ccf", "levy-area", "kmeans", "spectral", "aligned-factors")


def lead_free(seed, autocorrelation, assets=30, bars=252):
    """One common factor with unequal loadings, and noise, all through the same AR(1) filter."""
    rng = np.random.default_rng(seed)
    shocks = rng.standard_normal((bars + 50, assets + 1))
    values = shocks[:, :1] * rng.uniform(0.5, 1.5, assets) + shocks[:, 1:]
    values = lfilter([0.01], [1, -autocorrelation], values, axis=0)[50:]
    return pd.DataFrame(values, pd.bdate_range("2000-01-03", periods=bars)).add_prefix("S")


def share_with_a_lead(frames, detector):
    markets = map(lw.Market.from_returns, frames)
    return np.mean([lw.leaders(m, detector, workers=1).table["role"].any() for m in markets])


def slow_in_degrees(seed, assets=30, bars=252):
    """Shocks that arrive at once, each series through an AR(1) filter of its own, from 0 to 0.4."""
    frame = lead_free(seed, 0.0, assets, bars)
    for name, autocorrelation in zip(frame, np.linspace(0, 0.4, assets), strict=True):
        frame[name] = lfilter([1], [1, -autocorrelation], frame[name])
    return frame


def main(files=400, detectors=DETECTORS):
    kinds = {
        "no leads": (files, lambda seed: lead_free(seed, 0.0)),
        "AR(1) of 0.3": (files, lambda seed: lead_free(seed, 0.3)),
        "unequal AR(1)": (files, slow_in_degrees),
        "whole lags": (files // 4, lambda seed: planted(seed, max_lag=5)),
        "partial lags": (files // 4, lambda seed: planted(seed, max_lag=1, partial=0.2)),
    }
    print("| detector |", " | ".join(kinds), "|")
    for detector in detectors:
        shares = (share_with_a_lead(map(make, range(n)), detector) for n, make in kinds.values())
        print(f"| `{detector}` |", " | ".join(f"{share:.1%}" for share in shares), "|", flush=True)


def planted(seed, **lags):
    return lw.LaggedFactors(30, 252, 1, seed=seed, **lags).returns()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
