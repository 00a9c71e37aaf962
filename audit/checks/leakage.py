"""Features that come from after the decision: declared, proven or suspected."""

from collections.abc import Iterator

from audit.checks.rules import Case, Said, rule, say, shown, unchecked
from audit.result.base import Estimate, Status
from audit.result.leakage import FeatureRecord, Proof
from audit.result.performance import Slice
from audit.stats.metrics import METRICS
from audit.wording import count, duration, listing, percent, quoted

_ASSUMED = " The spec gives neither model.features nor model.excludes, so the model is assumed to use it."


def _assumption(case: Case) -> str:
    model = case.spec.model
    return _ASSUMED if model and model.features is None and model.excludes is None else ""


def side_by_side(case: Case, slices: list[Slice], offending: str, others: str) -> str:
    """A sentence on the model's performance on two sets of rows, the offending ones last."""
    names = [case.result.yardstick or "", "roc_auc", "balanced_accuracy", "accuracy", "mae"]
    for name in names if len(slices) == 2 else ():
        if all(name in each.metrics and each.metrics[name].value is not None for each in slices):
            rest, these = (shown(name, each.metrics[name]) for each in slices)
            return f" The model’s {METRICS[name].label} is {these} on {offending} and {rest} on {others}."
    return ""


def _share(case: Case, rows: int) -> str:
    return f"{count(rows, 'evaluated row')} ({percent(rows / case.result.rows.evaluated)})"


def _worth(case: Case, feature: FeatureRecord) -> str:
    worth = case.result.leakage.worth
    if not worth or worth.features != [feature.name] or worth.drop.value is None:
        return ""
    figures = [shown(worth.metric, each) for each in (worth.with_leaks, worth.without)]
    return f" A plain scorecard’s {METRICS[worth.metric].label} is {figures[0]} with it and {figures[1]} without."


@rule(
    "leakage.known-after",
    "No feature is known only afterwards",
    why="The model will not have such a feature when it is used, so its measured performance cannot be reached.",
    remedy="Retrain without the feature and list it under model.excludes. Until then, disregard these figures.",
    needs_model=False,
)
def known_after(case: Case) -> Iterator[Said]:
    """Fails for each feature under timing.known_after that the model uses."""
    features, decision = case.result.features, case.spec.timing.decision
    moment = f"after the decision ({decision})" if decision else "after the decision"
    late = [each for each in features if each.known == "after"]
    for each in late:
        if not case.spec.model:
            yield say(
                "note",
                f"{quoted(each.name)} is known only {moment}.{_worth(case, each)}",
                each.name,
                "Leave it out of any model.",
            )
        elif each.used:
            message = (
                f"The model uses {quoted(each.name)}, which is known only "
                f"{moment}.{_worth(case, each)}{_assumption(case)}"
            )
            yield say("fail", message, each.name, rows=case.result.rows.evaluated, strength=each.strength)
        else:
            yield say("pass", f"{quoted(each.name)} is known only {moment}, and the model does not use it.", each.name)
    declared = any(each.basis != "unknown" for each in features) or _vouched(case)
    if not late:
        yield (
            say("pass", "No feature is declared to be known only after the decision.")
            if declared
            else unchecked("Sort the features into timing.known_before and timing.known_after.")
        )


def _vouched(case: Case) -> bool:
    return "*" in case.spec.timing.known_before


@rule(
    "leakage.undeclared",
    "Every feature's timing is declared",
    why=(
        "Only timing can show that a feature is legitimate. A check of the data alone can raise suspicion, never "
        "clear it."
    ),
    remedy="Ask when each becomes known, and list it under timing.known_before or timing.known_after.",
    needs_model=False,
)
def undeclared(case: Case) -> Iterator[Said]:
    """Warns while any used feature has no declared timing, or when no features are given and nobody vouches for
    them."""
    result = case.result
    used = [each for each in result.features if each.used]
    unknown = sorted((each for each in used if each.basis == "unknown"), key=lambda each: -(each.strength or 0))
    if unknown:
        named = [
            quoted(each.name) + (f" ({result.leakage.strength_name} {each.strength:.2f})" if each.strength else "")
            for each in unknown
        ]
        message = (
            f"Nobody has said when {count(len(unknown))} of the {count(len(used), 'feature')} become known. "
            f"Strongest first: {listing(named)}."
        )
        yield say("warn", message, features=[{"name": each.name, "strength": each.strength} for each in unknown])
    elif used:
        yield say("pass", f"The timing of every feature is declared ({count(len(used))} in use).")
    elif _vouched(case):
        yield say(
            "pass",
            "The model’s features are not in the data, and the owner vouches that all are known before the decision.",
        )
    else:
        remedy = 'Add the features to the dataset, or vouch for them with timing.known_before: ["*"].'
        yield say(
            "warn", "No features are given and nobody vouches for them, so leakage cannot be ruled out.", remedy=remedy
        )


def _proven(case: Case, feature: FeatureRecord, proof: Proof, late: str, unknown: str) -> Said:
    name = quoted(feature.name)
    doubts = {
        (
            f"On {_share(case, proof.undecided)} it became known on the day of the decision, and dates alone cannot "
            "tell which came first."
        ): proof.undecided,
        f"On {_share(case, proof.unknown)} {unknown}.": proof.unknown,
        f"It is late on {count(proof.training_rows, 'training row')}.": proof.training_rows,
    }
    doubt = " ".join(text for text, rows in doubts.items() if rows)
    status: Status = "fail" if proof.rows else "warn" if doubt else "pass"
    remedy = (
        "Record times as well as dates, and one for every value."
        if status == "warn" and not proof.training_rows
        else None
    )
    if proof.rows:
        message = (
            f"{name} {late} on {_share(case, proof.rows)}: typically {duration(proof.typical_seconds or 0)} after the "
            f"decision, and up to {duration(proof.longest_seconds or 0)}."
            + f" Of those, {count(proof.backfilled)} were backfilled." * bool(proof.backfilled)
            + side_by_side(case, proof.slices, "those rows", "the rest")
            + _assumption(case)
        )
    else:
        message = (
            f"{name} is not shown to be in time. {doubt}"
            if doubt
            else f"{name} was known in time on every evaluated row."
        )
    if not feature.used and status != "pass":
        status, message, remedy = "note", f"{message} The model does not use it.", "Keep it out of the model."
    return say(status, message, feature.name, remedy, **proof.model_dump(exclude={"slices"}))


@rule(
    "leakage.timestamp",
    "Timestamps precede the decision",
    why="A value stamped after the decision was not there to be used.",
    remedy="Rebuild the feature as of each decision, and retrain. --format rows lists the rows.",
    needs_model=False,
)
def timestamp(case: Case) -> Iterator[Said]:
    """Fails when a timing.known_at time is later than dataset.time on any evaluated row. Equal instants are in time.
    Warns on the same day where either is only a date, on a value with no timestamp, and on late training rows."""
    if not case.spec.timing.known_at:
        yield unchecked("Give timing.known_at, with the column that says when each feature became known.")
    for each in case.result.features:
        if each.timestamps:
            yield _proven(case, each, each.timestamps, "became known too late", "it has a value and no time")


@rule(
    "leakage.history",
    "Values are those of the time",
    why="A table that is joined today gives today's values, which the outcome may already have changed.",
    remedy="Join the feature as of each decision, using only what was recorded by then, and retrain.",
    needs_model=False,
)
def history(case: Case) -> Iterator[Said]:
    """Looks each row up in timing.history as of its decision. Fails when it holds a later value, or one recorded
    afterwards. Warns when the same day is undecidable, or the history never holds the value."""
    if not case.spec.timing.history:
        yield unchecked("Give timing.history, a table of each feature’s values over time.")
    for each in case.result.features:
        if each.history:
            yield _proven(
                case,
                each,
                each.history,
                "holds a value from the future",
                "its value is nowhere in the entity’s history",
            )


@rule(
    "leakage.outcome-first",
    "The outcome follows the prediction",
    why="A prediction made after the outcome is known predicts nothing, and the features may already show it.",
    remedy="Remove those rows, or date each prediction before its outcome, and retrain.",
    needs_model=False,
)
def outcome_first(case: Case) -> Iterator[Said]:
    """Fails when timing.outcome_at is earlier than dataset.time on any evaluated row. Warns on the same day where
    either is only a date."""
    proof = case.result.leakage.outcome_first
    if proof is None:
        yield unchecked("Give timing.outcome_at, the column that says when each outcome became known.")
        return
    evidence = proof.model_dump(exclude={"slices"})
    if proof.rows:
        message = (
            f"On {_share(case, proof.rows)} the outcome was known before the prediction, typically by "
            f"{duration(proof.typical_seconds or 0)}."
        )
        yield say("fail", message + side_by_side(case, proof.slices, "those rows", "the rest"), **evidence)
    elif proof.undecided or proof.unknown:
        message = (
            f"On {_share(case, proof.undecided + proof.unknown)} the dates cannot tell whether the outcome or the "
            "prediction came first."
        )
        yield say("warn", message, None, "Record times as well as dates.", **evidence)
    elif proof.training_rows:
        yield say(
            "warn",
            f"On {count(proof.training_rows, 'training row')} the outcome was known before the prediction.",
            **evidence,
        )
    else:
        yield say("pass", "No outcome was known before its prediction.", **evidence)


@rule(
    "leakage.suspect",
    "No feature looks like a leak",
    why="Leaks leave shapes in the data. A shape is a reason to ask, not proof: only timing proves.",
    remedy="Ask the owner when it is recorded, and whether the outcome can change it. Then declare its timing by name.",
    needs_model=False,
)
def suspect(case: Case) -> Iterator[Said]:
    """Screens every feature, out of sample, for the shapes of a leak. A suspect is only a note when the model does not
    use it, or when its timing is declared by name or proven and it does not all but decide the label."""
    features = case.result.features
    # What is declared or shown to be late has its own finding.
    suspects = [each for each in features if each.suspicion and not each.is_late]
    for each in sorted(suspects, key=lambda each: -(each.strength or 0)):
        assert each.suspicion
        name = quoted(each.name)
        message = f"{name} may come from after the decision: {each.suspicion.description}."
        evidence = {"shape": each.suspicion.shape, "strength": each.strength}
        if not each.used:
            yield say(
                "note", f"{message} The model does not use it.", each.name, "Keep it out of the model.", **evidence
            )
        elif each.basis not in ("glob", "unknown") and not each.suspicion.decisive:
            yield say(
                "note",
                f"{message} Its timing is declared to be before.",
                each.name,
                "Confirm that with the owner.",
                **evidence,
            )
        else:
            remedy = (
                None
                if each.basis in ("glob", "unknown")
                else "Its declared timing is hard to believe. Check how it is recorded; if it is sound, waive this."
            )
            yield say("warn", message + _worth(case, each) + _assumption(case), each.name, remedy, **evidence)
    if not features:
        yield unchecked("Add the feature columns to the dataset to have them screened.")
    elif not suspects:
        yield say(
            "pass",
            f"No {'other ' * any(each.is_late for each in features)}feature has the shape of a leak. That does not "
            "clear them: only timing can.",
        )


@rule(
    "leakage.perfect",
    "The predictions are not the labels",
    why="Real predictions make mistakes. Flawless ones are usually a copy of the outcome.",
    remedy="Check how the predictions' column was made. If the task really is this easy, waive this.",
)
def perfect(case: Case, *, min_rows: float = 100) -> Iterator[Said]:
    """Warns when, on `min_rows` rows or more, the predictions are the outcomes under another name: exact values, or
    flawless decisions with no graded score. Notes any other flawless result."""
    result = case.result
    name = next(
        (each for each in ("r2", "roc_auc", "accuracy") if result.metrics.get(each, Estimate()).value is not None), None
    )
    if name is None or 0 in result.data.class_rows[:2]:
        yield unchecked("Evaluate on rows whose outcomes differ.")
    elif (result.metrics[name].value or 0) < 1 - 1e-12:
        yield say("pass", "The predictions are not a copy of the outcomes.")
    else:
        graded = result.model is not None and name != "r2" and len(set(result.model.score_quantiles)) > 2
        message = (
            f"The predictions are flawless on all {count(result.rows.evaluated, 'row')}: {METRICS[name].label} is "
            f"{shown(name, result.metrics[name])}."
        )
        yield say("note" if graded or result.rows.evaluated < min_rows else "warn", message)


@rule(
    "leakage.row-order",
    "Order and ids say nothing",
    why="If the order of the rows or their id predicts the outcome, so does any feature derived from them.",
    remedy="Check that no feature follows the order. If the rows are in time order, set dataset.time and split by it.",
    needs_model=False,
)
def row_order(case: Case, *, max_strength: float = 0.75) -> Iterator[Said]:
    """For undated rows, notes when the row's number or a numeric id predicts the outcome with an AUC over
    `max_strength`."""
    leakage = case.result.leakage
    strong = {name: value for name, value in leakage.row_order.items() if value > max_strength}
    if case.spec.dataset.time:
        yield say("pass", "The rows are dated, so their order is judged by time.")
    elif strong:
        clues = listing(f"{name} ({leakage.strength_name} {value:.2f})" for name, value in strong.items())
        yield say("note", f"The outcome can be told from {clues}.", strengths=strong)
    else:
        yield say("pass", "Neither the order of the rows nor their id gives the outcome away.")
