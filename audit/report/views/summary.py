"""Page one: what was audited, the verdict, and the findings that decide it."""

from dataclasses import dataclass

from audit.core.metric import Metric
from audit.core.metrics import DEVIANCES, RATIO
from audit.report.outline import MAIN_CHECKS, Group, Outline
from audit.report.views.contents import Link
from audit.report.views.spec import stored_spec
from audit.report.views.tables import interval_text, value_text
from audit.result.record import Result
from audit.utils.wording import count, listing, quoted, sentence, shortened

_MOST_FINDINGS = 4  # that fit on the page in full


@dataclass(frozen=True)
class Tile:
    """A headline metric."""

    label: str
    value: str
    interval: str
    comparison: str
    is_overstated: bool


@dataclass(frozen=True)
class Glance:
    """A check in one line."""

    link: Link
    status: str
    message: str


@dataclass(frozen=True)
class Waived:
    group: Group
    subjects: str
    in_full: bool  # whether there is room for its message


@dataclass(frozen=True)
class SummaryView:
    logo: str | None
    model: str
    purpose: str | None
    predicts: str
    data: str
    tiles: list[Tile]
    checks: list[Glance]
    problems: list[Group]
    more_problems: int  # rules with findings for which there is no room
    more_problems_in: list[Link]
    waived: list[Waived]
    notes: list[Group]
    changed_limits: list[str]  # the ids of the rules whose limits the spec changes


def summary_view(result: Result, outline: Outline) -> SummaryView:
    """Choose what fits on page one."""
    problems, waived, titles = outline.problems, outline.having("waived"), outline.titles
    room = _MOST_FINDINGS - 1 if waived else _MOST_FINDINGS
    spare = _MOST_FINDINGS - len(problems) - len(waived)
    further_checks = dict.fromkeys(group.check for group in problems[room:])
    logo = result.style.logo
    return SummaryView(
        logo=logo if logo and logo.startswith("data:image/") else None,
        model=_model(result),
        purpose=stored_spec(result).get("about", {}).get("purpose"),
        predicts=_predicts(result),
        data=_data(result),
        tiles=_tiles(result),
        checks=[Glance(Link(check, titles[check]), *outline.glance(check)) for check in MAIN_CHECKS],
        problems=problems[:room],
        more_problems=len(problems[room:]),
        more_problems_in=[Link(check, titles[check]) for check in further_checks],
        waived=[Waived(group, _subjects(group), in_full=spare >= 0) for group in waived],
        notes=outline.side_notes[: max(spare - 1, 0)],  # their heading takes one place
        changed_limits=[rule.id for rule in result.rules if rule.defaults],
    )


def _model(result: Result) -> str:
    spec, text = stored_spec(result), "None"
    if "model" in spec:
        text = shortened(spec["model"].get("name", "Unnamed"), 120)
        if version := spec["model"].get("version"):
            text += f", version {shortened(version, 60)}"
    if owner := spec.get("about", {}).get("owner"):
        text += f"; owned by {shortened(owner, 120)}"
    return text


def _predicts(result: Result) -> str:
    spec = stored_spec(result)
    target = shortened(spec["dataset"]["target"], 60)
    if result.task_type.has_positive_class:
        _, positive = result.data.classes
        text = f"Whether {target} is {quoted(shortened(positive, 60))}"
    elif result.data.classes:
        text = f"{target}, one of {len(result.data.classes)} classes"
    else:
        text = f"{target}, a quantity"
    if moment := spec.get("timing", {}).get("decision"):
        text += f", {shortened(moment, 120)}"
    return text


def _data(result: Result) -> str:
    spec, data = stored_spec(result), result.data
    files = dict.fromkeys(source.name for source in result.provenance.inputs if source.role == "dataset")
    sources = listing((shortened(name, 60) for name in files), 2)
    dated = ", dated {} to {}".format(*data.period) if data.period else ""
    text = f"{count(result.rows.evaluated)} of {count(result.rows.read, 'row')} from {sources}{dated}."
    if data.repeats:
        text += f" They are {count(result.cases, 'case')}, each counted once."
    if result.model:
        text += f" Held out {data.held_out}." if data.held_out else " Not known to be held out."
        if spec["model"].get("source") and not spec["dataset"].get("id"):
            text += " Predictions were joined by position."
    return text


def _tiles(result: Result) -> list[Tile]:
    if not result.yardstick:
        return []
    names = list(dict.fromkeys([result.yardstick, *result.task_type.headline_metrics]))
    if result.yardstick.startswith(DEVIANCES):  # squared and absolute errors say little of such a target
        names = [result.yardstick, *(name for name in (RATIO, "lorenz_gini", "lift") if name in result.metrics)]
    elif result.forecast and result.forecast.step:
        of_forecast = [name for name in ("wape", "mase") if result.metrics[name].value is not None]
        names = list(dict.fromkeys([result.yardstick, *of_forecast, "bias", "mae"]))[:4]
    return [_tile(result, result.metric(name)) for name in names]


def _tile(result: Result, metric: Metric) -> Tile:
    estimate, comparison = result.metrics[metric.name], ""
    if metric.name == "recall":  # flagging everyone scores 100%, so the counts say more
        if result.confusion:
            _, positives = result.data.class_rows
            comparison = f"{count(result.confusion.tp)} of {count(positives)} found"
    elif metric.better and (trivial := result.best_trivial(metric.name)):
        comparison = f"with no model: {value_text(metric, trivial.metrics[metric.name])}"
    value = "undefined" if estimate.value is None else metric.show(estimate.value)
    return Tile(sentence(metric.label), value, interval_text(metric.show, estimate), comparison, result.is_overstated)


def _subjects(group: Group) -> str:
    return listing((shortened(finding.subject, 40) for finding in group.findings if finding.subject), 3)
