"""Run folders: results on disk, in formats that any tool reads. Nothing in one is a pickle."""

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
import tomli_w

from lagwise.core.abridged import Abridged
from lagwise.core.errors import StorageError
from lagwise.core.results.record import Appraisal, Definition, Provenance, Record
from lagwise.reports.text import to_csv, to_json
from lagwise.research.backtests.result import Result
from lagwise.research.backtests.sweep import Sweep
from lagwise.research.backtests.walk_forward import WalkForward
from lagwise.scenario.staging import MANIFEST, digest, digests, staged

T = TypeVar("T")

FORMAT = 2  # 2 added to what 1 holds, so one reader opens both
Run = Result | Sweep | WalkForward
Reader = Callable[[str], pd.DataFrame]


def save_run(run: Run, folder: str | os.PathLike[str]) -> None:
    """Write a result, a sweep or a walk-forward. An earlier run there is replaced, whole."""
    if not isinstance(run, Run):
        raise StorageError(f"Cannot save a {type(run).__name__}. Call save_run(result, folder).")
    main = run.sweep if isinstance(run, WalkForward) else run
    provenance = main.provenance
    manifest: dict[str, Any] = {"format": FORMAT, **vars(provenance)}
    with staged(Path(folder)) as into:
        (into / "record").mkdir()
        if isinstance(run, Result):
            manifest["result"] = _write_result(run, into, "returns.csv")
        if isinstance(main, Sweep):
            manifest["sweep"] = _write_sweep(main, into)
        if isinstance(run, WalkForward):
            manifest["result"] = _write_result(run.result, into, "walk_forward.csv")
            manifest["choices"] = run.choices.to_dict("list")
            run.choices[[]].to_parquet(into / "record" / "choices.parquet")
            _write_text(into / "choices.csv", to_csv(run.choices))
        _write_text(into / "metrics.json", to_json(main.metrics))
        _write_text(into / "scenario.toml", tomli_w.dumps(provenance.scenario))
        run.tearsheet(into / "tearsheet.html")
        _write_text(into / MANIFEST, to_json(_spelt_out(manifest) | {"files": digests(into)}))


def load_run(folder: str | os.PathLike[str]) -> Any:
    """The `Result`, `Sweep` or `WalkForward` that `save_run` or a command wrote there."""
    folder = Path(folder)
    if not (folder / MANIFEST).is_file():
        raise StorageError(f"{folder} is not a run folder: it has no {MANIFEST}. Check the path.")
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes(), object_hook=_abridged)
        if manifest["format"] > FORMAT:
            raise StorageError(
                f"{folder} has format {manifest['format']}, and this lagwise reads up to "
                f"{FORMAT}. Upgrade lagwise."
            )
        return _read_run(manifest, partial(_read_frame, folder, manifest["files"]))
    except (ValueError, LookupError, TypeError) as error:
        raise StorageError(
            f"{folder / MANIFEST} is damaged ({error!r}). Run its scenario.toml again."
        ) from error


def _write_text(path: Path, text: str) -> None:
    path.write_bytes(text.encode())


def _spelt_out(value: Any) -> Any:
    """With the names that each shortened sentence leaves out, which JSON would lose."""
    if isinstance(value, Abridged):
        return {"abridged": str(value), "lists": value.lists}
    if isinstance(value, Mapping):
        return {key: _spelt_out(item) for key, item in value.items()}
    return list(map(_spelt_out, value)) if isinstance(value, list | tuple) else value


def _abridged(table: dict[str, Any]) -> Any:
    spelt_out = table.keys() == {"abridged", "lists"}
    return Abridged(table["abridged"], *table["lists"]) if spelt_out else table


def _place(frame: str) -> str:
    return "weights.parquet" if frame == "weights" else f"record/{frame}.parquet"


def _write_result(result: Result, into: Path, returns_file: str) -> dict[str, Any]:
    """Each field of the record goes by its type, so a new one needs nothing here."""

    def write(frame: pd.DataFrame, name: str) -> None:
        frame.to_parquet(into / _place(name), compression="zstd", use_dictionary=False)

    facts: dict[str, Any] = {"frames": [], "mappings": {}}
    for name, value in vars(result.record).items():
        if isinstance(value, Mapping):
            facts["mappings"][name] = list(value)
            for number, frame in enumerate(value.values()):  # a plugin's key may be no file name
                write(frame, f"{name}-{number}")
        elif not isinstance(value, pd.DataFrame):
            facts[name] = value
        elif len(value.columns):
            write(value, name)
            facts["frames"].append(name)
    _write_text(into / returns_file, to_csv(result.record.ledger.rename_axis("date")))
    return facts | {"appraisal": vars(result.appraisal)}


def _write_sweep(swept: Sweep, into: Path) -> dict[str, Any]:
    swept.returns.to_parquet(into / "returns.parquet", use_dictionary=False)
    _write_text(into / "table.csv", to_csv(swept.table))
    facts = {key: getattr(swept, key) for key in ("keys", "periods_per_year", "best", "real")}
    table = swept.table.to_dict("list")  # a column of settings may mix numbers and text
    return facts | {"warnings": swept.warnings, "table": table, "appraisal": vars(swept.appraisal)}


def _read_frame(folder: Path, files: dict[str, str], name: str) -> pd.DataFrame:
    path = folder / name
    if not path.is_file() or digest(path) != files[name]:
        raise StorageError(f"{path} is missing or was changed. Run its scenario.toml again.")
    return pd.read_parquet(path)


def _read_run(manifest: dict[str, Any], read: Reader) -> Run:
    provenance = Provenance(**{f.name: _frozen(manifest[f.name]) for f in fields(Provenance)})
    if "sweep" not in manifest:
        return _read_result(manifest["result"], provenance, read)
    facts = manifest["sweep"]
    swept = Sweep(
        **{
            key: _frozen(value) for key, value in facts.items() if key not in ("table", "appraisal")
        },
        table=_frame(facts["table"]).rename_axis("point"),
        returns=read("returns.parquet"),
        appraisal=_read_appraisal(facts["appraisal"]),
        provenance=provenance,
    )
    if "result" not in manifest:
        return swept
    choices = _frame(manifest["choices"]).set_index(read("record/choices.parquet").index)
    return WalkForward(_read_result(manifest["result"], provenance, read), choices, swept)


def _read_result(facts: dict[str, Any], provenance: Provenance, read: Reader) -> Result:
    parts = {f.name: _frozen(facts[f.name]) for f in fields(Record) if f.name in facts}
    parts["start"] = facts["start"] and pd.Timestamp(facts["start"])
    parts |= {name: read(_place(name)) for name in facts["frames"]}
    for name, keys in facts.get("mappings", {}).items():
        parts[name] = {key: read(_place(f"{name}-{number}")) for number, key in enumerate(keys)}
    record = Record(**parts)
    appraisal = _read_appraisal(facts["appraisal"])
    return Result(record, partial(_given, appraisal), partial(_given, provenance))


def _read_appraisal(facts: dict[str, Any]) -> Appraisal:
    def numbers(name: str, key: Callable[[str], Any] = str) -> dict[Any, float]:
        return {key(text): _number(value) for text, value in facts.get(name, {}).items()}

    return Appraisal(
        metrics=numbers("metrics"),
        definitions={key: Definition(*parts) for key, parts in facts["definitions"].items()},
        verdict=facts["verdict"],
        intervals={key: (low, high) for key, (low, high) in facts["intervals"].items()},
        paper=numbers("paper"),
        placebo_sharpes=tuple(map(_number, facts["placebo_sharpes"])),
        sharpe_by_delay=numbers("sharpe_by_delay", int),
        sharpe_by_cost=numbers("sharpe_by_cost", float),
        sharpe_by_capital=numbers("sharpe_by_capital", float),
        doubts=facts.get("doubts", {}),
    )


def _frame(columns: dict[str, list[Any]]) -> pd.DataFrame:
    return pd.DataFrame({name: list(map(_number, values)) for name, values in columns.items()})


def _number(value: Any) -> Any:
    return float("nan") if value is None else value


def _frozen(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value


def _given(value: T) -> T:
    return value
