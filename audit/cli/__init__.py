"""The `audit` command: arguments in, exit status out.

Each command is a function in the module of its name. Its docstring is its help, and it returns the exit status. It
imports what it needs only once it is called, so that `audit --help` and a mistake in a spec load no heavy library.
"""

import gc
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import audit
from audit.cli import compare, demo, init, render, rules, run, schema, verify
from audit.cli.status import as_command

app = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
for command in (
    run.run,
    demo.demo,
    init.init,
    render.render,
    verify.verify,
    compare.compare,
    rules.rules,
    schema.schema,
):
    app.command()(as_command(command))


def _version(asked: bool) -> None:
    if asked:
        typer.echo(f"prediction-audit {audit.__version__}")
        raise typer.Exit


@app.callback()
def _common_options(
    version: Annotated[bool, Option("--version", callback=_version, is_eager=True, help="Shows the version.")] = False,
) -> None:
    """Audits a model's predictions.

    Exit status: 0 passed the gate, 1 findings, 2 bad input or usage, 3 anything else.
    """


def _ignore_working_folder() -> None:
    """Keep files in the working folder from standing in for libraries, here and in the processes that this starts."""
    os.environ.setdefault("PYTHONSAFEPATH", "1")
    with suppress(OSError):  # the working folder may be gone
        here = Path.cwd()
        added_by_python = not sys.flags.safe_path and sys.path[0] == str(here)  # as `python -m audit` does
        if added_by_python and Path(audit.__file__).parents[1] != here:
            del sys.path[0]


def main() -> None:
    """Run the `audit` command."""
    _ignore_working_folder()
    # The matrices are small, and idle BLAS threads would take a core from the renderer.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Else pydantic searches all installed packages for its plugins, which could also send a spec elsewhere.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    if sys.argv[1:2] == ["run"]:
        gc.disable()  # until the imports are done, since they make no garbage
    try:
        app(prog_name="audit")
    finally:
        gc.freeze()  # so that leaving does not walk every object
