"""Records made by hand, so that a test chooses what the verdict has to go on."""

import numpy as np
import pandas as pd

from lagwise.core.results.record import Record
from lagwise.metrics.evidence import Evidence
from lagwise.plugins.builtin.metrics import lagwise_metrics
from tests.engine.samples import daily

METRICS = {key: metric() for key, metric in lagwise_metrics().items()}


def noise(seed, sharpe=None, bars=500):
    """Daily returns, with exactly this Sharpe ratio if one is given."""
    values = np.random.default_rng(seed).normal(0, 0.01, bars)
    if sharpe is None:
        return values
    return values - values.mean() + sharpe * values.std(ddof=1) / 252**0.5


def evidence(returns, **more):
    """Of a run that is bought at its first close, and then has these returns."""
    ledger = daily({"gross": [0, *returns], "net": [0, *returns], "turnover": 0.1})
    costs = pd.DataFrame({"trading": 0.0}, ledger.index)
    return Evidence(Record(ledger, costs, 252, ledger.index[0], **more), METRICS)
