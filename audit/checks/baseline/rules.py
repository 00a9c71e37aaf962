"""The model against trivial rules, simple models and challengers."""

from collections.abc import Iterator
from math import inf
from typing import Any

from audit.checks.baseline.result import Comparison
from audit.core.estimate import Difference
from audit.core.finding import Finding
from audit.core.metrics import METRICS
from audit.core.phrases import gap, shown, with_interval
from audit.core.rule import RuleContext, rule
from audit.core.status import BINARY, Status
from audit.stats import ALPHA, CRITICAL_Z
from audit.stats.intervals import Z
from audit.utils.wording import count, listing, quoted, sentence


def _gains(name: str, difference: Difference) -> tuple[float, float, float]:
    """The model's lead with its interval, where more is better."""
    sign = METRICS[name].better
    if difference.low is None or difference.high is None:
        return sign * (difference.value or 0), -inf, inf
    low, high = sorted([sign * difference.low, sign * difference.high])
    return sign * (difference.value or 0), low, high


def _better_decisions(context: RuleContext, name: str, min_auc: float) -> str | None:
    """Where the scores are sound and only the decisions made from them fall short, what to do about it."""
    result, cheapest = context.result, context.result.operating.cheapest
    if name == "cost" and cheapest:
        pays = (cheapest.over_trivial.low or 0) > 0
        return f"{context.how_to_run(cheapest.threshold)}, where the model does pay." if pays else None
    ranks = result.metrics.get("roc_auc") or result.metrics.get("roc_auc_macro")
    if not METRICS[name].by_threshold or not ranks or (ranks.low or 0) < min_auc:
        return None
    if result.task == "binary":
        return "The scores rank well, so choose a threshold for this metric, or judge the model by another."
    return "Choose the class of least expected cost, and give that as model.predicted." if name == "cost" else None


def _judged_lead(
    context: RuleContext, name: str, difference: Difference, level: float, worth: float, *, enough: bool
) -> tuple[Status, str, str | None]:
    """The status, the sentence that gives its reason, and a remedy where the rule's own does not fit."""
    lead, low, high = _gains(name, difference)
    by, entities = gap(name, difference, METRICS[name].better), context.result.data.entities
    if lead <= 1e-12 * max(abs(level), 1e-300):
        return "fail", "The model is no better.", None
    if high < worth and difference.reliable:
        return "fail", f"Its lead of {by} is too small to be worth having.", None
    if low > 0 and difference.reliable and enough:
        return "pass", f"It leads by {by}.", None
    if entities and not difference.reliable and difference.error:
        reason = f"It leads by {by}, but {count(entities, 'entity')} are too few to trust that interval."
        return "warn", reason, "Evaluate on more entities before relying on the model."
    reason = f"There are too few cases to tell whether its lead of {by} is real."
    return "warn", reason, "Evaluate on more cases before relying on the model."


@rule(
    "baseline.trivial",
    "Better than no model",
    why="A model that does no better than a rule which ignores its inputs adds cost and risk, and nothing else.",
    remedy=(
        "Do not rely on this model. Check that the right score column is named, then its threshold, then its features."
    ),
)
def trivial(
    context: RuleContext, *, min_auc: float = 0.55, min_gain: float = 0.02, min_cases: float = 10
) -> Iterator[Finding]:
    """Compares the model with the best trivial rule on the yardstick. Fails when it is no better, or when the interval
    rules out a gain worth having: a ROC-AUC of `min_auc`, or else `min_gain` of the rule's value or of its distance
    from perfect, whichever is less. Warns when the interval holds zero or cannot be trusted, or under `min_cases`
    cases."""
    result = context.result
    name = str(result.yardstick)
    metric, own, best = METRICS[name], result.metrics[name], result.best_trivial(name)
    rows = result.data.class_rows
    cases = sum(rows) - max(rows) if rows else result.rows.evaluated
    if own.value is None or best is None or not cases:
        why = "the evaluated rows hold only one class" if not cases else f"its {metric.label} is {shown(name, own)}"
        yield context.finding(
            "warn", f"The model cannot be judged: {why}.", remedy="Evaluate on rows whose outcomes differ.", metric=name
        )
        return
    level, difference = best.metrics[name].value or 0, best.differences[name]
    cheapest = result.operating.cheapest
    fitted = bool(cheapest and name == "cost" and result.threshold and result.threshold.fitted)
    if cheapest and fitted:  # its own cost flatters a threshold that was picked on these rows
        own, difference = cheapest.cost, -cheapest.over_trivial
    perfect = metric.bounds[1] if metric.better > 0 else metric.bounds[0]
    worth = min_auc - 0.5 if name.startswith("roc_auc") else min_gain * min(abs(perfect - level), abs(level))
    status, ending, remedy = _judged_lead(context, name, difference, level, worth, enough=cases >= min_cases)
    if status == "fail" and not fitted and (remedy := _better_decisions(context, name, min_auc)):
        status = "fail" if context.owner_decided else "warn"
    elif status != "pass" and context.spec.models[0].source is not None and not context.spec.dataset.id:
        remedy = (
            "The predictions were joined by position. Check that they are in the dataset's order, or set dataset.id."
        )
    message = (
        f"On {metric.label} the model scores {shown(name, own)}, and the best trivial rule, {best.name}, "
        f"{metric.show(level)}. {ending}"
    )
    yield context.finding(
        status,
        message,
        remedy=remedy,
        metric=name,
        model=own.value,
        trivial=level,
        rule=best.name,
        difference=difference.model_dump(),
    )


@rule(
    "baseline.reversed",
    "Scores rank the right way",
    why="Scores that rank backwards are usually the other class's probability. The audit never flips them for you.",
    remedy=(
        "Check that model.score is the positive class's column. If a low score means positive, set model.direction: "
        "lower."
    ),
    tasks=BINARY,
)
def reversed_scores(context: RuleContext, *, max_auc: float = 0.45) -> Iterator[Finding]:
    """Warns when ROC-AUC, or balanced accuracy for hard decisions, is below `max_auc` and below 0.5 beyond chance."""
    name = "roc_auc" if context.result.model and context.result.model.scored else "balanced_accuracy"
    own, label = context.result.metrics[name], METRICS[name].label
    if own.value is None:
        yield context.unchecked(f"{sentence(label)} is {shown(name, own)}.")
        return
    evidence: dict[str, Any] = {name: own.value}
    if own.value < max_auc and own.high is not None and own.value + (own.high - own.value) * CRITICAL_Z / Z < 0.5:
        chance = METRICS[name].show(0.5)
        message = f"The predictions run backwards: {label} is {with_interval(name, own)}, where chance gives {chance}."
        yield context.finding("warn", message, **evidence)
    else:
        yield context.finding("pass", f"The predictions do not run backwards ({label} {shown(name, own)}).", **evidence)


def _beats(rival: Comparison, name: str, tests: int, limit: float) -> bool:
    difference = rival.differences.get(name)
    if difference is None or difference.value is None or not METRICS[name].better:
        return False
    lead = -_gains(name, difference)[0]
    return (
        difference.p * tests < ALPHA
        and lead > 0
        and METRICS[name].is_material(lead, rival.metrics[name].value or 0, limit)
    )


@rule(
    "baseline.simple",
    "Better than a simple model",
    why=(
        "Where one feature, a plain scorecard or last time's outcome does better, the model is not earning its "
        "complexity."
    ),
    remedy="Find out what the simple model knows that this one does not, or use the simple one.",
)
def simple(context: RuleContext, *, min_lead: float = 0.03) -> Iterator[Finding]:
    """Warns when the best single feature, a scorecard on the legitimate features or the entity's last outcome beats the
    model by `min_lead` and beyond chance."""
    rivals = [each for each in context.result.baselines if each.kind == "simple"]
    scores = [
        (each, name, each.metrics[name])
        for each in rivals
        for name in each.metrics
        if each.metrics[name].value is not None
    ]
    if not scores:
        yield context.unchecked(
            "Add feature columns, or dataset.entity and dataset.time, and enough rows to fit simple models on."
        )
        return
    best, name, estimate = max(scores, key=lambda score: METRICS[score[1]].better * (score[2].value or 0))
    own = context.result.metrics[name]
    message = f"On {METRICS[name].label} the model scores {shown(name, own)}, and {best.name} {shown(name, estimate)}."
    lead, low, _ = _gains(name, best.differences[name])
    if _beats(best, name, len(scores), min_lead):
        yield context.finding("warn", message, metric=name, lead=lead)
    elif low > 0:
        yield context.finding("pass", message, metric=name, lead=lead)
    else:
        yield context.finding("note", f"{message} The model is not clearly better.", metric=name, lead=lead)


@rule(
    "baseline.challenger",
    "At least as good as its challengers",
    why="Which model is best can depend on the scoreboard, and a gap can be chance.",
    remedy="Choose by the metric that reflects the decision, and record why.",
)
def challenger(context: RuleContext, *, min_lead: float = 0.01) -> Iterator[Finding]:
    """Warns when a challenger beats the model on the yardstick by `min_lead` and beyond chance. Notes when the winner
    changes with the metric."""
    rivals = context.result.challengers
    if not rivals:
        yield context.unchecked("List other models under challengers to compare them on the same rows.")
    for rival in rivals:
        yield _against(context, rival, min_lead)


def _against(context: RuleContext, rival: Comparison, min_lead: float) -> Finding:
    result = context.result
    usable = {name: each for name, each in rival.differences.items() if each.value is not None and METRICS[name].better}
    name = next((each for each in (result.yardstick, "roc_auc", "balanced_accuracy", *usable) if each in usable), None)
    if name is None:
        message = f"{quoted(rival.name)} and the model share no metric. Give both a threshold."
        return context.finding("unchecked", message, subject=rival.name)
    leads = {
        METRICS[key].label: _gains(key, each)[0]
        for key, each in usable.items()
        if each.p < 0.05 and not METRICS[key].rescaled
    }
    wins, losses = ([label for label, lead in leads.items() if sign * lead > 0] for sign in (1, -1))
    by_default = result.threshold_is_assumed or (rival.threshold is not None and rival.threshold.source == "default")
    side = 1 if _gains(name, usable[name])[0] >= 0 else -1
    assumed = by_default and METRICS[name].by_threshold
    message = (
        f"On {METRICS[name].label} the model scores {shown(name, result.metrics[name])} and {quoted(rival.name)} "
        f"{shown(name, rival.metrics[name])}: the model {'leads' if side > 0 else 'trails'} by "
        f"{gap(name, usable[name], side * METRICS[name].better)}."
    )
    if wins and losses:
        split = f"the model wins on {listing(wins, 3)}, and loses on {listing(losses, 3)}"
        message += f" The winner changes with the metric: {split}."
    if rival.unfair:
        message += f" The challenger may be flattered: {listing(rival.unfair)}."
    if assumed:
        message += " That rests on an assumed threshold of 0.5."
    beaten = not rival.unfair and not assumed and _beats(rival, name, len(result.challengers), min_lead)
    status: Status = "warn" if beaten else "note" if losses else "pass"
    return context.finding(status, message, subject=rival.name, metric=name, difference=usable[name].model_dump())
