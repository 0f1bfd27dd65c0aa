"""What identifies the code that a fingerprint does not read function by function."""

import hashlib
import sys
import sysconfig
from functools import cache
from importlib import metadata
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from pathlib import Path

# Distributions by the name they are imported under.
_VERSIONED = {name: name for name in ("numpy", "pandas", "numba", "scipy", "tslearn", "rustworkx")}
_VERSIONED |= {"sklearn": "scikit-learn", "pywt": "PyWavelets"}
_LARGEST_READ = 1 << 20  # bytes; a larger file counts by its size

_first_seen: dict[str, tuple[object, bytes]] = {}


@cache
def own_code() -> bytes:
    """A hash of lagwise's source, and of the versions of Python and of what it computes with."""
    versions = [sys.version_info[:2], *map(metadata.version, _VERSIONED.values())]
    digest = hashlib.sha256(repr(versions).encode())
    for path in sorted(Path(__file__).parents[2].rglob("*.py"), key=Path.as_posix):
        digest.update(path.read_bytes())
    return digest.digest()


def is_covered(package: str) -> bool:
    """Whether `own_code` stands for this package."""
    if package == "lagwise" or package in _VERSIONED:
        return True
    if package not in sys.stdlib_module_names:
        return False
    origin = Path(getattr(_spec(package), "origin", None) or "")  # a user may have a signal.py
    standard = Path(sysconfig.get_path("stdlib")).resolve()
    return origin.suffix != ".py" or origin.resolve().is_relative_to(standard)


def installed(package: str) -> bytes | None:
    """A hash of the files of a package in site-packages; None for one that is anywhere else.

    Raises:
        LookupError: its files changed while this process ran, so they may not be what is loaded.
    """
    if (spec := _spec(package)) is None:
        return None
    places = [Path(place) for place in spec.submodule_search_locations or [spec.origin or ""]]
    if not all({"site-packages", "dist-packages"} & set(place.parts) for place in places):
        return None
    found = (path for place in places for path in (place, *place.rglob("*")))
    files = sorted(path for path in found if "__pycache__" not in path.parts and path.is_file())
    state = [(path, path.stat().st_mtime_ns) for path in files]
    if package not in _first_seen:
        digest = hashlib.sha256()
        for path in files:
            size = path.stat().st_size
            digest.update(path.read_bytes() if size <= _LARGEST_READ else b"%d" % size)
        _first_seen[package] = state, digest.digest()
    if _first_seen[package][0] != state:
        raise LookupError(f"{package} has changed on disk")
    return _first_seen[package][1]


def _spec(package: str) -> ModuleSpec | None:
    try:
        return find_spec(package)
    except ValueError:  # a script or a notebook
        return None
