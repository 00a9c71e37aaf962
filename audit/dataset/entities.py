"""Steps that need all rows of an entity in one partition: feature history, last outcomes, and shared entities."""

from typing import Any, TypedDict

import numpy as np
import pandas as pd

from audit.checks.leakage.row_hashes import value_hashes
from audit.checks.leakage.timing import BACKFILLED, FINE, LATE, UNDECIDED, first_that_holds
from audit.dataset.parsing import frame
from audit.dataset.splits import NONE, TEST
from audit.stats.arrays import Array, splitmix64


def _latest_by(units: Array, times: Array, record_units: Array, record_times: Array, rank: Array) -> Array:
    """For each row, the record of its entity that ranks highest among those available by its time; else -1."""
    found = np.full(len(units), -1)
    timed, usable = np.flatnonzero(~np.isnan(times)), np.flatnonzero(~np.isnan(record_times))
    timed, usable = timed[np.argsort(times[timed])], usable[np.argsort(record_times[usable])]
    records = frame({"unit": record_units[usable], "time": record_times[usable], "rank": rank[usable]})
    records["rank"] = records.groupby("unit", sort=False)["rank"].cummax()
    best = pd.merge_asof(frame({"unit": units[timed], "time": times[timed]}), records, on="time", by="unit")["rank"]
    found[timed] = np.r_[np.argsort(rank), -1][best.fillna(-1).to_numpy(int)]
    return found


def _ranks(*keys: Array) -> Array:
    """Each record's place when sorted by the keys, of which the last counts most."""
    return np.argsort(np.lexsort(keys))


def look_up_history(rows: pd.DataFrame, history: pd.DataFrame) -> pd.DataFrame:
    """Adds `flag:history:FEATURE`, and `delay:history:FEATURE` in microseconds."""
    history = history[history["valid"].notna()]
    units, record_units = rows["unit"].to_numpy(), history["unit"].to_numpy()
    first, last, valid = rows["time"].to_numpy(), rows["time:last"].to_numpy(), history["valid"].to_numpy()
    recorded = "recorded" if "recorded" in history else "valid"
    earliest = np.fmax(valid, history[recorded].to_numpy())
    latest = np.fmax(history["valid:last"].to_numpy(), history[f"{recorded}:last"].to_numpy())
    rank = _ranks(history["row"].to_numpy(), earliest, valid)
    surely, perhaps = (_latest_by(units, by, record_units, at, rank) for by, at in ((first, latest), (last, earliest)))
    added: dict[str, Any] = {}
    for column in history.columns[history.columns.str.startswith("feature:")]:
        held, stored = value_hashes(rows[column]), value_hashes(history[column])
        in_time, on_the_day = ((at >= 0) & (np.r_[stored, np.uint64(0)][at] == held) for at in (surely, perhaps))
        # The same lookup backwards in time finds the next record with the value that the row holds.
        pairs, record_pairs = splitmix64(units) ^ held, splitmix64(record_units) ^ stored
        following = _latest_by(pairs, -(last + 1), record_pairs, -earliest, _ranks(-earliest))
        earlier = _latest_by(pairs, first, record_pairs, latest, rank) >= 0
        backfilled = np.r_[valid, np.nan][following] <= last
        empty = rows[column].isna().to_numpy()
        conditions = [in_time | empty, on_the_day, backfilled, following >= 0, earlier]
        name = column.replace("feature:", "history:", 1)
        added[f"flag:{name}"] = first_that_holds(conditions, [FINE, UNDECIDED, BACKFILLED, LATE, FINE])
        added[f"delay:{name}"] = np.r_[earliest, np.nan][following] - first
    return rows.assign(**added)


def add_last_outcome(rows: pd.DataFrame) -> pd.DataFrame:
    """Adds `last_outcome`: that of the entity's latest earlier row whose outcome was known by then."""
    time, y = rows["time"].to_numpy(), rows["y"].to_numpy(float)
    known = rows["time:last"].to_numpy() + 1
    if "settles" in rows:
        known = np.maximum(known, rows["settles"].to_numpy())
    elif "outcome_at" in rows:
        known = np.maximum(known, rows["outcome_at:last"].to_numpy())
    labelled = np.isfinite(y) & ((y >= 0) | (rows["y"].dtype.kind == "f"))
    units = rows["unit"].to_numpy()
    found = _latest_by(units, time, units, np.where(labelled, known, np.nan), _ranks(rows["row"].to_numpy(), time))
    return rows.assign(last_outcome=np.r_[y, np.nan][found])


class EntityCounts(TypedDict):
    evaluated: int
    rows: float  # this and the next: of the usable rows of each entity
    squares: float
    with_last_outcome: int  # evaluated rows


def count_entities(rows: pd.DataFrame) -> EntityCounts:
    units, part = rows["unit"].to_numpy(), rows["part"].to_numpy()
    sizes = np.unique(units[part != NONE], return_counts=True)[1].astype(float)
    evaluated = part == TEST
    repeated = rows["last_outcome"].notna().to_numpy()[evaluated].sum() if "last_outcome" in rows else 0
    return EntityCounts(
        evaluated=len(pd.unique(units[evaluated])), rows=sizes.sum(), squares=sizes @ sizes, with_last_outcome=repeated
    )


def design_effect(counts: EntityCounts | None) -> float:
    """How many rows count as one independent case at worst, in tests on plain counts."""
    return counts["squares"] / counts["rows"] if counts else 1.0
