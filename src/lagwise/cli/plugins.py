"""`lagwise plugins`: what is registered."""

from typing import Annotated

import typer

from lagwise.cli.shared import say
from lagwise.core.errors import OptionError, suggest


def plugins(name: Annotated[str | None, typer.Argument(help="Explain this one.")] = None) -> None:
    """List detectors, forecasters, strategies and the other plugins, with their options."""
    import inspect

    from lagwise.plugins.registry import default_registry, defaults_of
    from lagwise.plugins.specs import HOOKS
    from lagwise.reports.text import plain

    registry = default_registry()
    known = [key for kind in HOOKS for key in registry.entries(kind)]
    if name is not None and name not in known:
        raise OptionError(f'No plugin provides "{name}". {suggest(name, known, most=60)}')
    for kind, hook in HOOKS.items():
        if name is None:
            say(f"\n{hook.removeprefix('lagwise_').capitalize()}", style="bold underline")
        for key, (cls, provider) in registry.entries(kind).items():
            if name not in (None, key):
                continue
            text = inspect.getdoc(cls) or ""
            origin = "" if provider == "lagwise" else f" (from {provider})"
            about = text if name else " ".join(text.split("\n\n")[0].split())
            say(plain(key, "bold") + plain(f"{origin}: {about}"))
            options = []
            for option, value in defaults_of(cls).items():
                value = registry.describe(value)
                value = value.get("name", value) if isinstance(value, dict) else value
                options.append(f"{option}={str(value).lower() if type(value) is bool else value}")
            if options:
                say(("\nDefaults: " if name else "    ") + "  ".join(options), style="dim")
