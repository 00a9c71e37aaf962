"""Exit statuses, and errors as messages."""

import os
import traceback
from collections.abc import Callable

from audit.cli.terminal import say
from audit.errors import InputError, OutputError

PASSED, FINDINGS, BAD_INPUT, BROKEN = range(4)


def guarded(command: Callable[[], int], about: str = "") -> int:
    """Turns an error into its message and exit status."""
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
