"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

DEFAULT_FORMATS = "html,pdf,json"

Formats = Annotated[str, Option("--format", help="Any of html, pdf, json, md, junit and rows, with commas.")]
Settings = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Overrides a key of the spec.")]
Cluster = Annotated[str | None, Option(metavar="local|ADDRESS", help="Runs on Dask, for data larger than memory.")]
Templates = Annotated[Path | None, Option(help="A folder of house templates.")]
Plugins = Annotated[
    list[str] | None,
    Option("--plugin", metavar="MODULE", help="Adds the rules and metrics of a module, or of a .py file."),
]
