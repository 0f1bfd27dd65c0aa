"""Names to classes, tables of options to objects, and back."""

import dataclasses
from collections.abc import Iterable, Mapping
from functools import cache
from importlib import import_module, metadata
from types import NoneType
from typing import Any, NamedTuple, get_args, get_origin

import pandas as pd
import pluggy

from lagwise.core.errors import OptionError, PluginError, suggest
from lagwise.core.options import checked, option_types
from lagwise.core.protocols import Allocator, Strategy
from lagwise.plugins.defaults import completed
from lagwise.plugins.specs import HOOKS, plugin_manager

BUILT_IN = ("detectors", "forecasters", "clusterers", "allocators", "strategies", "metrics")


class Entry(NamedTuple):
    cls: type
    provider: str


class Registry:
    """The built-ins, the installed plugins, and any `plugins` (modules or objects) given."""

    def __init__(self, plugins: Iterable[object] = ()) -> None:
        self._entries: dict[type, dict[str, Entry]] = {kind: {} for kind in HOOKS}
        for kind in BUILT_IN:
            self._register("lagwise", import_module(f"lagwise.plugins.builtin.{kind}"))
        for point in metadata.entry_points(group="lagwise"):
            provider = point.dist.name if point.dist else point.name
            try:
                plugin = point.load()
            except Exception as error:
                raise PluginError(
                    f'The plugin "{provider}" failed to load ({type(error).__name__}: {error}). '
                    "Fix or uninstall it."
                ) from error
            self._register(provider, plugin)
        for plugin in plugins:
            self._register(getattr(plugin, "__name__", type(plugin).__name__), plugin)

    def entries(self, kind: type) -> Mapping[str, Entry]:
        """What is registered for a protocol, such as `Detector`, by name."""
        return self._entries[kind]

    def build(self, kind: type, given: Any, where: str = "", /, **options: Any) -> Any:
        """An object of a protocol from its name, a table with a `name`, or an instance.

        `where` is what the user calls it, such as "strategy.detector".
        """
        where = where or kind.__name__.lower()
        table = (dict(given) if isinstance(given, Mapping) else {"name": given}) | options
        known = self._entries[kind]
        name = table.pop("name", None)
        if not isinstance(name, str | type) and isinstance(name, kind):
            return self.change(name, table, where)
        if name is None:
            raise OptionError(f"{where}.name is missing. {suggest('', known)}")
        if not isinstance(name, str):
            raise OptionError(f"{where} is {name!r}; give a name or a {kind.__name__} object.")
        if name not in known:
            hint = suggest(name, known)
            raise OptionError(f'{where}.name is "{name}", which no plugin provides. {hint}')
        cls, provider = known[name]
        if kind is Strategy and provider == "lagwise":
            table = completed(cls, table, lambda t: self.build(Allocator, t, f"{where}.allocator"))
        return self.make(cls, table, where)

    def plugin_in(self, hint: Any, value: Any, where: str, current: Any = None) -> Any:
        """The plugin that a name or a table stands for, in an option of type `hint`; or `value`."""
        kinds = [k for k in (hint, *get_args(hint)) if isinstance(k, type) and k in HOOKS]
        if not kinds or not isinstance(value, Mapping | str) or value == "none":
            return value
        table = {"name": current, **value} if isinstance(value, Mapping) else {"name": value}
        for kind in kinds:
            name = table["name"]
            if isinstance(name, kind) or (isinstance(name, str) and name in self._entries[kind]):
                return self.build(kind, table, where)
        takes_more = set(map(id, get_args(hint))) - set(map(id, (*kinds, NoneType)))
        return value if takes_more else self.build(kinds[0], table, where)

    def make(self, cls: type, table: Any, where: str = "") -> Any:
        """An instance of a dataclass from a table of its options, nested plugins included."""
        if not isinstance(table, Mapping):
            raise OptionError(f"{where} is {table!r}; it must be a table of options.")
        defaults = defaults_of(cls)
        options = self._options(cls, table, where, defaults)
        for name in option_types(cls):
            if name not in options and name not in defaults:
                raise OptionError(f"{_join(where, name)} is missing, and has no default.")
        return cls(**options)

    def change(self, thing: Any, table: Mapping[str, Any], where: str = "") -> Any:
        """A copy of a dataclass with some options changed.

        A nested table changes the object that is there; one with a `name` replaces it.
        """
        cls: type = type(thing)
        current = {name: getattr(thing, name) for name in option_types(cls)}
        options = self._options(cls, table, where, current)
        return dataclasses.replace(thing, **options) if options else thing

    def describe(self, thing: Any) -> Any:
        """The table that `build` or `make` turns back into `thing`, with every default spelt out.

        A class that is not registered is described under its own name, and cannot be rebuilt.
        """
        if thing is None:
            return "none"
        if isinstance(thing, Mapping):
            return {str(key): self.describe(value) for key, value in thing.items()}
        if isinstance(thing, tuple | list):
            return [self.describe(value) for value in thing]
        is_table = isinstance(thing, pd.DataFrame | pd.Series)  # whose `rank` makes it no ranker
        kinds = [kind for kind in HOOKS if isinstance(thing, kind) and not is_table]
        if not kinds and not dataclasses.is_dataclass(thing):
            plain = isinstance(thing, str | int | float) or hasattr(thing, "isoformat")
            return thing if plain else f"<{type(thing).__name__}>"
        cls: type = type(thing)
        table = {name: self.describe(getattr(thing, name)) for name in option_types(cls)}
        names = [
            n for kind in kinds for n, entry in self._entries[kind].items() if entry.cls is cls
        ]
        return {"name": names[0] if names else cls.__name__} | table if kinds else table

    def _options(
        self, cls: type, table: Mapping[str, Any], where: str, current: Mapping[str, Any]
    ) -> dict[str, Any]:
        options = {}
        for name, value in table.items():
            hint, inner = option_types(cls).get(name), _join(where, name)
            value = self.plugin_in(hint, value, inner, current.get(name))
            if (member := _member_of(hint)) and isinstance(value, Mapping):
                had = current.get(name) or {}
                value = {
                    key: self._nested(member, part, _join(inner, key), had.get(key))
                    for key, part in {**had, **value}.items()
                }
            elif isinstance(hint, type) and option_types(hint):
                value = self._nested(hint, value, inner, current.get(name))
            options[name] = checked(cls, name, value, inner)
        return options

    def _nested(self, cls: type, value: Any, where: str, current: Any) -> Any:
        """An option that is itself a dataclass of options."""
        if isinstance(value, (cls, *HOOKS)):
            return value
        if isinstance(value, Mapping) and isinstance(current, cls):
            return self.change(current, value, where)
        return self.make(cls, value, where)

    def _register(self, provider: str, plugin: object) -> None:
        manager = plugin_manager()
        try:
            manager.register(plugin)
            manager.check_pending()
        except pluggy.PluginValidationError as error:
            hooks = ", ".join(HOOKS.values())
            raise PluginError(
                f'The plugin "{provider}" has a bad hook ({error}). The hooks are: {hooks}.'
            ) from None
        for kind, hook in HOOKS.items():
            try:
                offers = [dict(offer) for offer in getattr(manager.hook, hook)()]
            except Exception as error:
                raise PluginError(
                    f'{hook} of the plugin "{provider}" failed ({type(error).__name__}: {error}). '
                    "It must return a dict from names to classes."
                ) from error
            for offer in offers:
                for name, cls in offer.items():
                    self._add(kind, name, Entry(cls, provider))

    def _add(self, kind: type, name: str, entry: Entry) -> None:
        what = f'the {kind.__name__.lower()} "{name}"'
        if not (isinstance(entry.cls, type) and issubclass(entry.cls, kind)):
            method = next(member for member in vars(kind) if not member.startswith("_"))
            raise PluginError(
                f'The plugin "{entry.provider}" offers {entry.cls!r} as {what}; '
                f"it must be a class with a `{method}` method."
            )
        if (taken := self._entries[kind].setdefault(name, entry)).cls is not entry.cls:
            raise PluginError(
                f'Both "{taken.provider}" and "{entry.provider}" provide {what}. '
                "Rename it, or uninstall one of them."
            )


@cache
def default_registry() -> Registry:
    """The built-ins and the installed plugins, found once per process."""
    return Registry()


def defaults_of(cls: type) -> dict[str, Any]:
    """The options of a dataclass that have a default."""
    defaults = {}
    for field in dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ():
        if not field.init:
            continue
        if field.default is not dataclasses.MISSING:
            defaults[field.name] = field.default
        elif field.default_factory is not dataclasses.MISSING:
            defaults[field.name] = field.default_factory()
    return defaults


def _member_of(hint: Any) -> type | None:
    """The dataclass of which an option is a mapping, however the hint wraps either."""
    if get_origin(hint) is not Mapping:
        return next(filter(None, map(_member_of, get_args(hint))), None)
    kinds = (get_args(hint)[1], *get_args(get_args(hint)[1]))
    return next((kind for kind in kinds if isinstance(kind, type) and option_types(kind)), None)


def _join(where: str, name: str) -> str:
    return f"{where}.{name}" if where else name
