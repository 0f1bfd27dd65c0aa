"""Settings as others may see them: a file goes by its name, since its path tells of its owner."""

from collections.abc import Mapping
from pathlib import PureWindowsPath
from typing import Any


def without_folders(value: Any) -> Any:
    """A setting, or tables and lists of them, with each path cut to its last part."""
    if isinstance(value, Mapping):
        return {key: without_folders(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [without_folders(item) for item in value]
    if not isinstance(value, str):
        return value
    path = PureWindowsPath(value)  # knows both separators, wherever the run was made
    # "BTC/USDT", "Europe/Paris" and "%d/%m/%Y" are no paths.
    return path.name if path.root or path.suffix or value.startswith(("~", "..")) else value
