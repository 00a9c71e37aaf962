"""Steps that need all rows of an entity in one partition: looking up its records in time, and counting its rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from audit.dataset.data import EvaluationData
from audit.dataset.splits import NONE, TEST
from audit.stats.arrays import Array


@dataclass(frozen=True)
class EntityCounts:
    evaluated: int  # entities
    usable: int  # those with training rows alone too
    rows: float  # usable rows
    squares: float  # of each entity's usable rows
    with_one_positive: int  # evaluated entities of which exactly one row has the class or value 1

    @property
    def design_effect(self) -> float:
        """How many rows count as one independent case at worst, in tests on plain counts."""
        return self.squares / self.rows


def count_entities(data: EvaluationData) -> EntityCounts:
    """Count the entities of a partition that was shuffled by entity."""
    split = data.counted_once().split
    _, counts = np.unique(data.entity[split != NONE], return_counts=True)
    _, positives = np.unique(data.entity[(split == TEST) & (data.y == 1)], return_counts=True)
    sizes, evaluated = counts.astype(float), len(pd.unique(data.entity[split == TEST]))
    return EntityCounts(evaluated, len(sizes), sizes.sum(), float(sizes @ sizes), int((positives == 1).sum()))


def as_of_join(entities: Array, times: Array, record_entities: Array, record_times: Array, rank: Array) -> Array:
    """Find for each row the record of its entity that ranks highest among those available by its time; else -1."""
    timed, usable = np.flatnonzero(~np.isnan(times)), np.flatnonzero(~np.isnan(record_times))
    timed, usable = timed[np.argsort(times[timed])], usable[np.argsort(record_times[usable])]
    rows = pd.DataFrame({"entity": entities[timed], "time": times[timed]}, copy=False)
    records = pd.DataFrame({"entity": record_entities[usable], "time": record_times[usable]}, copy=False)
    records["rank"] = pd.Series(rank[usable]).groupby(records["entity"], sort=False).cummax()
    best_rank = pd.merge_asof(rows, records, on="time", by="entity")["rank"].fillna(-1).to_numpy(int)
    found = np.full(len(entities), -1)
    found[timed] = np.r_[np.argsort(rank), -1][best_rank]
    return found


def rank_by(*keys: Array) -> Array:
    """Return each record's place when sorted by the keys, of which the last counts most."""
    return np.argsort(np.lexsort(keys))


def order_in_time(entities: Array, times: Array, rows: Array) -> Array:
    """List the positions of the records that have a time, by entity, then by time, then by their row's number."""
    order = np.flatnonzero(~np.isnan(times))
    # Each sort is stable, and takes little time on what is already in order, as tables often are.
    for key in (rows, times, entities):
        order = order[np.argsort(key[order], kind="stable")]
    return order
