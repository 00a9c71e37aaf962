"""From guesses to a spec that has been tried, and is written to a new file."""

import os
from pathlib import Path
from typing import Any

from audit.data.headers import Request
from audit.data.sources import open_in_memory
from audit.drafting.guessing import Guesser
from audit.drafting.layout import spec_lines
from audit.errors import InputError
from audit.history.store import folder_name
from audit.pipeline import Circumstances, run_audit
from audit.spec.loading import load_spec
from audit.spec.values import public_name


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
        file.write("\n".join(spec_lines(spec, result, guess.entity({target, *roles.values()}))) + "\n")
    return path, spec
