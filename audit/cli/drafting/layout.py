"""Write a drafted spec as commented YAML."""

import json
import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from audit.core.status import TaskName
from audit.result.record import Result
from audit.utils.wording import printable

Section = dict[str, str | dict[str, str]]  # the keys under one heading of a spec
Draft = dict[str, Section]

_MEANINGS = {
    "target": "the outcome that the model predicts",
    "positive": "the class that the model looks for",
    "task": "what kind of outcome it is",
    "id": "tells rows apart, and joins the predictions",
    "time": "when each prediction was made",
    "split": "only the test rows are judged",
    "score": "higher means more likely positive",
    "predicted": "the model's hard decisions",
    "class_scores": "one column for each class",
    "value": "the predicted value",
}


class _Examples(NamedTuple):
    """What the commented-out lines suggest for one task."""

    metric: str
    costs: str
    prediction_key: str


_EXAMPLES: dict[TaskName, _Examples] = {
    "binary": _Examples("accuracy", "{false_positive: 1, false_negative: 10}", "score"),
    "multiclass": _Examples(
        "f1_macro", "{actual class: {predicted class: 5}}  # list every error: the others are free", "predicted"
    ),
    "regression": _Examples("mae", "{over: 1, under: 3}", "value"),
}


def _yaml(value: str | dict[str, str] | Section) -> str:
    if not isinstance(value, str):
        return "{" + ", ".join(f"{_yaml(key)}: {_yaml(inner)}" for key, inner in value.items()) + "}"
    is_word = re.fullmatch(r"[^\W\d][\w./-]*", value) and value.lower() not in ("null", "true", "false")
    return value if is_word else json.dumps(value, ensure_ascii=not value.isprintable())


def _line(text: str, comment: str) -> str:
    return f"{text:<34}  # {printable(comment)}" if comment else text


def spec_lines(spec: Draft, result: Result, entity: str | None, challenger: Section) -> Iterator[str]:
    """Yield the lines of the spec: the guessed keys, and as comments those that only the user can fill in."""
    examples = _EXAMPLES[result.task]
    yield "# Drafted by `audit init`. It runs as it is; check every guess before you trust the report."
    yield from _dataset_lines(spec["dataset"], entity)
    if "model" in spec:
        yield from _model_lines(spec["model"], challenger)
    else:
        yield "\n# No predictions were found, so only the dataset is audited. Add them like this:"
        yield f"# model: {{source: predictions.csv, {examples.prediction_key}: prediction}}"
    yield from _timing_lines(result)
    yield "\ndecision:"
    yield _line(f"  # metric: {examples.metric}", "the headline that the model is judged by")
    yield f"  # costs: {examples.costs}"


def _guessed_lines(heading: str, section: Section) -> Iterator[str]:
    yield f"\n{heading}:"
    for key, value in section.items():
        yield _line(f"  {key}: {_yaml(value)}", f"guess: {_MEANINGS[key]}" if key in _MEANINGS else "")


def _dataset_lines(dataset: Section, entity: str | None) -> Iterator[str]:
    yield from _guessed_lines("dataset", dataset)
    if "split" not in dataset:
        yield _line("  # held_out: true", "if the model never saw these rows")
    entity = entity or "customer_id"
    yield _line(f"  # entity: {_yaml(entity)}", "if several rows belong to one customer, patient or site")
    yield _line("  # segments: [region]", "groups to compare")


def _model_lines(model: Section, challenger: Section) -> Iterator[str]:
    yield from _guessed_lines("model", model)
    if "score" in model and "predicted" not in model:
        yield _line("  # threshold: 0.5", "the one in use")
    yield _line("  # excludes: []", "columns below that the model does not use")
    if challenger:
        yield "\n" + _line(f"# challengers: [{_yaml(challenger)}]", "if that is another model's prediction")


def _timing_lines(result: Result) -> Iterator[str]:
    """List the features, the strongest first, with the suspected leaks under `known_after`."""
    strengths = {feature.name: feature.strength for feature in result.features if feature.strength}
    features = sorted(result.features, key=lambda feature: strengths.get(feature.name, -math.inf), reverse=True)
    yield "\ntiming:"
    yield _line("  # decision: before the call", "the moment of the prediction, in your words")
    yield "  # Only you know when each feature becomes known. Move it under the right heading, and uncomment it."
    yield "  known_after:"
    for feature in features:
        if feature.suspicion:
            yield _line(f"    # - {_yaml(feature.name)}", f"suspect: {feature.suspicion.description}")
    yield "  known_before:"
    for feature in features:
        if not feature.suspicion:
            strength = f"{result.leakage.strength_name} {feature.strength:.2f}" if feature.strength else ""
            yield _line(f"    # - {_yaml(feature.name)}", strength)
    if not features:
        yield _line('    # - "*"', "the features are not in the file, and you vouch for them")
