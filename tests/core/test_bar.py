import pandas as pd

import lagwise as lw


def test_a_series_counts_by_its_labels():
    closes, last = pd.Series({"B": 110.0, "A": 50.0}), pd.Series({"A": 100.0, "B": 100.0})
    bar = lw.Bar("2024-01-02", closes.index, closes / last - 1, prices=closes)
    assert bar.returns.round(9).tolist() == [0.1, -0.5]
    assert bar.prices.tolist() == [110, 50]
