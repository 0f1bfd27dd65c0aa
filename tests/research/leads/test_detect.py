import numpy as np
import pandas as pd
import pytest

import lagwise as lw

MODEL = lw.LaggedFactors(n_assets=12, n_factors=1, max_lag=2, noise=0.1)


def test_answers_are_labelled_as_the_frame_was():
    frame = MODEL.returns().set_axis(range(100, 112), axis=1)
    found = lw.detect(frame, "dtw-kmedoids", n_clusters=1)
    assert found.matrix.equals(pd.DataFrame(MODEL.matrix, frame.columns, frame.columns))
    assert found.scores.equals(found.matrix.sum(axis=1))
    assert found.labels.index.equals(frame.columns)
    assert list(found.groups(3)) == list(MODEL.lags)
    assert lw.detect(frame, "ccf").labels is None


def test_a_detector_is_a_name_a_table_or_an_instance():
    frame = MODEL.returns()
    named = lw.detect(frame, "ccf", variant="peak", ranker="least-squares")
    assert np.array_equal(named.scores, 1 - MODEL.lags)
    for same in ({"name": "ccf", "variant": "peak"}, lw.detectors.CCF("peak")):
        assert lw.detect(frame, same).matrix.equals(named.matrix)


class Short:
    def rank(self, found):
        return np.zeros(2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"returns": np.zeros((30, 3))}, "must be a DataFrame"),
        ({"returns": pd.DataFrame({"a": ["x", "y"], "b": [1, 2]})}, "must be numbers"),
        ({"returns": pd.DataFrame(np.eye(9), columns=["a"] * 9)}, "appear twice"),
        ({"returns": pd.DataFrame()}, "needs at least"),
        ({"detector": "cff"}, 'Did you mean "ccf"'),
        ({"detector": "ccf", "max_lag": 0}, "max_lag is 0"),
        ({"detector": "ccf", "band": 3}, "band is not an option"),
        ({"ranker": Short()}, r"Short: .* shape \(2,\)"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(lw.LagwiseError, match=message):
        _ = lw.detect(**{"returns": MODEL.returns()} | arguments).scores
