"""A drafted spec as commented YAML."""

import json
import re
from collections.abc import Iterator
from typing import Any

from audit.result.record import Result
from audit.utils.wording import printable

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
_EXAMPLES = {
    "binary": ("accuracy", "{false_positive: 1, false_negative: 10}", "score"),
    "multiclass": (
        "f1_macro",
        "{actual class: {predicted class: 5}}  # list every error: the others are free",
        "predicted",
    ),
    "regression": ("mae", "{over: 1, under: 3}", "value"),
}


def _yaml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_yaml(key)}: {_yaml(each)}" for key, each in value.items()) + "}"
    is_word = re.fullmatch(r"[^\W\d][\w./-]*", value) and value.lower() not in ("null", "true", "false")
    return str(value) if is_word else json.dumps(value, ensure_ascii=not value.isprintable())


def _line(text: str, comment: str) -> str:
    return f"{text:<34}  # {printable(comment)}" if comment else text


def spec_lines(spec: dict[str, Any], result: Result, entity: str | None, rival: dict[str, Any]) -> Iterator[str]:
    yield "# Drafted by `audit init`. It runs as it is; check every guess before you trust the report."
    for name, section in spec.items():
        yield f"\n{name}:"
        for key, value in section.items():
            yield _line(f"  {key}: {_yaml(value)}", f"guess: {_MEANINGS[key]}" if key in _MEANINGS else "")
        if name == "dataset":
            if "split" not in section:
                yield _line("  # held_out: true", "if the model never saw these rows")
            yield _line(
                f"  # entity: {_yaml(entity or 'customer_id')}",
                "if several rows belong to one customer, patient or site",
            )
            yield _line("  # segments: [region]", "groups to compare")
        else:
            if "score" in section and "predicted" not in section:
                yield _line("  # threshold: 0.5", "the one in use")
            yield _line("  # excludes: []", "columns below that the model does not use")
    if rival:
        yield "\n" + _line(f"# challengers: [{_yaml(rival)}]", "if that is another model's prediction")
    if "model" not in spec:
        yield "\n# No predictions were found, so only the dataset is audited. Add them like this:"
        yield f"# model: {{source: predictions.csv, {_EXAMPLES[result.task][2]}: prediction}}"
    yield "\ntiming:"
    yield _line("  # decision: before the call", "the moment of the prediction, in your words")
    yield "  # Only you know when each feature becomes known. Move it under the right heading, and uncomment it."
    features = sorted(result.features, key=lambda each: (not each.suspicion, -(each.strength or 0)))
    for heading, suspects in (("known_after", True), ("known_before", False)):
        yield f"  {heading}:"
        for each in (each for each in features if bool(each.suspicion) == suspects):
            strength = f"{result.leakage.strength_name} {each.strength:.2f}" if each.strength else ""
            yield _line(
                f"    # - {_yaml(each.name)}", f"suspect: {each.suspicion.description}" if each.suspicion else strength
            )
    if not features:
        yield _line('    # - "*"', "the features are not in the file, and you vouch for them")
    metric, costs, _ = _EXAMPLES[result.task]
    yield "\ndecision:"
    yield _line(f"  # metric: {metric}", "the headline that the model is judged by")
    yield f"  # costs: {costs}"
