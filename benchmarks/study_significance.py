"""How often returns with no mean pass the test: `python -m benchmarks.study_significance`."""

import numpy as np
from scipy import signal

from lagwise.metrics.sharpe import Returns

SAMPLES = 10_000
# The numerator and denominator of the filter that smooths each kind of returns.
KINDS = {
    "Independent": ([1], [1]),
    "Autocorrelation 0.3": ([1], [1, -0.3]),
    "Autocorrelation 0.5": ([1], [1, -0.5]),
    "0.11, fading by a fifth a bar": ([1, -0.7], [1, -0.8]),
}


def passing(bars, fat, smoothing):
    rng, shape = np.random.default_rng(0), (SAMPLES, bars + 40)
    shocks = rng.standard_t(3, shape) if fat else rng.normal(size=shape)
    samples = signal.lfilter(*smoothing, 0.01 * shocks)[:, 40:]
    return np.mean([Returns(returns, 12).sharpe_estimate.p_value() <= 0.05 for returns in samples])


def main():
    print(f"| Bars | Tails | {' | '.join(KINDS)} |\n|--:|---|{'--:|' * len(KINDS)}")
    for bars in (60, 240, 2_520):
        for fat in (False, True):
            rates = " | ".join(f"{passing(bars, fat, kind):.1%}" for kind in KINDS.values())
            print(f"| {bars:,} | {'fat' if fat else 'normal'} | {rates} |", flush=True)


if __name__ == "__main__":
    main()
