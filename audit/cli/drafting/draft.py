"""Draft a spec from guesses, try it, and write it to a new file."""

import os
from pathlib import Path

from audit.cli.drafting.guessing import RoleGuesser
from audit.cli.drafting.layout import Draft, Section, spec_lines
from audit.errors import InputError
from audit.history.store import folder_name
from audit.io.headers import ReadRequest
from audit.io.pieces import Reader
from audit.io.sources import open_source
from audit.pipeline import RunContext, run_audit
from audit.result.record import Result
from audit.spec.loading import load_spec
from audit.spec.values import public_name


def draft(
    data: str, predictions: str | None, out: Path | None, target: str | None, read: dict[str, str]
) -> tuple[Path, Draft]:
    """Write a spec for the data, and return its path and its keys."""
    path = out or Path(folder_name(public_name(data).split(".")[0]) + ".yaml")
    if path.exists():
        raise InputError(f"'{path}' exists, and init never overwrites. Name another file with --out.")
    guess = _open_for_guessing(data, predictions, target, read)
    outcome = guess.outcome(target or guess.target())
    guessed_roles = {"id": guess.id(), "time": guess.time(), "split": guess.split()}
    roles = {key: name for key, name in guessed_roles.items() if name and name != outcome.column}
    taken = {outcome.column, *roles.values()}
    model = guess.model(outcome, taken)
    if predictions and not model:
        raise InputError(
            f"No column of '{predictions}' looks like a prediction of '{outcome.column}'. Is --target right?"
        )

    read_keys: Section = {"read": read} if read else {}
    model_source: Section = {"source": predictions} if predictions else {}
    spec: Draft = {"dataset": {"source": data, **read_keys, **outcome.spec_keys, **roles}}
    if model:
        spec["model"] = model_source | model
    spec, result = _try_out(spec)
    challenger = guess.model(outcome, taken | set(load_spec(spec).spec.models[0].columns)) if model else {}
    if challenger:
        challenger = _relative_to(path.parent, model_source | challenger)
    spec = {heading: _relative_to(path.parent, section) for heading, section in spec.items()}

    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8") as file:
        file.write("\n".join(spec_lines(spec, result, guess.entity(taken), challenger)) + "\n")
    return path, spec


def _relative_to(folder: Path, section: Section) -> Section:
    """Rewrite a section's local source as a path from the spec's folder."""
    source = section.get("source")
    if not isinstance(source, str) or "://" in source:
        return section
    return {**section, "source": Path(os.path.relpath(source, folder)).as_posix()}


def _open_for_guessing(data: str, predictions: str | None, target: str | None, read: dict[str, str]) -> RoleGuesser:
    options = load_spec({"dataset": {"source": data, "target": "?", "read": read}}).spec.dataset.read
    known = [target] if target else []
    reader = Reader(Path())
    table = open_source(data, ReadRequest(options, "dataset", known, known), reader)
    table.require(("--target", name) for name in known)
    return RoleGuesser(
        table, open_source(predictions, ReadRequest(options, "predictions"), reader) if predictions else None
    )


def _try_out(spec: Draft) -> tuple[Draft, Result]:
    """Run the spec, and return it with its result.

    Where the rows with no prediction are the earlier ones, the spec gets a split that makes them the training rows.
    """
    result = run_audit(load_spec(spec), RunContext())[0]
    unscored = result.rows.left_out.get("missing_score", 0)
    if unscored and result.data.period and "split" not in spec["dataset"]:
        first_scored, _ = result.data.period
        split: Draft = {**spec, "dataset": {**spec["dataset"], "split": {"test_from": first_scored}}}
        other = run_audit(load_spec(split), RunContext())[0]
        if other.rows.left_out.get("missing_score", 0) <= unscored / 20:
            return split, other
    return spec, result
