"""What the evaluated rows are: their classes, their period, how they were held out, and what their features lack."""

from typing import Literal

import numpy as np

from audit.checks.data.result import OWNERS_WORD, Data
from audit.dataset.binning.features import EMPTY_BIN, OTHER_BIN
from audit.dataset.features import Feature
from audit.dataset.loading import DatasetInfo
from audit.dataset.splits import TEST
from audit.io.clock import instant, show_time
from audit.spec.dataset import NamedSplits, TestFrom
from audit.stats.arrays import Array
from audit.stats.tally import Span
from audit.utils.wording import count, listing


def describe_data(dataset: DatasetInfo) -> Data:
    """Describe what the dataset's summary shows, which is all that there is if no row is evaluated."""
    summary, window, zone = dataset.summary, dataset.calendar.window, dataset.timezone
    label_records = sum(file.rows for file in dataset.inputs if file.role == "labels")
    return Data(
        classes=dataset.classes.names if dataset.classes else [],
        class_rows=summary.rows[TEST].astype(int).tolist() if dataset.classes else [],
        period=(show_time(summary.tested.low, zone), show_time(summary.tested.high, zone)) if summary.tested else None,
        window=(show_time(window.low, zone), show_time(window.high - 1, zone)) if window is not None else None,
        latest=show_time(summary.time.read.high, zone) if summary.time and summary.time.read else None,
        quiet_share=_quiet_share(window, summary.time.ended) if window is not None and summary.time else None,
        held_out=_held_out(dataset),
        cases=dataset.cases if summary.repeats else None,
        repeats=len(summary.repeats) or None,
        weighted=bool(dataset.spec.dataset.weight),
        absent_labels=summary.labels_absent,
        unmatched_labels=max(label_records - summary.labels_joined, 0),
    )


def labels_by_side(counts: Array | None) -> dict[str, tuple[int, int]]:
    """Name the two sides of the threshold in what `count_labels_by_side` counted."""
    if counts is None:
        return {}
    not_flagged, flagged = counts.astype(int).tolist()
    return {"not flagged": tuple(not_flagged), "flagged": tuple(flagged)}


def stray_rows(feature: Feature, by_split_and_bin: Array) -> int:
    """Count the rows on which a numeric feature holds text."""
    return int(by_split_and_bin[:, OTHER_BIN].sum()) if feature.kind == "number" else 0


def empty_rows(by_split_and_bin: Array, has_training_rows: bool) -> Literal["evaluated", "all"] | None:
    """Tell on which rows a feature has no value at all."""
    filled = by_split_and_bin[:, :EMPTY_BIN]
    if not filled.any():
        return "all"
    return "evaluated" if has_training_rows and not filled[TEST].any() else None


def _quiet_share(window: Span, evaluated: Span) -> float:
    return float(np.clip((window.high - evaluated.high) / max(window.high - window.low, 1), 0, 1))


def _held_out(dataset: DatasetInfo) -> str | None:
    keys, model = dataset.spec.dataset, dataset.spec.model
    if isinstance(keys.split, TestFrom):
        return f"by time, from {keys.split.test_from.isoformat()}"
    repeated = f", repeated {count(len(dataset.summary.repeats), 'time')}" if keys.repeat else ""
    if isinstance(keys.split, NamedSplits):
        return f"as the sample {listing(keys.split.test)}{repeated}"
    if keys.is_split:
        return f"as the test split{repeated}"
    if keys.fold:
        rolling = "" if dataset.calendar.first_block_end is None else "rolling-origin "
        return f"by {rolling}cross-validation, in {count(len(dataset.summary.folds), 'fold')}{repeated}"
    if dataset.spec.forecast.origin:
        return "by time: each forecast was made at its own origin"
    if model and model.trained_until:
        _, training_ends = instant(model.trained_until, dataset.timezone)
        if training_ends < dataset.summary.tested.low:
            return f"by time: the model was trained until {model.trained_until.isoformat()}"
    return OWNERS_WORD if keys.held_out else None
