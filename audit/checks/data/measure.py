"""What the evaluated rows are: their classes, their period, and how they were held out."""

import numpy as np

from audit.checks.data.result import Data
from audit.dataset.loading import Table
from audit.dataset.splits import TEST
from audit.spec.dataset import TestFrom
from audit.utils.clock import instant, show_time


def describe_data(table: Table) -> Data:
    dataset, census = table.spec.dataset, table.census
    data = Data(held_out=_held_out(table), weighted=bool(dataset.weight), absent_labels=census["absent"])
    records = sum(each.rows for each in table.inputs if each.role == "labels")
    data.unmatched_labels = max(records - census["labels_joined"], 0)
    if table.classes:
        data.classes, data.class_rows = table.classes.names, census["rows"][TEST].astype(int).tolist()
    if "time" in census:
        zone, window = dataset.read.timezone, table.calendar.window
        tested, read = census["time"][TEST], census["time"]["read"]
        data.period = (show_time(tested.low, zone), show_time(tested.high, zone)) if tested else None
        data.latest = show_time(read.high, zone) if read else None
        if window:
            data.window = show_time(window.low, zone), show_time(window.high - 1, zone)
            ended = census["time"]["ended"].high
            data.quiet_share = float(np.clip((window.high - ended) / max(window.high - window.low, 1), 0, 1))
    return data


def _held_out(table: Table) -> str | None:
    dataset, model = table.spec.dataset, table.spec.model
    if isinstance(dataset.split, TestFrom):
        return f"by time, from {dataset.split.test_from.isoformat()}"
    if dataset.is_split:
        return "as the test split"
    if dataset.fold:
        return f"by cross-validation, in {len(table.census['values']['fold'])} folds"
    until = model.trained_until if model else None
    if until and instant(until, dataset.read.timezone)[1] < table.census["time"][TEST].low:
        return f"by time: the model was trained until {until.isoformat()}"
    return "on the owner’s word" if dataset.held_out else None
