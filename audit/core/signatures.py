"""Reading the settings of a rule or a metric off its function."""

import inspect
from collections.abc import Callable, Collection, Mapping

from audit.errors import InputError


def keyword_defaults(function: Callable[..., object], owner: str, supplied: Collection[str] = ()) -> dict[str, float]:
    """Return the keyword-only arguments whose default is a number, which are the ones that a spec can set.

    Every other keyword-only argument needs a default too, unless the audit passes it, as it does those in `supplied`.
    """
    if not callable(function):
        raise InputError(f"{owner} needs a function, and was given {type(function).__name__}.")
    defaults: dict[str, float] = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is not parameter.KEYWORD_ONLY or name in supplied:
            continue
        if parameter.default is parameter.empty:
            raise InputError(f"{owner} has the keyword '{name}' with no default. Give it one.")
        if isinstance(parameter.default, int | float) and not isinstance(parameter.default, bool):
            defaults[name] = parameter.default
    return defaults


def as_declared(values: Mapping[str, float], defaults: Mapping[str, float]) -> dict[str, float]:
    """Turn a spec's whole numbers, which are floats, into integers where the function's default is one."""
    return {
        name: int(value) if isinstance(defaults[name], int) and float(value).is_integer() else value
        for name, value in values.items()
    }
