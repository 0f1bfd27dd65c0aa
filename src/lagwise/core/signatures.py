"""Spell out a function's `**options`, so that `help()` and tab completion show each one."""

import dataclasses
import inspect
import re
import textwrap
from collections.abc import Callable, Container
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])


def takes(options: type, only: Container[str] | None = None) -> Callable[[F], F]:
    """The keywords are the fields of `options`, a dataclass whose docstring describes them."""

    def spelt_out(function: F) -> F:
        signature = inspect.signature(function)
        own = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
        added = {
            f.name: inspect.Parameter(f.name, inspect.Parameter.KEYWORD_ONLY, default=f.default)
            for f in dataclasses.fields(options)
            if f.name not in signature.parameters and (only is None or f.name in only)
        }
        vars(function)["__signature__"] = signature.replace(parameters=[*own, *added.values()])
        entries = re.finditer(r"^ {4}(\w+):.*(\n {8}.*)*", inspect.getdoc(options) or "", re.M)
        if described := "\n".join(entry[0] for entry in entries if entry[1] in added):
            text = f"{inspect.getdoc(function)}\n\nOptions:\n{described}"
            function.__doc__ = textwrap.indent(text, "    ").lstrip()
        return function

    return spelt_out
