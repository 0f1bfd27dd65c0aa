"""Options are dataclass fields, declared once and checked against their annotations."""

import dataclasses
import os
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from pathlib import Path
from types import NoneType
from typing import Annotated, Any, ClassVar, Self, get_args, get_type_hints

from pydantic import BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError
from pydantic_core import PydanticCustomError

from lagwise.core.errors import OptionError, suggest

Count = Annotated[int, Field(ge=1)]
Whole = Annotated[int, Field(ge=0)]
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Fraction = Annotated[float, Field(gt=0, le=1)]


def _existing(path: Any) -> str:
    if not isinstance(path, str | Path) or not os.path.isfile(os.path.expanduser(path)):  # noqa: PTH111, PTH113 (any text is safe here)
        raise PydanticCustomError("file", "the path of a file that exists")
    return str(Path(path).expanduser().absolute())


File = Annotated[str, BeforeValidator(_existing)]

_CONFIG = ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False)


class Options:
    """Base for a frozen dataclass whose fields are checked when it is made."""

    _prefix: ClassVar[str] = ""  # what messages put before an option's name, as in "data."
    __pydantic_config__ = _CONFIG

    def __post_init__(self) -> None:
        owner: type = type(self)
        for name in option_types(owner):
            value = checked(
                owner, name, getattr(self, name), (self._prefix or f"{owner.__name__}.") + name
            )
            object.__setattr__(self, name, value)

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        """From a table of options. An unknown key is an error."""
        return cls(**{key: checked(cls, key, v, cls._prefix + key) for key, v in options.items()})


@cache
def option_types(owner: type) -> dict[str, Any]:
    """The annotation of each option of a dataclass. Any other class has no options."""
    if not dataclasses.is_dataclass(owner):
        return {}
    hints = get_type_hints(owner, include_extras=True)
    return {field.name: hints[field.name] for field in dataclasses.fields(owner) if field.init}


def checked(owner: type, name: str, value: Any, where: str) -> Any:
    """`value` as option `name` of `owner`. `where` is what the user calls that option."""
    known = option_types(owner)
    if name not in known:
        raise OptionError(f"{where} is not an option. {suggest(name, known)}")
    kinds = get_args(known[name]) or (known[name],)
    if isinstance(value, str) and value == "none" and NoneType in kinds:  # TOML has no null
        return None
    if isinstance(value, type):  # a class has the methods that a protocol asks for, so would pass
        raise OptionError(f"{where} is a class. Give an instance: {value.__name__}().")
    try:
        result = _adapter(owner, name).validate_python(value)
    except ValidationError as error:
        wanted = [problem["msg"].removeprefix("Input should be ") for problem in error.errors()]
    else:
        if isinstance(value, bool) and not isinstance(result, bool):
            raise OptionError(f"{where} is {_shown(value)}; it must be a number.")
        return result
    if (plugin := plugin_named(known[name], value, where)) is not value:
        return plugin
    expected = ", or ".join(dict.fromkeys(wanted))
    raise OptionError(f"{where} is {_shown(value)}; it must be {expected}.")


def plugin_named(hint: Any, name: Any, where: str) -> Any:
    """The plugin of this name, where the option takes one. The registry is above this layer."""
    kinds = (hint, *get_args(hint)) if isinstance(name, str) else ()
    if not any(getattr(kind, "_is_protocol", False) for kind in kinds):
        return name
    return import_module("lagwise.plugins.registry").default_registry().plugin_in(hint, name, where)


@cache
def _adapter(owner: type, name: str) -> TypeAdapter[Any]:
    hint = option_types(owner)[name]
    return TypeAdapter(hint, config=None if dataclasses.is_dataclass(hint) else _CONFIG)


def _shown(value: object) -> str:
    text = f'"{value}"' if isinstance(value, str) else repr(value)
    return text if len(text) <= 80 else f"a {type(value).__name__}"
