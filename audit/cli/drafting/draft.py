"""From guesses to a spec that has been tried, and is written to a new file."""

import os
from pathlib import Path
from typing import Any

from audit.cli.drafting.guessing import Guesser
from audit.cli.drafting.layout import spec_lines
from audit.errors import InputError
from audit.history.store import folder_name
from audit.io.headers import Request
from audit.io.pieces import Reader
from audit.io.sources import open_source
from audit.pipeline import RunContext, run_audit
from audit.result.record import Result
from audit.spec.loading import load_spec
from audit.spec.values import public_name


def draft(
    data: str, predictions: str | None, out: Path | None, target: str | None, read: dict[str, str]
) -> tuple[Path, dict[str, Any]]:
    """Writes the spec, and returns its path and keys."""
    path = out or Path(folder_name(public_name(data).split(".")[0]) + ".yaml")
    if path.exists():
        raise InputError(f"'{path}' exists, and init never overwrites. Name another file with --out.")
    guess = _guesser(data, predictions, target, read)
    target = target or guess.target()
    outcome = guess.outcome(target)
    roles = {"id": guess.id(), "time": guess.time(), "split": guess.split()}
    roles = {key: name for key, name in roles.items() if name and name != target}
    taken = {target, *filter(None, roles.values())}
    model = guess.model(target, outcome, taken)
    if predictions and not model:
        raise InputError(f"No column of '{predictions}' looks like a prediction of '{target}'. Is --target right?")
    spec: dict[str, Any] = {"dataset": {"source": data, **({"read": read} if read else {}), "target": target}}
    spec["dataset"] |= outcome | roles
    if model:
        spec["model"] = ({"source": predictions} if predictions else {}) | model
    spec, result = _tried(spec)
    rival = guess.model(target, outcome, taken | set(load_spec(spec).spec.models[0].columns)) if model else {}
    for section in spec.values():
        if "://" not in section.get("source", "://"):
            section["source"] = Path(os.path.relpath(section["source"], path.parent)).as_posix()
    if rival and predictions:
        rival = {"source": spec["model"]["source"]} | rival
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8") as file:
        file.write("\n".join(spec_lines(spec, result, guess.entity(taken), rival)) + "\n")
    return path, spec


def _guesser(data: str, predictions: str | None, target: str | None, read: dict[str, str]) -> Guesser:
    options = load_spec({"dataset": {"source": data, "target": "?", "read": read}}).spec.dataset.read
    known = [target] if target else []
    reader = Reader(Path())
    table = open_source(data, Request(options, "dataset", known, known), reader)
    table.require(("--target", name) for name in known)
    return Guesser(table, open_source(predictions, Request(options, "predictions"), reader) if predictions else None)


def _tried(spec: dict[str, Any]) -> tuple[dict[str, Any], Result]:
    """Where the rows with no prediction are the earlier ones, they are taken for the training rows."""
    result = run_audit(load_spec(spec), RunContext())[0]
    unscored = result.rows.left_out.get("missing_score", 0)
    if unscored and result.data.period and "split" not in spec["dataset"]:
        split = spec | {"dataset": spec["dataset"] | {"split": {"test_from": result.data.period[0]}}}
        other = run_audit(load_spec(split), RunContext())[0]
        if other.rows.left_out.get("missing_score", 0) <= unscored / 20:
            return split, other
    return spec, result
