"""What the owner says of each feature's timing."""

from collections.abc import Iterator
from functools import partial

from audit.checks.leakage.result import FeatureRecord
from audit.checks.leakage.rules.remarks import assumption, worth_of
from audit.core.finding import Finding
from audit.core.rule import RuleContext, rule
from audit.utils.wording import count, listing, quoted


@rule(
    "leakage.known-after",
    "No feature is known only afterwards",
    why="The model will not have such a feature when it is used, so its measured performance cannot be reached.",
    remedy="Retrain without the feature and list it under model.excludes. Until then, disregard these figures.",
    needs_model=False,
)
def known_after(context: RuleContext) -> Iterator[Finding]:
    """Fails for each feature under timing.known_after that the model uses."""
    features, decision = context.result.features, context.spec.timing.decision
    late = [each for each in features if each.known == "after"]
    for each in late:
        yield _late(context, each, f"after the decision ({decision})" if decision else "after the decision")
    if late:
        return
    if _vouched(context) or any(each.basis != "unknown" for each in features):
        yield context.finding("pass", "No feature is declared to be known only after the decision.")
    else:
        yield context.unchecked("Sort the features into timing.known_before and timing.known_after.")


def _late(context: RuleContext, feature: FeatureRecord, moment: str) -> Finding:
    model, name, tell = context.spec.model, quoted(feature.name), partial(context.finding, subject=feature.name)
    known = f"{name} is known only {moment}."
    if not model:
        return tell("note", known + worth_of(context, feature), remedy="Leave it out of any model.")
    if feature.used:
        message = (
            f"The model uses {name}, which is known only {moment}.{worth_of(context, feature)}{assumption(context)}"
        )
        return tell("fail", message, rows=context.result.rows.evaluated, strength=feature.strength)
    if not model.names_features:
        message = f"{known} The model is taken not to use it, only because the spec ignores it."
        return tell("note", message, remedy="If that is so, list it under model.excludes.")
    return tell("pass", f"{known} By the spec, the model does not use it.")


def _vouched(context: RuleContext) -> bool:
    return "*" in context.spec.timing.known_before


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
def undeclared(context: RuleContext) -> Iterator[Finding]:
    """Warns while any used feature has no declared timing, or when no features are given and nobody vouches for
    them."""
    result = context.result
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
        yield context.finding(
            "warn", message, features=[{"name": each.name, "strength": each.strength} for each in unknown]
        )
    elif used:
        yield context.finding("pass", f"The timing of every feature is declared ({count(len(used))} in use).")
    elif _vouched(context):
        yield context.finding(
            "pass",
            "The model’s features are not in the data, and the owner vouches that all are known before the decision.",
        )
    else:
        remedy = 'Add the features to the dataset, or vouch for them with timing.known_before: ["*"].'
        yield context.finding(
            "warn", "No features are given and nobody vouches for them, so leakage cannot be ruled out.", remedy=remedy
        )


@rule(
    "leakage.ignored",
    "No column is kept from the checks",
    why="An ignored column is neither screened nor dated. If the model does use it, a leak there goes unseen.",
    remedy="Confirm that the model does not use them. To have one screened, move it to model.excludes.",
    needs_model=False,
)
def ignored(context: RuleContext) -> Iterator[Finding]:
    """Notes the columns that dataset.ignore keeps out of the leakage checks."""
    if columns := context.result.leakage.ignored:
        message = f"The spec ignores {listing(map(quoted, columns), 8)}. Ignored columns are not checked for leakage."
        yield context.finding("note", message, columns=columns)
    else:
        yield context.finding("pass", "No column is kept from the leakage checks.")
