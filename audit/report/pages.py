"""HTML from the Jinja templates, which run in the sandbox."""

import re
import traceback
from collections.abc import Mapping, Sized
from functools import partial
from pathlib import Path
from types import CodeType

from jinja2 import BaseLoader, ChoiceLoader, FileSystemLoader, PackageLoader, PrefixLoader, StrictUndefined
from jinja2.bccache import Bucket, BytecodeCache
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup
from pydantic import BaseModel

from audit.checks.leakage.charts import MOST_PICTURES
from audit.checks.metric.charts import NUMBERED_CLASSES
from audit.core.estimate import Estimate
from audit.core.metric import Metric
from audit.errors import InputError
from audit.report.figures import figures_of
from audit.report.frameworks import FRAMEWORKS, SECTIONS
from audit.report.outline import MAIN_CHECKS, Outline
from audit.report.views.report import report_view
from audit.report.views.slices import slice_tables
from audit.report.views.tables import Formatter, or_dash
from audit.result.record import Result
from audit.result.rows import LEFT_OUT
from audit.stats import ALPHA
from audit.utils import wording

_SAFE_METHODS = ("best_trivial", "show", "show_estimate", "show_with_interval", "show_difference", "show_gaps")


class _Sandbox(ImmutableSandboxedEnvironment):
    def is_safe_attribute(self, obj: object, attr: str, value: object) -> bool:
        """Allow fields, which are data, but few methods.

        A result's methods can read, write and unpickle files. A metric's can return an array, which can write one.
        """
        if isinstance(obj, BaseModel | Metric) and callable(value):
            return attr in _SAFE_METHODS
        return (
            not isinstance(obj, type) and not attr.startswith("model_") and super().is_safe_attribute(obj, attr, value)
        )


class _CompiledTemplates(BytecodeCache):
    """Keeps each template's code in memory, so that every report can have an environment of its own."""

    def __init__(self) -> None:
        self._code: dict[tuple[str, str], CodeType | None] = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.code = self._code.get((bucket.key, bucket.checksum))

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._code[bucket.key, bucket.checksum] = bucket.code


_COMPILED = _CompiledTemplates()


def environment(house: Path | None = None) -> ImmutableSandboxedEnvironment:
    """Make a sandbox in which a house template replaces the built-in one of its name, which becomes `default/NAME`."""
    built_in = PackageLoader("audit.templates", ".")
    loaders: list[BaseLoader] = [FileSystemLoader(house)] if house else []
    jinja = _Sandbox(
        loader=ChoiceLoader([*loaders, built_in, PrefixLoader({"default": built_in})]),
        bytecode_cache=_COMPILED,
        auto_reload=False,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    formats: list[Formatter] = [wording.percent, wording.number, wording.exact]
    jinja.filters.update({show.__name__: partial(or_dash, show) for show in formats})
    jinja.filters.update(
        counted=wording.count,
        quoted=wording.quoted,
        listing=wording.listing,
        shortened=wording.shortened,
        sentence=wording.sentence,
    )
    jinja.tests.update(long_worded=_is_long_worded, long_worded_among=_is_long_worded_among)
    return jinja


def compile_templates() -> None:
    """Compile the built-in templates ahead of their use."""
    jinja = environment()
    for name in jinja.list_templates(extensions=("j2", "css", "js")):
        if not name.startswith("default/"):
            jinja.get_template(name)


def report_html(result: Result, house: Path | None) -> str:
    """Render report.html. An error in a house template is reported with its file and line."""
    outline, figures = Outline(result), figures_of(result)
    context = {"result": result, "outline": outline, "figures": figures, "view": report_view(result, outline)}
    jinja = environment(house)
    jinja.globals.update(_globals(result.metric_definitions))
    try:
        return wording.printable(jinja.get_template("report.html.j2").render(context))
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        in_house = [frame for frame in frames if house and frame.filename.startswith(str(house))]
        if not in_house:
            raise
        file, line = Path(in_house[-1].filename).name, in_house[-1].lineno
        raise InputError(f"report.templates: {file}, line {line}: {error}") from None


def _globals(metrics: Mapping[str, Metric]) -> dict[str, object]:
    """Name what an imported macro can see, as it does not see the context."""

    def gap(name: str, difference: Estimate, sign: int = 1) -> str:
        return metrics[name].show_difference(difference, sign)

    return {
        "METRICS": metrics,
        # The rest are for house templates that lay out a section themselves.
        "slice_tables": slice_tables,
        "gap": gap,
        "ALPHA": ALPHA,
        "FRAMEWORKS": FRAMEWORKS,
        "LEFT_OUT": LEFT_OUT,
        "MAIN_CHECKS": MAIN_CHECKS,
        "MOST_PICTURES": MOST_PICTURES,
        "NUMBERED_CLASSES": NUMBERED_CLASSES,
        "SECTIONS": SECTIONS,
    }


def _is_long_worded(text: str, letters: int = 15) -> bool:
    """Tell whether text has a word so long that a table must be allowed to break it."""
    words = re.sub(r"<[^>]*>", " ", text) if isinstance(text, Markup) else text
    return bool(re.search(rf"\S{{{letters}}}", words))


def _is_long_worded_among(head: str, heads: Sized) -> bool:
    """Tell the same of a column's head, which has less room where there are many."""
    return _is_long_worded(head, 15 if len(heads) <= 6 else 10)
