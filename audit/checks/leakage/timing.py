"""Comparing the time at which something became known with the time of the decision."""

from typing import TypedDict

import numpy as np
import pandas as pd

from audit.core.task import Rows
from audit.dataset.splits import NONE, TEST
from audit.spec.models import Spec
from audit.stats.arrays import Array, sum_by
from audit.stats.tally import Tally

FINE, LATE, BACKFILLED, UNDECIDED, UNKNOWN = range(5)
OUTCOME_FIRST = "outcome-first"


class FlagTally(TypedDict):
    counts: Array  # evaluated rows, by flag
    training: int  # offending rows among the others
    delays: Tally


def offends(flag: Array) -> Array:
    return np.asarray((flag == LATE) | (flag == BACKFILLED))


def first_that_holds(conditions: list[Array], flags: list[int]) -> Array:
    return np.select(conditions, flags, UNKNOWN).astype(np.int8)


def timing_flags(rows: pd.DataFrame, spec: Spec) -> Rows:
    """`flag:NAME` and `delay:NAME` for each timestamp, and for the outcome."""
    flags: Rows = {}
    if "time" not in rows:
        return flags
    first, last = rows["time"].to_numpy(), rows["time:last"].to_numpy()
    for feature, column in spec.timing.known_at.items():
        known, known_by = rows[f"known:{column}"].to_numpy(), rows[f"known:{column}:last"].to_numpy()
        # An empty value that is filled in later has told the model nothing.
        conditions = [rows[f"feature:{feature}"].isna().to_numpy(), known > last, known_by <= first, known <= last]
        flags[f"flag:timestamp:{feature}"] = first_that_holds(conditions, [FINE, LATE, FINE, UNDECIDED])
        flags[f"delay:timestamp:{feature}"] = known - first
    if "outcome_at" in rows:
        known, known_by = rows["outcome_at"].to_numpy(), rows["outcome_at:last"].to_numpy()
        # An outcome that never happened has no time, and one stamped with the decision's own instant is in time.
        conditions = [np.isnan(known), known_by < first, known >= last, known < last]
        flags[f"flag:{OUTCOME_FIRST}"] = first_that_holds(conditions, [FINE, LATE, FINE, UNDECIDED])
        flags[f"delay:{OUTCOME_FIRST}"] = first - known
    return flags


def tally_flags(rows: Rows) -> dict[str, FlagTally]:
    evaluated, others = rows["part"] == TEST, (rows["part"] != TEST) & (rows["part"] != NONE)
    tallies = {}
    for name in (column[5:] for column in rows if column.startswith("flag:")):
        flag = rows[f"flag:{name}"]
        delays = rows[f"delay:{name}"][evaluated & offends(flag)]
        scale = 10.0 ** np.floor(np.log10(np.maximum(delays, 1)) - 3)  # four digits are plenty, and bound the tally
        tallies[name] = FlagTally(
            counts=sum_by(flag[evaluated], (UNKNOWN + 1,)),
            training=int(offends(flag[others]).sum()),
            delays=Tally.of(np.round(delays / scale) * scale, {"weight": np.ones(len(delays))}),
        )
    return tallies
