"""Exit statuses, and errors as messages."""

import os
import traceback
from collections.abc import Callable
from functools import partial, wraps

import typer

from audit.cli.terminal import say
from audit.errors import InputError, OutputError

PASSED, FINDINGS, BAD_INPUT, BROKEN = range(4)


def as_command(function: Callable[..., int]) -> Callable[..., None]:
    """Wrap a function for Typer, so that the process exits with the status that it returns or that its error has."""

    @wraps(function)
    def command(**arguments: object) -> None:
        raise typer.Exit(guarded(partial(function, **arguments)))

    return command


def guarded(command: Callable[[], int], about: str = "") -> int:
    """Call a command. If it raises, print the message after `about`, and return the error's exit status."""
    try:
        return command()
    except (InputError, OutputError) as error:
        say(f"{about}{error}", "error", to_stderr=True)
        return BAD_INPUT if isinstance(error, InputError) else BROKEN
    except MemoryError:
        say(f"{about}The data does not fit in memory. Run with --cluster local.", "error", to_stderr=True)
        return BAD_INPUT
    except Exception as error:
        if os.environ.get("AUDIT_TRACEBACK"):
            traceback.print_exc()
        cause = f"{type(error).__name__}: {error}"
        say(
            f"{about}The audit broke off ({cause}). Set AUDIT_TRACEBACK=1 for details to report.",
            "error",
            to_stderr=True,
        )
        return BROKEN
