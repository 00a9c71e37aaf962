"""The errors that users are meant to read."""

import importlib
import os
import traceback
from collections.abc import Iterable
from difflib import get_close_matches
from importlib.util import find_spec
from pathlib import Path


class InputError(ValueError):
    """The error for bad input or usage: a spec, data, an argument or a plugin that cannot be used.

    Its message names the cause and the fix. The command prints it and exits with status 2. It is a `ValueError`.
    """


class OutputError(RuntimeError):
    """The audit ran, but a report could not be written."""


def nearest(name: str, valid: Iterable[str]) -> str:
    """Write a sentence that offers the closest valid name, or else lists them."""
    names = list(valid)
    folded = [known.casefold() for known in names]
    if close := get_close_matches(name.casefold(), folded, n=1):
        return f"Did you mean '{names[folded.index(close[0])]}'?"
    more = f" and {len(names) - 20} more" if len(names) > 20 else ""
    return f"Choose from: {', '.join(known[:60] for known in names[:20])}{more}."


def require_extra(module: str, extra: str, purpose: str) -> None:
    """Refuse with the command that installs an optional dependency, if it is missing."""
    if find_spec(module) is None:
        raise InputError(
            f"{purpose} needs the '{extra}' extra. Install it with: pip install 'prediction-audit[{extra}]' "
            f"(in a checkout: pip install '.[{extra}]')"
        )


def describe_error(error: BaseException) -> str:
    """Name an error in a user's own code, with the first line that it passed through outside this package."""
    package = str(Path(__file__).parent) + os.sep
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith((package, "<frozen", importlib.__file__))
    ]
    place = f" at {Path(frames[0].filename).name}, line {frames[0].lineno}" if frames else ""
    return f"{type(error).__name__}{place}: {str(error).rstrip('.')}"
