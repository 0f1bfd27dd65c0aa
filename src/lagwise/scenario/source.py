"""A scenario's [data] table: a file to read, the example stocks, or a market to simulate."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from lagwise.core.errors import OptionError, suggest
from lagwise.data.market import Market
from lagwise.data.options import FILE_OPTIONS, DataOptions
from lagwise.data.read import read_market
from lagwise.data.simulated.lagged_factors import LaggedFactors
from lagwise.data.simulated.partial_leads import PartialLeads
from lagwise.plugins.registry import Registry

EXAMPLE = "sp500"
MODELS = {"lagged-factors": LaggedFactors, "partial-leads": PartialLeads}


def anchored(data: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """The table with its files made absolute, from `folder`."""
    table = dict(data)
    for key in ("path", *FILE_OPTIONS):
        if isinstance(name := table.get(key), str | Path) and name != "none":
            path = (folder / Path(name).expanduser()).absolute()
            may_be_column = key in ("index", "risk_free")
            if not may_be_column or (path.suffix and path.is_file()):
                table[key] = str(path)
    return table


def resolved(data: Mapping[str, Any], registry: Registry) -> dict[str, Any]:
    """The table checked, with every default spelt out."""
    options = dict(data)
    if "simulate" in options and "path" not in options:
        name, model = _model(options.pop("simulate"), registry)
        for key in options:
            raise OptionError(f"data.{key} applies to a file, but this market is simulated.")
        return {"simulate": {"model": name, **registry.describe(model)}}
    options.pop("simulate", None)
    path, example = options.pop("path", None), options.pop("example", None)
    described = registry.describe(DataOptions.of(options))
    if path is None and example is not None:
        if example != EXAMPLE:
            raise OptionError(f'data.example is "{example}"; the only one is "{EXAMPLE}".')
        return {"example": example, **described}
    if not isinstance(path, str):
        raise OptionError("There is no data. Give --data FILE, or a path in the scenario's [data].")
    return {"path": path, **described}


def market_of(data: Mapping[str, Any], registry: Registry) -> Market:
    options = resolved(data, registry)
    if "simulate" in options:
        market: Market = _model(options["simulate"], registry)[1].market()
        return market
    if options.pop("example", None):
        return replace(read_market(_example_prices(), **options), name="skfolio's 20 US stocks")
    return read_market(options.pop("path"), **options)


def _model(table: Any, registry: Registry) -> tuple[str, Any]:
    """The simulator that a [data.simulate] table names, made with its other keys."""
    name = "lagged-factors"
    if isinstance(table, Mapping):
        table = dict(table)
        name = str(table.pop("model", name))
    if name not in MODELS:
        raise OptionError(f'data.simulate.model is "{name}". {suggest(name, MODELS)}')
    return name, registry.make(MODELS[name], table, "data.simulate")


def _example_prices() -> pd.DataFrame:
    try:
        from skfolio.datasets import load_sp500_dataset, load_sp500_index
    except ImportError:
        raise OptionError(
            'data.example needs skfolio. Run: pip install "lagwise[examples]"'
        ) from None
    prices: pd.DataFrame = load_sp500_dataset().join(load_sp500_index())
    return prices
