"""The figures of docs/detectors.md and docs/aligned-factors.md.

    python -m benchmarks.study_detectors [accuracy | untidy | delayed | claims | markets | paper]...

`delayed`, `markets` and `paper` read real data from the folder that LAGWISE_DATA names.
"""

import sys
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd

import lagwise as lw
from benchmarks.harness import stock_file
from lagwise.scenario.scenario import load_scenario

SCENARIOS = Path(__file__).parents[1] / "scenarios"
SEED = 50_000  # far from the seeds on which aligned-factors was developed
YEARS = {"start": "2000-01-01", "end": "2019-12-31"}
DETECTORS = {
    "aligned-factors": {"name": "aligned-factors"},
    "dtw-kmedoids, mode": {"name": "dtw-kmedoids"},
    "dtw-kmedoids, median": {"name": "dtw-kmedoids", "lag": "median"},
    "kmeans": {"name": "kmeans"},
    "spectral": {"name": "spectral"},
    "ccf, peak": {"name": "ccf", "variant": "peak"},
    "ccf": {"name": "ccf"},
    "levy-area": {"name": "levy-area"},
    "granger": {"name": "granger"},
}


def show(title, frame):
    print(f"\n{title}\n{frame.to_string(float_format='{:.3f}'.format)}", flush=True)


def labelled(detectors):
    return [{"label": label, **table} for label, table in detectors.items()]


def compare(detectors, models, scores):
    tables = {
        name: lw.recovery(labelled(detectors), model | {"seed": SEED}, seeds=50).table
        for name, model in models.items()
    }
    table = pd.concat({name: one.set_index("detector") for name, one in tables.items()})
    for score in scores:
        margin = (table[f"{score}_high"] - table[f"{score}_low"]).max() / 2
        show(f"{score}, within {margin:.3f}", table[score].unstack(sort=False))


def accuracy():
    """Every detector on the paper's model."""
    models = {
        "100 bars, noise 1": {},
        "100 bars, noise 2.5": {"noise": 2.5},
        "21 bars, noise 1": {"n_bars": 21},
        "half negative": {"negative": 0.5},
    }
    compare(DETECTORS, models, ("exact", "direction", "ari", "mse"))


def untidy():
    """Aligned factors where the paper's model is broken one way at a time, at noise 2."""
    free = {"name": "aligned-factors", "n_clusters": "none"}
    detectors = {
        "told": {"name": "aligned-factors"},
        "default": free,
        "mixed": free | {"mixed": True},
    }
    changes = {
        "none": {},
        "volatilities": {"volatility_spread": 1},
        "half negative": {"negative": 0.5},
        "fat tails": {"tail_df": 3},
        "unrelated": {"unrelated": 0.3},
        "four factors": {"n_factors": 4},
        "half mixed": {"n_factors": 3, "mixed": 0.5},
        "half mixed, noise 1": {"n_factors": 3, "mixed": 0.5, "noise": 1},
        "all mixed, noise 1": {"n_factors": 3, "mixed": 1, "noise": 1},
    }
    compare(
        detectors, {name: {"noise": 2} | one for name, one in changes.items()}, ("exact", "ari")
    )
    rng = np.random.default_rng(SEED)
    for shape in ((21, 15), (21, 500), (252, 50)):
        noise = (pd.DataFrame(rng.standard_t(4, shape)) for _ in range(200))
        false = np.mean([lw.detect(frame, "aligned-factors").labels.max() >= 0 for frame in noise])
        print(f"a factor in {false:.1%} of noise windows of {shape[0]} bars x {shape[1]} assets")


def delayed(draws=200, assets=64, bars=63):
    """Real stocks, each delayed by 0 to 5 days, in quarters drawn from 2000 on."""
    returns = lw.read_market(stock_file(), index="SPY", start="2000-01-01").returns
    rng, rows = np.random.default_rng(SEED), []
    for end in rng.integers(bars + 6, len(returns), draws):
        recent = returns.iloc[end - bars - 5 : end].dropna(axis=1)
        values, lags = (
            recent.sample(assets, axis=1, random_state=rng).to_numpy(),
            rng.integers(0, 6, assets),
        )
        late = pd.DataFrame({i: values[5 - lag :, i][:bars] for i, lag in enumerate(lags)})
        truth = lags - lags[:, None]
        for label, table in DETECTORS.items():
            one = {"n_clusters": 1} if label.startswith(("aligned", "dtw")) else {}
            found = lw.detect(late, table, **one)
            matrix = found.matrix.to_numpy()
            exact = (matrix == truth)[~np.eye(assets, dtype=bool)].mean()
            direction = (1 + np.sign(matrix[truth > 0]).mean()) / 2
            rows.append((label, exact if found.unit == "bars" else np.nan, direction))
    by_detector = pd.DataFrame(rows, columns=["detector", "exact", "direction"]).groupby(
        "detector", sort=False
    )
    show("delayed stocks", by_detector.agg(["mean", "sem", "median", "min"]))


def claims():
    """The scenarios of the paper's figures 8 to 11."""
    for path in sorted((SCENARIOS / "recovery").glob("figure-*.toml")):
        found = lw.recovery(**tomllib.loads(path.read_text()))
        score = "ari" if "clusters" in path.stem else "mse"
        table = found.table.set_index(["model.n_factors", "view", "detector", found.axes[-1]])
        show(f"{path.stem}: {score}", table[score].unstack())


def backtest(scenario, settings):
    result = load_scenario(scenario, {"ladders": False} | settings).run()
    draws = np.array(result.appraisal.placebo_sharpes)
    figures = {key: result.metrics[key] for key in ("gross_sharpe", "sharpe", "placebo_p_value")}
    return pd.Series(figures | {"placebo": draws.mean(), "deviation": draws.std(ddof=1)})


def markets():
    """The defaults of `lagwise run` on US stocks, with each detector refreshed every 5 bars."""
    data = {"data": YEARS | {"path": str(stock_file()), "index": "SPY"}, "strategy.every": 5}
    for label, detector in DETECTORS.items():
        if label == "granger":  # 21 bars are too few for it
            continue
        rules = {"baskets": {}}
        if label not in ("ccf", "levy-area"):
            rules["follow"] = {"strategy.name": "lead-lag-follow", "sizing.hold": 1}
        rows = {
            name: backtest(None, data | {"strategy.detector": detector} | rule)
            for name, rule in rules.items()
        }
        show(label, pd.DataFrame(rows).T)


def paper():
    """The paper's three backtests, as their scenarios give them, on the data at hand."""
    files = {
        "equities": YEARS | {"path": "us_stocks_prices.parquet", "index": "SPY"},
        "etfs": YEARS | {"path": "etf_prices.parquet", "index": "SPY"},
        "futures": YEARS | {"path": "futures_returns.parquet", "index": "SP500", "kind": "returns"},
    }
    for name, data in files.items():
        data["path"] = str(stock_file().with_name(data["path"]))
        settings = {f"data.{key}": value for key, value in data.items()}
        rows = {
            trade: backtest(SCENARIOS / f"paper-{name}.toml", settings | {"strategy.trade": trade})
            for trade in ("laggers", "leaders")
        }
        show(name, pd.DataFrame(rows).T)


if __name__ == "__main__":
    studies = {
        study.__name__: study for study in (accuracy, untidy, delayed, claims, markets, paper)
    }
    for name in sys.argv[1:] or studies:
        studies[name]()
