"""`audit init`: a commented spec that runs as it is."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from audit.data.headers import Request
from audit.data.sources import open_in_memory
from audit.errors import InputError
from audit.guessing import Guesser
from audit.history.store import folder_name
from audit.pipeline import Circumstances, run_audit
from audit.result.record import Result
from audit.spec.loading import load_spec
from audit.spec.values import public_name
from audit.wording import printable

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
    "multiclass": ("f1_macro", "{actual class: {predicted class: 5}}", "predicted"),
    "regression": ("mae", "{over: 1, under: 3}", "value"),
}


def draft(
    data: str, predictions: str | None, out: Path | None, target: str | None, read: dict[str, str]
) -> tuple[Path, dict[str, Any]]:
    """Writes the spec, and returns its path and keys."""
    path = out or Path(folder_name(public_name(data).split(".")[0]) + ".yaml")
    if path.exists():
        raise InputError(f"'{path}' exists, and init never overwrites. Name another file with --out.")
    options = load_spec({"dataset": {"source": data, "target": "?", "read": read}}).spec.dataset.read
    request = Request(options, [target] if target else [], [target] if target else [])
    table = open_in_memory(data, "dataset", request, Path())
    table.require([("--target", target)] if target else [])
    guess = Guesser(
        table, open_in_memory(predictions, "predictions", Request(options), Path()) if predictions else None, options
    )
    target = target or guess.target()
    outcome = guess.outcome(target)
    roles = {
        key: name
        for key, name in (("id", guess.id()), ("time", guess.time()), ("split", guess.split()))
        if name and name != target
    }
    model = guess.model(target, outcome, {target, *roles.values()})
    if predictions and not model:
        raise InputError(f"No column of '{predictions}' looks like a prediction of '{target}'. Is --target right?")
    spec: dict[str, Any] = {
        "dataset": {"source": data, **({"read": read} if read else {}), "target": target, **outcome, **roles}
    }
    if model:
        spec["model"] = ({"source": predictions} if predictions else {}) | model
    result = run_audit(load_spec(spec), Circumstances())[0]
    for section in spec.values():
        if "://" not in section.get("source", "://"):
            section["source"] = Path(os.path.relpath(section["source"], path.parent)).as_posix()
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8") as file:
        file.write("\n".join(_lines(spec, result, guess.entity({target, *roles.values()}))) + "\n")
    return path, spec


def _yaml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_yaml(key)}: {_yaml(each)}" for key, each in value.items()) + "}"
    is_word = re.fullmatch(r"[^\W\d][\w./-]*", value) and value.lower() not in ("null", "true", "false")
    return str(value) if is_word else json.dumps(value, ensure_ascii=not value.isprintable())


def _line(text: str, comment: str) -> str:
    return f"{text:<34}  # {printable(comment)}" if comment else text


def _lines(spec: dict[str, Any], result: Result, entity: str | None) -> Iterator[str]:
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
