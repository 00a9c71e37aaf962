"""The account of every row: which are evaluated, which train or validate, and why any is left out."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd

from audit.dataset.classes import MISSING, OTHER, Classes, LabelKeys
from audit.dataset.parsing import frame
from audit.dataset.splits import NONE, TEST, TRAIN, recode, split_codes
from audit.errors import InputError
from audit.result.rows import LEFT_OUT
from audit.spec.dataset import TestFrom
from audit.spec.models import Spec
from audit.spec.values import Length
from audit.stats.arrays import Array
from audit.stats.tally import Span
from audit.utils.clock import instant, shifted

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
    written = [name for name in rows.columns if name in ("label", "split") or name.startswith("predicted:")]
    columns = {name: column.array for name, column in rows.items() if name not in written} | _coded(rows, spec, classes)
    if isinstance(spec.timing.horizon, Length):
        columns["settles"] = shifted(rows["time"].to_numpy(), spec.timing.horizon, spec.dataset.read.timezone)
    table, split = frame(columns), _split(rows, calendar)
    faults = {"not_test": (split != TEST) & (split != NONE), "missing_split": split == NONE}
    faults |= _faults_of_label(table, spec, classes is not None) | _faults_of_prediction(table)
    faults |= _faults_of_time(table, spec, calendar, faults["missing_label"])
    reason = np.zeros(len(rows), np.int8)
    for name in reversed([name for name in LEFT_OUT if name in faults]):
        reason[faults[name]] = REASONS.index(name)
    # Training rows need no prediction, and lie outside the window by design.
    unusable = np.any([faults[name] for name in ("other_label", "missing_label", "zero_weight") if name in faults], 0)
    part = np.where(reason == 0, TEST, np.where(faults["not_test"] & ~unusable, split, NONE)).astype(np.int8)
    _refuse_gaps(columns, spec, columns["y"], part)
    return frame(columns | {"part": part, "reason": reason})


def _coded(rows: pd.DataFrame, spec: Spec, classes: Classes | None) -> dict[str, Array]:
    if not classes:
        return {"y": rows["label"].to_numpy()}
    y = _class_codes(rows["label"], classes.codes, classes.key_of)
    if labels := spec.dataset.labels:
        y[rows["absent"].to_numpy()] = 0 if labels.absent == "negative" else MISSING
    decisions = classes.decisions.items()
    return {"y": y} | {
        f"decision:{index}": _class_codes(rows[f"predicted:{index}"], codes, classes.key_of)
        for index, codes in decisions
    }


def _split(rows: pd.DataFrame, calendar: Calendar) -> Array:
    if calendar.test_from is not None:
        return np.where(rows["time"].to_numpy() < calendar.test_from, TRAIN, TEST).astype(np.int8)
    if "fold" in rows:
        return np.where(rows["fold"].isna().to_numpy(), NONE, TEST).astype(np.int8)
    return split_codes(rows["split"]) if "split" in rows else np.full(len(rows), TEST, np.int8)


def _faults_of_label(rows: pd.DataFrame, spec: Spec, has_classes: bool) -> dict[str, Array]:
    y = rows["y"].to_numpy()
    faults = (
        {"other_label": y == OTHER, "missing_label": y == MISSING}
        if has_classes
        else {"missing_label": ~np.isfinite(y)}
    )
    if spec.dataset.labels and spec.dataset.labels.absent == "unknown":
        faults["label_absent"] = rows["absent"].to_numpy()
    if "weight" in rows:
        faults["zero_weight"] = rows["weight"].to_numpy() == 0
    return faults


def _faults_of_prediction(rows: pd.DataFrame) -> dict[str, Array]:
    missing = rows["decision:0"].to_numpy() < 0 if "decision:0" in rows else np.zeros(len(rows), bool)
    infinite = np.zeros(len(rows), bool)
    for output in (rows[name].to_numpy() for name in rows.columns if name.startswith("output:0:")):
        missing, infinite = missing | np.isnan(output), infinite | np.isinf(output)
    return {"missing_score": missing, "infinite_score": infinite}


def _faults_of_time(rows: pd.DataFrame, spec: Spec, calendar: Calendar, unlabelled: Array) -> dict[str, Array]:
    faults = {}
    if calendar.window or calendar.test_from is not None or isinstance(spec.timing.horizon, Length):
        time = rows["time"].to_numpy()
        faults["missing_time"] = np.isnan(time)
        if calendar.window:
            faults["outside_window"] = (time < calendar.window.low) | (time >= calendar.window.high)
    if "settles" in rows:
        settles = rows["settles"].to_numpy()
        # With a label and no time of settling, a row is a gap in the data and not merely young.
        faults["missing_time"] = (np.isnan(settles) & ~unlabelled) | faults.get("missing_time", False)
        faults["immature_label"] = ~(settles <= calendar.as_of)
    return faults


def _class_codes(column: pd.Series, codes: dict[str, int], key_of: LabelKeys) -> Array:
    return recode(column, lambda text: codes.get(key_of(text), MISSING))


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
