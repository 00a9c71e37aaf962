"""The account of every row: which are evaluated, which train or validate, and why any is left out."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pandas as pd

from audit.core.predictor import Prediction
from audit.dataset.classes import MISSING, OTHER, Classes
from audit.dataset.data import EvaluationData
from audit.dataset.parsing import ParsedDataset
from audit.dataset.splits import NONE, TEST, TRAIN, recode, split_codes
from audit.errors import InputError
from audit.io.clock import instant, shifted
from audit.result.rows import LEFT_OUT
from audit.spec.dataset import TestFrom
from audit.spec.models import Spec
from audit.spec.values import Length
from audit.stats.arrays import Array
from audit.stats.tally import Span

EVALUATED = "evaluated"
REASONS = [EVALUATED, *LEFT_OUT]
_UNUSABLE = ("other_label", "missing_label", "zero_weight", "no_exposure")
Faults = dict[str, Array]  # for each reason that can arise, the rows that have it


@dataclass(frozen=True)
class Calendar:
    """The spec's dates as instants."""

    as_of: float
    window: Span | None
    test_from: float | None
    first_block_end: float | None = None  # of rolling-origin folds; a row's number where there is no time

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


def account(rows: ParsedDataset, spec: Spec, classes: Classes | None, calendar: Calendar) -> EvaluationData:
    """Code the labels and decisions, and decide what each row is used for. The first reason that applies is kept."""
    y, predictions, settles = _labels(rows, spec, classes), _predictions(rows, classes), _settles(rows, spec)
    declared = _declared_split(rows, calendar)
    if predictions and not spec.dataset.is_split:
        declared[_is_history(rows, calendar) & ~has_prediction(predictions[0], len(rows))] = TRAIN
    faults = {"not_test": (declared != TEST) & (declared != NONE), "missing_split": declared == NONE}
    faults |= _faults_of_label(rows, y, spec, classes is not None)
    faults |= _faults_of_prediction(predictions[0], len(rows)) if predictions else {}
    faults |= _faults_of_time(rows, settles, spec, calendar, faults["missing_label"])
    reason = np.zeros(len(rows), np.int8)
    for name in reversed(LEFT_OUT):
        if name in faults:
            reason[faults[name]] = REASONS.index(name)
    # Training rows need no prediction, and lie outside the window by design.
    unusable = np.any([faults[name] for name in _UNUSABLE if name in faults], 0)
    if_not_evaluated = np.where(faults["not_test"] & ~unusable, declared, NONE)
    data = EvaluationData(
        row=rows.row,
        ids=rows.ids,
        key=rows.key,
        entity=rows.entity,
        split=np.where(reason == REASONS.index(EVALUATED), TEST, if_not_evaluated).astype(np.int8),
        reason=reason,
        y=y,
        weight=rows.weight,
        exposure=rows.exposure,
        time=rows.time,
        origin=rows.origin,
        outcome_at=rows.outcome.times.get("outcome_at"),
        settles=settles,
        label_absent=rows.label_absent,
        fold=rows.fold,
        repeat=rows.repeat,
        grade=rows.predictions[0].grade if rows.predictions else None,
        predictions=predictions,
        features=rows.features,
        known_at=rows.known_at,
        costs=rows.costs,
        segments=rows.segments,
    )
    _refuse_gaps(data, spec)
    return data


def is_unlabelled(data: EvaluationData) -> Array:
    """Mark the rows that would be evaluated if they had a label."""
    return np.isin(data.reason, [REASONS.index("missing_label"), REASONS.index("label_absent")])


def has_prediction(prediction: Prediction, rows: int) -> Array:
    """Mark the rows that have every part of a prediction. Only the evaluated rows are sure to."""
    has = np.ones(rows, bool) if prediction.decision is None else prediction.decision >= 0
    for output in prediction.outputs:
        has &= np.isfinite(output)
    return has


def _labels(rows: ParsedDataset, spec: Spec, classes: Classes | None) -> Array:
    label = rows.outcome.label
    if not classes:
        return np.asarray(label)
    assert isinstance(label, pd.Categorical)
    y = _class_codes(label, classes.codes, classes)
    if spec.dataset.labels:
        y[rows.label_absent] = 0 if spec.dataset.labels.absent == "negative" else MISSING
    return y


def _predictions(rows: ParsedDataset, classes: Classes | None) -> list[Prediction]:
    predictions = []
    for index, parsed in sorted(rows.predictions.items()):
        decision = None
        if classes and parsed.predicted is not None:
            decision = _class_codes(parsed.predicted, classes.decisions[index], classes)
        predictions.append(Prediction(parsed.outputs, decision))
    return predictions


def _class_codes(column: pd.Categorical, codes: dict[str, int], classes: Classes) -> Array:
    return recode(column, lambda text: codes.get(classes.key_of(text), MISSING))


def _settles(rows: ParsedDataset, spec: Spec) -> Array | None:
    if isinstance(spec.timing.horizon, Length) and rows.time is not None:
        return shifted(rows.time.first, spec.timing.horizon, spec.dataset.read.timezone)
    stamped = rows.outcome.times.get("settles")
    return None if stamped is None else stamped.first


def _declared_split(rows: ParsedDataset, calendar: Calendar) -> Array:
    if calendar.test_from is not None and rows.time is not None:
        return np.where(rows.time.first < calendar.test_from, TRAIN, TEST).astype(np.int8)
    if rows.fold is not None:
        return np.where(rows.fold.isna(), NONE, TEST).astype(np.int8)
    return np.full(len(rows), TEST, np.int8) if rows.split is None else split_codes(rows.split)


def _is_history(rows: ParsedDataset, calendar: Calendar) -> Array:
    """Mark the rows that need no prediction: those with no forecast origin, and the first block of rolling folds."""
    is_history = np.zeros(len(rows), bool) if rows.origin is None else np.isnan(rows.origin.first)
    if calendar.first_block_end is not None:
        is_history |= (rows.row if rows.time is None else rows.time.first) <= calendar.first_block_end
    return is_history


def _faults_of_label(rows: ParsedDataset, y: Array, spec: Spec, has_classes: bool) -> Faults:
    faults = (
        {"other_label": y == OTHER, "missing_label": y == MISSING}
        if has_classes
        else {"missing_label": ~np.isfinite(y)}
    )
    if spec.dataset.labels and spec.dataset.labels.absent == "unknown" and rows.label_absent is not None:
        faults["label_absent"] = rows.label_absent
    if rows.weight is not None:
        faults["zero_weight"] = rows.weight == 0
    if rows.exposure is not None:
        faults["no_exposure"] = ~((rows.exposure > 0) & np.isfinite(rows.exposure))
    return faults


def _faults_of_prediction(prediction: Prediction, rows: int) -> Faults:
    missing = np.zeros(rows, bool) if prediction.decision is None else prediction.decision < 0
    infinite = np.zeros(rows, bool)
    for output in prediction.outputs:
        missing |= np.isnan(output)
        infinite |= np.isinf(output)
    return {"missing_score": missing, "infinite_score": infinite}


def _faults_of_time(
    rows: ParsedDataset, settles: Array | None, spec: Spec, calendar: Calendar, unlabelled: Array
) -> Faults:
    faults = {}
    needs_time = calendar.window or calendar.test_from is not None or isinstance(spec.timing.horizon, Length)
    if needs_time and rows.time is not None:
        time = rows.time.first
        faults["missing_time"] = np.isnan(time)
        if calendar.window:
            faults["outside_window"] = (time < calendar.window.low) | (time >= calendar.window.high)
    if rows.origin is not None and rows.time is not None:
        faults["missing_time"] = np.isnan(rows.time.first + rows.origin.first)
    if settles is not None:
        # With a label and no time of settling, a row is a gap in the data and not merely young.
        faults["missing_time"] = (np.isnan(settles) & ~unlabelled) | faults.get("missing_time", False)
        faults["immature_label"] = ~(settles <= calendar.as_of)
    return faults


def _refuse_gaps(data: EvaluationData, spec: Spec) -> None:
    """Refuse a missing cost, challenger's prediction or weight, for which leaving the row out would be no remedy."""

    def first_of(faulty: Array) -> str | None:
        return f"row {data.row[faulty].min() + 1:,}" if faulty.any() else None

    evaluated = data.split == TEST
    class_of_outcome = {"false_negative": 1, "true_positive": 1, "false_positive": 0, "true_negative": 0}
    for outcome, cost in data.costs.items():
        can_arise = data.y == class_of_outcome[outcome] if outcome in class_of_outcome else True
        if row := first_of(evaluated & can_arise & ~np.isfinite(cost)):
            column = spec.decision.cost_columns[outcome]
            raise InputError(f"decision.costs.{outcome}: {row} has no cost in '{column}'. Fill it in.")
    for number, prediction in enumerate(data.predictions[1:], start=1):
        if row := first_of(evaluated & ~has_prediction(prediction, len(data))):
            raise InputError(
                f"Challenger {number} has no prediction for {row}. Models are compared on the same rows, so it needs "
                "one for every evaluated row."
            )
    if data.weight is not None:
        is_sound = (data.weight > 0) & np.isfinite(data.weight)
        if row := first_of((data.split != NONE) & ~is_sound):
            raise InputError(
                f"The weight of {row} in '{spec.dataset.weight}' is negative, infinite or missing. Weights are 0 or "
                "more."
            )
