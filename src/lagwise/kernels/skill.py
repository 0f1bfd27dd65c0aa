"""Set forecasts against their outcomes."""

import math

from lagwise.kernels.jit import Floats, kernel

SIZES = 121  # bins of forecast size: 60 for each sign, a quarter of a doubling wide
_SMALLEST = 1e-6
_CLIP = 5.0  # in volatilities, so that one wild bar is not the verdict


@kernel
def tally(
    forecasts: Floats,
    outcomes: Floats,
    latest: Floats,
    volatility: Floats,
    roots: Floats,
    by_bar: Floats,
    by_slot: Floats,
    by_span: Floats,
    by_size: Floats,
) -> None:
    """Add to the sums that `core.results.skill` names. Those by bar and slot are of the first span.

    `forecasts` has shape (2, closes, slots, spans), and `roots` the root of each span's length.
    `by_size` sums 1, the forecast and the outcome, over all spans, as plain returns.
    """
    for t in range(len(outcomes)):
        for i in range(outcomes.shape[1]):
            if not (volatility[t, i] > 0 and math.isfinite(forecasts[0, t, i, 0])):
                continue
            expected = earned = 0.0
            r = min(max(latest[t, i] / volatility[t, i], -_CLIP), _CLIP)
            for span in range(len(roots)):
                expected += forecasts[0, t, i, span]
                earned += outcomes[t, i, span]
                unit = 1 / (volatility[t, i] * roots[span])
                y = min(max(outcomes[t, i, span] * unit, -_CLIP), _CLIP)
                f = min(max(forecasts[0, t, i, span] * unit, -_CLIP), _CLIP)
                o = min(max(forecasts[1, t, i, span] * unit, -_CLIP), _CLIP)
                plain = (1.0, y, f, o, y * y, f * f, o * o, f * y, o * y, f * o)
                terms = (*plain, r * r, r * y, f * r, o * r)
                for k in range(len(terms)):
                    by_span[span, k] += terms[k]
                for k in range(len(terms) if span == 0 else 0):
                    by_bar[t, k] += terms[k]
                    by_slot[i, k] += terms[k]
            step = min(int(4 * math.log2(1 + abs(expected) / _SMALLEST)), SIZES // 2)
            size = SIZES // 2 + (step if expected > 0 else -step)
            by_size[size, 0] += 1.0
            by_size[size, 1] += expected
            by_size[size, 2] += earned
