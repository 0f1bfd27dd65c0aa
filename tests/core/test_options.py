import pickle

import numpy as np
import pytest

import lagwise as lw
from tests.engine.samples import plans


@pytest.mark.parametrize(
    ("owner", "options", "message"),
    [
        (lw.Sizing, {"hold": 0}, "hold is 0; it must be greater than or equal to 1"),
        (lw.Sizing, {"hold": 2.5}, "hold is 2.5"),
        (lw.Sizing, {"hold": True}, "must be a number"),
        (lw.Sizing, {"vol_target": 15}, "vol_target is 15"),
        (lw.Sizing, {"vol_target": np.nan}, "vol_target is nan"),
        (lw.Execution, {"delay": -1}, "delay is -1"),
        (lw.Execution, {"cost_bps": "cheap"}, 'cost_bps is "cheap"'),
        (lw.Execution, {"spread_bps": {"A": -1}}, "spread_bps"),
        (lw.Plan, {"strategy": "baskets"}, 'is "baskets", which no plugin provides'),
    ],
)
def test_a_bad_value_is_named(owner, options, message):
    for make in (lambda: owner(**options), lambda: owner.of(options)):
        with pytest.raises(lw.OptionError, match=message):
            make()


def test_an_unknown_key_gets_a_suggestion():
    with pytest.raises(lw.OptionError, match='Did you mean "hold"'):
        lw.Sizing.of({"holds": 2})


def test_values_take_their_declared_types():
    assert lw.Sizing(hold=np.int64(3), vol_target="none") == lw.Sizing(hold=3)
    assert type(lw.Execution(cost_bps=2).cost_bps) is float


def test_a_plan_is_a_value():
    plan = plans()["baskets"]
    assert plan.studies
    assert pickle.loads(pickle.dumps(plan)) == plan
    assert hash(plan) == hash(plans()["baskets"])


def test_a_plan_keeps_its_own_spreads():
    spreads = {"A": 1.0}
    execution = lw.Execution(spread_bps=spreads)
    spreads["A"] = 9.0
    assert execution.spread_bps == {"A": 1.0}
