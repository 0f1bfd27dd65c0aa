"""The record: every figure with its definition, and what it takes to get them again."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import tomli_w

from lagwise.core.paths import without_folders
from lagwise.core.results.record import Appraisal, Provenance
from lagwise.reports.blocks import Block, Listing, Table
from lagwise.reports.text import show


def metrics(
    appraisal: Appraisal, note: str, beside: Mapping[str, Appraisal] | None = None
) -> Table:
    """Every metric, so a plugin's shows with no more ado. `beside` adds columns, by heading."""
    columns = [("Value", appraisal), *(beside or {}).items()]
    rows = []
    for key in appraisal.metrics:
        label, style, text = appraisal.definitions[key]
        values = [show(of.metrics[key], style) if key in of.metrics else "" for _, of in columns]
        rows.append([label, *values, text])
    frame = pd.DataFrame(rows, columns=["Metric", *(name for name, _ in columns), "Definition"])
    return Table("metrics", "Metrics and their definitions", note, frame)


def origin(provenance: Provenance, periods_per_year: float) -> list[Block]:
    data = provenance.data
    rows = [
        ("Range", f"{data['first']} to {data['last']}"),
        ("Bars", f"{data['bars']:,}, at {periods_per_year:,g} a year"),
        ("Assets", f"{data['assets']:,}"),
        ("Hash", data["hash"]),
        *(("Reading", note) for note in provenance.notes),
        *provenance.versions.items(),
    ]
    frame = pd.DataFrame(rows, columns=["Item", "Value"])
    table = Table("data", "Data and versions", "", frame, width="half")
    return [settings(provenance.scenario, "Scenario, resolved"), table]


def settings(tables: Mapping[str, Any], title: str = "Settings") -> Listing:
    """A sheet is made to be forwarded, so it names files but not where they are."""
    text = tomli_w.dumps(without_folders(tables))
    text = text.replace("[\n    ", "[").replace(",\n]", "]")  # a list on one line
    return Listing(title, text.replace(",\n    ", ", "))
