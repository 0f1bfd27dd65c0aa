"""A recovery study, for the terminal."""

import numpy as np
from rich.table import Table

from lagwise.core.results.recovery import SCORES, Recovery
from lagwise.reports import text


def summary(found: Recovery) -> list[str | Table]:
    """What was simulated, a row for each comparison, and what the scores mean."""
    table, settings = found.table, found.settings
    fixed = {k: v for k, v in settings["model"].items() if f"model.{k}" not in found.axes}
    usual = ("n_assets", "n_bars", "n_factors", "max_lag", "noise")
    if not fixed.get("mixed", True):
        fixed.pop("second_loading", None)
    stated = [f"{k} = {v}" for k, v in fixed.items() if k in usual or v not in (0, "none")]
    if "window" not in found.axes and settings["window"] != "none":
        stated.append(f"window = {settings['window']}")

    shown = table.set_index("detector")[list(found.axes)].astype(str)
    shown = shown.rename(columns=lambda key: key.removeprefix("model."))
    if (table["view"] != "whole").any():
        shown["view"] = table["view"].to_numpy()
    scores = [name for name in SCORES if table[name].notna().any()]
    for name in scores:
        margins = np.maximum(
            table[name] - table[f"{name}_low"], table[f"{name}_high"] - table[name]
        )
        shown[name] = list(map(_with_margin, table[name], margins))

    notes = [f"{name}: {SCORES[name]}" for name in scores]
    if table[list(SCORES)].isna().any(axis=None):
        notes.append("A detector that answers in scores has no lag, and not all find clusters.")
    title = f"Mean of {settings['seeds']:,} seeds, with its 95% interval"
    return [f"Simulated markets: {', '.join(stated)}\n", text.table(shown, title), *notes]


def _with_margin(mean: float, margin: float) -> str:
    return text.show(mean) + ("" if np.isnan(margin) else f"±{text.show(margin)}")
