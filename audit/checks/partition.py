"""A partition as plain arrays, with its features binned."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from audit.checks.leakage.row_hashes import halves, row_hashes
from audit.checks.leakage.timing import timing_flags
from audit.core.task import Rows
from audit.dataset.account import REASONS
from audit.dataset.binning.plan import Plan
from audit.dataset.loading import Table
from audit.dataset.splits import NONE
from audit.stats.arrays import Array, bin_of
from audit.utils.threads import thread_map

BUCKETS = 500
SLICE_BUCKETS = 100
_KEPT = {"y", "part", "reason", "row", "key", "unit", "weight", "time", "settles", "outcome_at", "absent"}
_KEPT_PREFIXES = ("time:", "cost:", "decision:", "flag:", "delay:", "last_outcome")


@dataclass(frozen=True)
class Prepared:
    rows: Rows
    bins: Array  # by probe, then row


def prepare(typed: pd.DataFrame, plan: Plan) -> Prepared:
    table = plan.table
    rows = {name: typed[name].to_numpy() for name in typed.columns if name in _KEPT or name.startswith(_KEPT_PREFIXES)}
    rows["bucket"] = (rows["unit"] % np.uint64(BUCKETS)).astype(np.int16)
    rows |= timing_flags(typed, table.spec) | _outputs(typed, table)
    rows |= {column: grouping.coded(typed[column]) for column, grouping in plan.groups.items()}
    if plan.keep_ids:
        rows |= {name: typed[name].array for name in typed.columns if name.startswith("id:")}
    if plan.days is not None:
        rows["day"] = np.where(np.isnan(rows["time"]), NONE, bin_of(plan.days, rows["time"]) - 1)
    if plan.has_sides:
        sides = halves([feature.name for feature in table.features])
        rows["front"], rows["back"] = thread_map(lambda names: row_hashes(typed, names), sides, len(typed))
    bins = np.empty((len(plan.probes), len(typed)), np.uint8)

    def fill(index: int) -> None:
        bins[index] = plan.probes[index].bins(typed)

    thread_map(fill, range(len(plan.probes)), len(typed))
    return Prepared(rows, bins)


def _outputs(typed: pd.DataFrame, table: Table) -> Rows:
    """Numbered by class in place of their order in the spec, and turned so that a high score is positive."""
    outputs = {}
    for index, model in enumerate(table.spec.models):
        codes = table.classes.codes_of(model.class_scores, "model.class_scores") if table.classes else []
        for at in range(len(model.outputs)):
            values = typed[f"output:{index}:{at}"].to_numpy()
            outputs[f"output:{index}:{codes[at] if codes else 0}"] = (
                values if model.direction == "higher" else 0.0 - values
            )
    return outputs


def unlabelled(rows: Rows) -> Array:
    return np.isin(rows["reason"], [REASONS.index("missing_label"), REASONS.index("label_absent")])
