"""How a check fails."""

import pickle
from collections.abc import Callable, Mapping
from typing import Any

from lagwise.core.errors import LagwiseError, PluginError
from lagwise.core.study import name_of


class CheckFailed(PluginError, AssertionError):
    """A plugin breaks a rule that lagwise relies on."""


def require(plugin: Any, data: Any, checks: Mapping[str, Callable[[Any, Any], str | None]]) -> None:
    """Run checks in turn. Each returns the fault that it finds, or None."""
    for name, check in checks.items():
        failed = f"{name_of(plugin)} fails the check of {name}"
        try:
            fault = check(plugin, data)
        except LagwiseError as error:
            raise CheckFailed(f"{failed}. {error}") from error
        if fault:
            raise CheckFailed(f"{failed}. {fault}")


def sent(thing: Any) -> Any:
    """The copy that a worker process would get."""
    try:
        return pickle.loads(pickle.dumps(thing))
    except Exception as error:
        raise PluginError(
            f"It cannot be sent to another process ({type(error).__name__}: {error}). Define the "
            "class at the top of a module, and keep lambdas and open files out of it."
        ) from error
