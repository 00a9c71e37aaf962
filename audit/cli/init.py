"""`audit init`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from audit.cli.status import PASSED
from audit.cli.terminal import say


def init(
    data: str,
    predictions: Annotated[str | None, Argument()] = None,
    out: Annotated[Path | None, Option(help="The spec to write. By default, the data's name with .yaml.")] = None,
    target: Annotated[str | None, Option(help="The outcome's column, in place of a guess.")] = None,
    read: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="A key of dataset.read, as in encoding=cp1252.")
    ] = None,
) -> int:
    """Drafts a spec from the data."""
    from audit.cli.drafting.draft import draft
    from audit.utils.files import writing_to

    read_keys = {}
    for assignment in read or []:
        key, _, value = assignment.partition("=")
        read_keys[key] = value
    with writing_to(out or Path()):
        path, spec = draft(data, predictions, out, target, read_keys)
    guesses = [
        f"{key} = {value}"
        for section in spec.values()
        for key, value in section.items()
        if key not in ("source", "read")
    ]
    say(f"Wrote {path}, guessing: {'; '.join(guesses)}.")
    say("If the target is wrong, delete the file and run init again with --target.")
    say(f"Check the guesses, sort the features by timing, then: audit run {path}")
    return PASSED
