"""What identifies a method, so that equal methods share answers and others never do."""

import dataclasses
import hashlib
import pickle
import sys
from functools import cache
from importlib import metadata
from pathlib import Path
from types import FunctionType, SimpleNamespace
from typing import Any, NamedTuple

# Distributions whose versions are part of every key, by the name they are imported under.
_VERSIONED = {name: name for name in ("numpy", "pandas", "numba", "scipy", "tslearn", "rustworkx")}
_VERSIONED |= {"sklearn": "scikit-learn", "pywt": "PyWavelets"}
_STANDARD = {"builtins", "collections", "copyreg", "datetime", "functools", "pathlib", "zoneinfo"}
_KNOWN = {"lagwise", *_VERSIONED, *_STANDARD}


class Fingerprint(NamedTuple):
    """A method's identity.

    Attributes:
        lasting: the key holds beyond this run, since all outside code in it declares a `version`.
        versions: those declared.
    """

    key: bytes
    lasting: bool
    versions: tuple[str, ...]


@cache
def own_code() -> bytes:
    """A hash of lagwise's source, and of the versions of Python and of what it computes with."""
    versions = [sys.version_info[:2], *map(metadata.version, _VERSIONED.values())]
    digest = hashlib.sha256(repr(versions).encode())
    for path in sorted(Path(__file__).parents[2].rglob("*.py"), key=Path.as_posix):
        digest.update(path.read_bytes())
    return digest.digest()


def fingerprint(method: object) -> Fingerprint:
    """From a method's class, version and options. Its code is never read."""
    digest = hashlib.sha256()
    describer = _Describer(SimpleNamespace(write=digest.update))
    try:
        describer.dump(method)
    except Exception:  # such as an open file: all that is known is which object it is
        return Fingerprint(str(id(method)).encode(), False, ())
    return Fingerprint(digest.digest(), describer.lasting, tuple(describer.versions))


class _Describer(pickle.Pickler):
    """Nothing ever loads the bytes that it writes."""

    def __init__(self, stream: Any) -> None:
        super().__init__(stream, protocol=4)
        self.fast = True  # equal values must give equal bytes, whether or not they are one object
        self.lasting = True
        self.versions: list[str] = []

    def persistent_id(self, thing: Any) -> Any:
        if isinstance(thing, set | frozenset):
            return sorted(thing, key=repr)
        is_code = isinstance(thing, type | FunctionType)
        code: Any = thing if is_code else type(thing)
        if str(code.__module__).partition(".")[0] not in _KNOWN:
            return [self._outside(code, getattr(thing, "version", None)), _state(thing)]
        return [code, _state(thing)] if dataclasses.is_dataclass(thing) and not is_code else None

    def _outside(self, code: Any, version: object) -> object:
        if version is None:
            self.lasting = False
            return id(code)
        self.versions.append(repr(version))
        module = code.__module__
        if module == "__main__":  # every script and notebook has that name
            module = getattr(sys.modules[module], "__file__", Path.cwd())
        return [str(module), code.__qualname__, repr(version)]


def _state(thing: Any) -> object:
    if isinstance(thing, type):
        return None
    if isinstance(thing, FunctionType):
        closure = [cell.cell_contents for cell in thing.__closure__ or ()]
        return [thing.__defaults__, thing.__kwdefaults__, closure]
    if dataclasses.is_dataclass(thing):
        return [getattr(thing, field.name) for field in dataclasses.fields(thing)]
    reduced = thing.__reduce_ex__(4)
    return [reduced[1][1:] if reduced[0].__name__ == "__newobj__" else reduced[1], *reduced[2:]]
