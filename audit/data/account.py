"""The account of every row: which are evaluated, which train or validate, and why any is left out."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd

from audit.data.classes import MISSING, OTHER, Classes
from audit.data.clock import instant, shifted
from audit.data.columns import frame
from audit.data.splits import NONE, TEST, TRAIN, recode, split_codes
from audit.data.texts import label_key
from audit.errors import InputError
from audit.result.rows import LEFT_OUT
from audit.spec.models import Spec, TestFrom
from audit.spec.values import Length
from audit.stats.arrays import Array
from audit.stats.tally import Span

REASONS = ["", *LEFT_OUT]


@dataclass(frozen=True)
class Calendar:
    """The spec's dates as instants."""

    as_of: float
    window: Span | None
    test_from: float | None

    @classmethod
    def of(cls, spec: Spec, now: datetime) -> "Calendar":
        zone, horizon = spec.dataset.read.timezone, spec.timing.horizon
        as_of = instant(spec.timing.as_of or now, zone)[0]
        window = None
        if spec.dataset.window:
            end = shifted(np.array([as_of]), horizon, zone, -1) if isinstance(horizon, Length) else np.array([as_of])
            window = Span(float(shifted(end, spec.dataset.window, zone, -1)[0]), float(end[0]))
        split = spec.dataset.split
        return cls(as_of, window, instant(split.test_from, zone)[0] if isinstance(split, TestFrom) else None)


def account(rows: pd.DataFrame, spec: Spec, classes: Classes | None, calendar: Calendar) -> pd.DataFrame:
    """Adds `y`, `decision:M`, `reason` (an index into REASONS) and `part` (NONE for a row that serves no purpose)."""
    columns: dict[str, Any] = {name: column.array for name, column in rows.items()}
    nobody = np.zeros(len(rows), bool)
    absent = rows["absent"].to_numpy() if "absent" in rows else nobody
    absent_means = spec.dataset.labels and spec.dataset.labels.absent
    if classes:
        y = _class_codes(rows["label"], classes.codes)
        y[absent] = 0 if absent_means == "negative" else MISSING
        for index, codes in classes.decisions.items():
            columns[f"decision:{index}"] = _class_codes(rows[f"predicted:{index}"], codes)
    else:
        y = rows["label"].to_numpy()
    time: Any = rows["time"].to_numpy() if "time" in rows else None
    if isinstance(spec.timing.horizon, Length):
        columns["settles"] = shifted(time, spec.timing.horizon, spec.dataset.read.timezone)
    settles = np.asarray(columns["settles"]) if "settles" in columns else None

    split = split_codes(rows["split"]) if "split" in rows else np.full(len(rows), TEST, np.int8)
    if calendar.test_from is not None:
        split = np.where(time < calendar.test_from, TRAIN, TEST).astype(np.int8)
    if "fold" in rows:
        split[rows["fold"].isna().to_numpy()] = NONE
    timed = calendar.window or calendar.test_from is not None or isinstance(spec.timing.horizon, Length)
    outputs = [rows[name].to_numpy() for name in rows.columns if name.startswith("output:0:")]
    undecided = columns["decision:0"] < 0 if "decision:0" in columns else nobody
    unlabelled = y == MISSING if classes else ~np.isfinite(y)
    undated = np.isnan(time) if timed else nobody
    if settles is not None:  # with a label and no time of settling, a row is a gap in the data and not merely young
        undated = undated | (np.isnan(settles) & ~unlabelled)
    faults = {
        "not_test": (split != TEST) & (split != NONE),
        "missing_split": split == NONE,
        "missing_time": undated,
        "immature_label": ~(settles <= calendar.as_of) if settles is not None else nobody,
        "outside_window": (time < calendar.window.low) | (time >= calendar.window.high) if calendar.window else nobody,
        "other_label": y == OTHER if classes else nobody,
        "label_absent": absent if absent_means == "unknown" else nobody,
        "missing_label": unlabelled,
        "missing_score": np.any([undecided, *map(np.isnan, outputs)], axis=0),
        "infinite_score": np.any([nobody, *map(np.isinf, outputs)], axis=0),
        "zero_weight": rows["weight"].to_numpy() == 0 if "weight" in rows else nobody,
    }
    reason = np.zeros(len(rows), np.int8)
    for name in reversed(LEFT_OUT):
        if faults[name] is not nobody:
            reason[faults[name]] = REASONS.index(name)
    # Training rows need no prediction, and lie outside the window by design.
    unusable = np.any([faults[name] for name in ("other_label", "missing_label", "zero_weight")], axis=0)
    part = np.where(reason == 0, TEST, np.where(faults["not_test"] & ~unusable, split, NONE)).astype(np.int8)
    _refuse_gaps(columns, spec, y, part)
    written = [name for name in columns if name in ("label", "split") or name.startswith("predicted:")]
    return frame(
        {name: columns[name] for name in columns if name not in written} | {"y": y, "part": part, "reason": reason}
    )


def _class_codes(column: pd.Series, codes: dict[str, int]) -> Array:
    return recode(column, lambda text: codes.get(label_key(text), MISSING))


def _refuse_gaps(columns: dict[str, Any], spec: Spec, y: Array, part: Array) -> None:
    def refuse(faulty: Array, problem: str) -> None:
        if faulty.any():
            raise InputError(problem.replace("ROW", f"row {np.asarray(columns['row'])[faulty].min() + 1:,}", 1))

    evaluated = part == TEST
    for name, column in columns.items():
        kind, *rest = name.split(":")
        if kind == "weight":
            weight = np.asarray(column)
            refuse(
                (part != NONE) & ~((weight > 0) & np.isfinite(weight)),
                f"The weight of ROW in '{spec.dataset.weight}' is negative, infinite or missing. Weights are 0 or "
                "more.",
            )
        elif kind == "cost":
            can_arise = y == (rest[0] in ("false_negative", "true_positive")) if "_" in rest[0] else True
            refuse(
                evaluated & can_arise & ~np.isfinite(np.asarray(column)),
                f"decision.costs.{rest[0]}: ROW has no cost in '{spec.decision.costs[rest[0]].column}'. Fill it in.",
            )
        elif kind in ("output", "decision") and rest[0] != "0":
            values = np.asarray(column)
            refuse(
                evaluated & (~np.isfinite(values) if kind == "output" else values < 0),
                f"Challenger {rest[0]} has no prediction for ROW. Models are compared on the same rows, so it needs "
                "one for every evaluated row.",
            )
