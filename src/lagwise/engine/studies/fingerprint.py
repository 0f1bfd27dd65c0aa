"""A hash of a method's options and of the code that it would run."""

import dis
import hashlib
import itertools
import pickle
import sys
import threading
from collections.abc import Iterator
from functools import cached_property, reduce
from importlib.machinery import EXTENSION_SUFFIXES
from types import CodeType, FunctionType, MappingProxyType, ModuleType, SimpleNamespace
from typing import Any

from lagwise.engine.studies.libraries import installed, is_covered, own_code

Definition = type | FunctionType | ModuleType

_PLUGIN_METHODS = ("detect", "rank", "cluster", "allocate")
_CODE_PARTS = (
    *("co_code", "co_consts", "co_names", "co_varnames", "co_freevars", "co_exceptiontable"),
    *("co_argcount", "co_kwonlyargcount"),
)
_DYNAMIC = {"globals", "eval", "exec", "__import__"}  # they reach unnamed code
_LOCKS = (type(threading.Lock()), type(threading.RLock()))
_IMMUTABLE_TYPE = 1 << 8  # the flag of a class written in C


def fingerprint(method: object) -> bytes | None:
    """Equal only for methods that give equal answers; None where that cannot be told.

    The code of users and plugins is hashed as it is loaded, with the globals that it names, and not
    from its files. So a notebook's class counts, and so does a file edited since it was imported.
    """
    digest = hashlib.sha256(own_code())
    try:
        _Describer(SimpleNamespace(write=digest.update), method).dump(method)
    except Exception:  # whatever cannot be described is not stored
        return None
    return digest.digest()


class _Describer(pickle.Pickler):
    """Writes code out in full where pickle would write its name. Nothing ever loads the bytes."""

    def __init__(self, stream: Any, method: object) -> None:
        super().__init__(stream, protocol=4)
        self.fast = True  # equal values must give equal bytes, whether or not they are one object
        self._seen: dict[int, tuple[int, Definition]] = {}
        self._releases: dict[str, bytes | None] = {}
        self._note_plugin(_module_of(method))

    def persistent_id(self, thing: Any) -> Any:
        if isinstance(thing, Definition):
            return self._definition(thing)
        if isinstance(thing, set | frozenset):
            return sorted(thing, key=repr)
        if isinstance(thing, MappingProxyType):
            return dict(thing)
        if isinstance(thing, CodeType):
            return [getattr(thing, part) for part in _CODE_PARTS]
        if isinstance(thing, property):
            return [thing.fget, thing.fset]
        if isinstance(thing, cached_property):
            return [thing.func]
        if isinstance(thing, staticmethod | classmethod):
            return [type(thing), thing.__func__]
        if isinstance(thing, _LOCKS):
            return "lock"
        if isinstance(thing, itertools.count):
            return repr(thing)
        return self._callable(thing) if callable(thing) else None

    def _callable(self, thing: Any) -> list[Any] | None:
        """What pickle would write as a bare name, or with state that differs between processes."""
        maker = _package(_module_of(type(thing)))
        if maker in ("numba", "functools") and hasattr(thing, "__wrapped__"):
            compiler = getattr(thing, "_dispatcher", thing)  # a vectorised function has its own
            fixed = not getattr(compiler, "_can_compile", True) or getattr(thing, "_frozen", False)
            signatures = repr(list(compiler.overloads)) if fixed else None
            return [thing.__wrapped__, getattr(compiler, "targetoptions", None), signatures]
        self._refuse_compiled(_module_of(thing))
        return None

    def _definition(self, thing: Definition) -> list[Any]:
        if id(thing) in self._seen:
            return [self._seen[id(thing)][0]]
        self._seen[id(thing)] = len(self._seen), thing
        module = thing.__name__ if isinstance(thing, ModuleType) else _module_of(thing)
        name = getattr(thing, "__qualname__", "")
        if isinstance(thing, type) and any(hasattr(thing, verb) for verb in _PLUGIN_METHODS):
            self._note_plugin(module)
        if _is_found(thing, module, name) and (release := self._release(module)) is not None:
            return [module, name, release]
        self._refuse_compiled(module)
        if isinstance(thing, FunctionType):
            return [module, name, *self._function(thing)]
        members = [(key, value) for key, value in sorted(vars(thing).items()) if _acts(key, value)]
        return [module, name, getattr(thing, "__bases__", ()), members]

    def _function(self, function: FunctionType) -> Iterator[Any]:
        yield function.__code__, function.__defaults__, function.__kwdefaults__, vars(function)
        yield [cell.cell_contents for cell in function.__closure__ or ()]
        steps = list(_instructions(function.__code__))
        for at, (operation, name) in enumerate(steps):
            is_global = operation in ("LOAD_GLOBAL", "LOAD_NAME")
            if name == "import_module" or (is_global and name in _DYNAMIC):
                raise LookupError(f"there is no telling what {name} reaches")
            if is_global:
                yield name in function.__globals__, function.__globals__.get(name)
            elif operation == "IMPORT_NAME":
                (_, level), (_, wanted) = steps[at - 2 : at]
                release = None if level else self._release(name)
                if release is None:
                    yield __import__(name, function.__globals__, None, wanted, level)
                yield release

    def _note_plugin(self, module: str) -> None:
        """A plugin is read as it is loaded, even where it is installed."""
        if not is_covered(_package(module)):
            self._releases[_package(module)] = None

    def _release(self, module: str) -> bytes | None:
        """What identifies a library; None for the code of a user or a plugin."""
        if (package := _package(module)) not in self._releases:
            self._releases[package] = b"" if is_covered(package) else installed(package)
        return self._releases[package]

    def _refuse_compiled(self, module: str) -> None:
        file = getattr(sys.modules.get(module), "__file__", None) or ""
        if file.endswith(tuple(EXTENSION_SUFFIXES)) and self._release(module) is None:
            raise LookupError(f"{module} is machine code, which cannot be read as it is loaded")


def _module_of(thing: object) -> str:
    return str(getattr(thing, "__module__", None) or "builtins")


def _package(module: str) -> str:
    return module.partition(".")[0]


def _is_found(thing: Definition, module: str, name: str) -> bool:
    """Whether it is what its name says. What is made at run time may carry a library's name."""
    if isinstance(thing, type) and thing.__flags__ & _IMMUTABLE_TYPE:
        return True
    parts = name.split(".") if name else []
    return reduce(lambda at, part: getattr(at, part, None), parts, sys.modules.get(module)) is thing


def _acts(key: str, value: object) -> bool:
    """Whether a member of a class or module bears on what it does, and is not bookkeeping."""
    if key.startswith("__") and key.endswith("__"):
        is_code = isinstance(value, FunctionType | staticmethod | classmethod)
        return is_code and not key.startswith("__annotate")
    return not key.startswith("_abc_")


def _instructions(code: CodeType) -> Iterator[tuple[str, Any]]:
    for step in dis.get_instructions(code):
        if step.opname != "EXTENDED_ARG":
            yield step.opname, step.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)
