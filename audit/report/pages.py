"""HTML from the Jinja templates, which run in the sandbox."""

import re
import traceback
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import BaseLoader, ChoiceLoader, FileSystemLoader, PackageLoader, PrefixLoader, StrictUndefined
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup
from pydantic import BaseModel

from audit.checks.leakage.charts import MOST_PICTURES
from audit.checks.metric.charts import NUMBERED_CLASSES
from audit.core.chart import DrawAll, Matrix
from audit.core.metrics import METRICS
from audit.core.phrases import gap
from audit.errors import InputError
from audit.report import frameworks
from audit.report.figures import charts_of
from audit.report.outline import MAIN_CHECKS, Outline
from audit.result.record import Result
from audit.result.rows import LEFT_OUT
from audit.stats import ALPHA
from audit.utils import wording


def _or_dash(show: Callable[[Any], str]) -> Callable[[Any], str]:
    return lambda value: "–" if value is None else show(value)


def _is_long_worded(html: str, letters: int = 15) -> bool:
    return bool(re.search(rf"\S{{{letters}}}", re.sub(r"<[^>]*>", " ", html) if isinstance(html, Markup) else html))


class _Sandbox(ImmutableSandboxedEnvironment):
    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        """A result's fields are data, but its methods can read, write and unpickle files."""
        if isinstance(obj, BaseModel) and callable(value):
            return attr == "best_trivial"
        return (
            not isinstance(obj, type) and not attr.startswith("model_") and super().is_safe_attribute(obj, attr, value)
        )


@cache
def environment(house: Path | None) -> ImmutableSandboxedEnvironment:
    """A house template replaces the built-in one of its name, which stays within reach as `default/NAME`."""
    built_in = PackageLoader("audit.templates", ".")
    loaders: list[BaseLoader] = [
        *([FileSystemLoader(house)] if house else []),
        built_in,
        PrefixLoader({"default": built_in}),
    ]
    jinja = _Sandbox(
        loader=ChoiceLoader(loaders), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    jinja.filters |= {show.__name__: _or_dash(show) for show in (wording.percent, wording.number, wording.exact)}
    jinja.filters |= {
        each.__name__: each for each in (wording.quoted, wording.listing, wording.shortened, wording.sentence)
    }
    jinja.filters["counted"], jinja.tests["long_worded"] = wording.count, _is_long_worded
    jinja.globals |= {"METRICS": METRICS, "LEFT_OUT": LEFT_OUT, "MAIN_CHECKS": MAIN_CHECKS, "gap": gap}
    jinja.globals |= {"FRAMEWORKS": frameworks.FRAMEWORKS, "SECTIONS": frameworks.SECTIONS}
    jinja.globals |= {"MOST_PICTURES": MOST_PICTURES, "NUMBERED_CLASSES": NUMBERED_CLASSES, "ALPHA": ALPHA}
    return jinja


def compile_templates() -> None:
    for name in environment(None).list_templates(extensions=("j2", "css", "js")):
        if not name.startswith("default/"):
            environment(None).get_template(name)


def report_html(result: Result, house: Path | None, draw_all: DrawAll) -> str:
    charts = charts_of(result)
    drawn = draw_all(charts)
    figures: dict[str, list[tuple[str, Markup, bool]]] = {}
    for name, chart in charts.items():
        figures.setdefault(name.split(":")[0], []).append((chart.title, Markup(drawn[name]), isinstance(chart, Matrix)))
    context = {"result": result, "outline": Outline(result), "figures": figures}
    try:
        return wording.printable(environment(house).get_template("report.html.j2").render(context))
    except Exception as error:
        frames = [
            frame
            for frame in traceback.extract_tb(error.__traceback__)
            if house and frame.filename.startswith(str(house))
        ]
        if not frames:
            raise
        raise InputError(
            f"report.templates: {Path(frames[-1].filename).name}, line {frames[-1].lineno}: {error}"
        ) from None
