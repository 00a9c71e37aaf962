"""What the owner says of each feature's timing."""

from collections.abc import Iterator

from audit.checks.leakage.result import FeatureRecord, strongest_first
from audit.checks.leakage.rules.remarks import assumed_use, worth_of
from audit.core.finding import Finding
from audit.core.rule import RuleContext, rule
from audit.utils.wording import count, listing, quoted


def _vouches_for_all(context: RuleContext) -> bool:
    return "*" in context.spec.timing.known_before


@rule(
    "leakage.known-after",
    "No feature is known only afterwards",
    why="The model will not have such a feature when it is used, so its measured performance cannot be reached.",
    remedy="Retrain without the feature and list it under model.excludes. Until then, disregard these figures.",
    needs_model=False,
)
def known_after(context: RuleContext) -> Iterator[Finding]:
    """Fails for each feature under timing.known_after that the model uses."""
    features = context.result.features
    if late := [feature for feature in features if feature.known == "after"]:
        for feature in late:
            yield _declared_late(context, feature)
    elif _vouches_for_all(context) or any(feature.basis != "unknown" for feature in features):
        yield context.finding("pass", "No feature is declared to be known only after the decision.")
    else:
        yield context.unchecked("Sort the features into timing.known_before and timing.known_after.")


def _declared_late(context: RuleContext, feature: FeatureRecord) -> Finding:
    model, decision, name = context.spec.model, context.spec.timing.decision, feature.name
    moment = f"after the decision ({decision})" if decision else "after the decision"
    known = f"{quoted(name)} is known only {moment}."
    if not model:
        message = known + worth_of(context, feature)
        return context.finding("note", message, subject=name, remedy="Leave it out of any model.")
    if feature.used:
        message = f"The model uses {quoted(name)}, which is known only {moment}."
        message += worth_of(context, feature) + assumed_use(context)
        rows = context.result.cases
        return context.finding("fail", message, subject=name, rows=rows, strength=feature.strength)
    if not model.names_features:
        message = f"{known} The model is taken not to use it, only because the spec ignores it."
        return context.finding("note", message, subject=name, remedy="If that is so, list it under model.excludes.")
    return context.finding("pass", f"{known} By the spec, the model does not use it.", subject=name)


@rule(
    "leakage.undeclared",
    "Every feature's timing is declared",
    why=(
        "Only timing can show that a feature is legitimate. A search of the table finds many leaks, but clears only "
        "the features that a formula of the past reproduces."
    ),
    remedy="Ask when each becomes known, and list it under timing.known_before or timing.known_after.",
    needs_model=False,
)
def undeclared(context: RuleContext) -> Iterator[Finding]:
    """Warns while any used feature's timing is neither verified nor declared, or when no features are given and nobody
    vouches for them. Reports show a pass that rests on a declaration as "declared"."""
    used = [feature for feature in context.result.features if feature.used]
    if unknown := strongest_first(feature for feature in used if feature.timing == "unknown"):
        message = (
            f"Nobody has said when {count(len(unknown))} of the {count(len(used), 'feature')} become known. "
            f"Strongest first: {listing(_with_strength(context, feature) for feature in unknown)}."
        )
        strengths = [{"name": feature.name, "strength": feature.strength} for feature in unknown]
        yield context.finding("warn", message, features=strengths)
    elif used:
        known = "verified or declared" if any(feature.basis == "unknown" for feature in used) else "declared"
        yield context.finding("pass", f"The timing of every feature is {known} ({count(len(used))} in use).")
    elif _vouches_for_all(context):
        yield context.finding(
            "pass",
            "The model’s features are not in the data, and the owner vouches that all are known before the decision.",
        )
    else:
        remedy = 'Add the features to the dataset, or vouch for them with timing.known_before: ["*"].'
        yield context.finding(
            "warn", "No features are given and nobody vouches for them, so leakage cannot be ruled out.", remedy=remedy
        )


def _with_strength(context: RuleContext, feature: FeatureRecord) -> str:
    if not feature.strength:
        return quoted(feature.name)
    return f"{quoted(feature.name)} ({context.result.leakage.strength_name} {feature.strength:.2f})"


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
