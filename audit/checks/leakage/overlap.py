"""Evaluated rows that the model may have seen: in the training rows, or in another fold."""

from functools import partial
from operator import attrgetter
from typing import Any, NotRequired, TypedDict

import numpy as np
import pandas as pd

from audit.checks.partition import Prepared
from audit.core.task import MAIN, Rows
from audit.dataset.binning.sample import sample_rates
from audit.dataset.loading import Table
from audit.dataset.parsing import frame
from audit.dataset.splits import NONE, TEST
from audit.engine.local import Partitioned
from audit.scoring.evaluator import Judge, Sliced, columns_of, identify
from audit.stats.arrays import Array, splitmix64


class Shared(TypedDict):
    rows: int
    decoys: int
    chance: NotRequired[float]  # that two unrelated rows have the same contents
    sliced: NotRequired[Sliced]  # unseen, then seen
    listed: NotRequired[list[pd.DataFrame]]


def find_overlap(prepared: Partitioned, judge: Judge, sample: Prepared) -> dict[str, Shared]:
    """Counts first, on keys alone. Predictions travel only where there is overlap to judge."""
    table, rows = judge.plan.table, prepared.map(attrgetter("rows"))
    dataset = table.spec.dataset
    carried = (*columns_of(sample.rows, MAIN), "row", *(name for name in sample.rows if name.startswith("id:")))
    possible = {"ids": dataset.id, "copies": dataset.id, "rows": len(table.features) > 1, "entities": dataset.entity}
    found: dict[str, Shared] = {}
    for kind in possible:
        if not possible[kind] or (kind == "copies" and not found["ids"]["rows"]):
            continue
        arrange = partial(_with_decoys, backs=sample.rows["back"]) if kind == "rows" else partial(_keyed, kind=kind)
        found[kind] = shared = rows.map(arrange).shuffle("match").sum(_count)
        if shared["rows"] > shared["decoys"] and kind != "ids":
            matched = rows.map(partial(_keyed, kind=kind, carried=carried)).shuffle("match")
            shared |= matched.sum(partial(_seen_and_unseen, judge=judge))
    if "copies" in found:
        found["copies"]["chance"] = _chance_of_same_contents(sample, table)
    return found


def _match_keys(rows: Rows, kind: str) -> Array:
    if kind in ("ids", "entities"):
        return rows["key" if kind == "ids" else "unit"]
    contents = rows["front"] ^ splitmix64(rows["back"])
    if kind == "rows":
        return np.asarray(contents)
    # One id at two times is two observations.
    time = splitmix64(rows["time"].view(np.uint64)) if "time" in rows else np.uint64(0)
    return np.asarray(splitmix64(contents ^ time) ^ rows["key"])


def _side(rows: Rows) -> Array:
    """Rows on different sides must not match. Without folds, all that the model learnt from is one side."""
    return rows["fold"] if "fold" in rows else (rows["part"] == TEST).view(np.int8)


def _keyed(rows: Rows, kind: str, carried: tuple[str, ...] = ()) -> pd.DataFrame:
    usable = np.flatnonzero(rows["part"] != NONE) if (rows["part"] == NONE).any() else slice(None)
    columns = {"match": _match_keys(rows, kind), "side": _side(rows), "judged": rows["part"] == TEST}
    return frame({name: values[usable] for name, values in (columns | {name: rows[name] for name in carried}).items()})


def _with_decoys(rows: Rows, backs: Array) -> pd.DataFrame:
    """Beside each evaluated row, one with the same first half and the second half of a row drawn at random.

    How often those decoys match shows how many identical rows chance alone would give.
    """
    real = _keyed(rows, "rows").assign(decoy=False)
    judged = rows["part"] == TEST
    back = backs[(splitmix64(~rows["key"][judged]) % np.uint64(len(backs))).astype(np.intp)]
    decoys = {
        "match": rows["front"][judged] ^ splitmix64(back),
        "side": _side(rows)[judged],
        "judged": True,
        "decoy": True,
    }
    return pd.concat([real, frame(decoys)], ignore_index=True)


def _seen(rows: pd.DataFrame) -> Array:
    """Whether a real row on another side has the same key."""
    match, side = rows["match"].to_numpy(), rows["side"].to_numpy()
    ordered = np.sort(match)
    repeated = np.unique(ordered[1:][ordered[1:] == ordered[:-1]])
    found = np.zeros(len(rows), bool)
    if len(repeated):
        group = pd.Index(repeated).get_indexer(match)
        at = np.flatnonzero(group >= 0)
        real = at[~rows["decoy"].to_numpy()[at]] if "decoy" in rows else at
        least, most = np.full(len(repeated), np.iinfo(np.int32).max), np.full(len(repeated), -1)
        np.minimum.at(least, group[real], side[real].astype(int))
        np.maximum.at(most, group[real], side[real].astype(int))
        found[at] = (least[group[at]] < side[at]) | (most[group[at]] > side[at])
    return np.asarray(found & rows["judged"].to_numpy())


def _count(rows: pd.DataFrame) -> Shared:
    found = _seen(rows)
    decoys = int(found[rows["decoy"].to_numpy()].sum()) if "decoy" in rows else 0
    return Shared(rows=int(found.sum()) - decoys, decoys=decoys)


def _seen_and_unseen(matched: pd.DataFrame, judge: Judge) -> dict[str, Any]:
    judged = matched["judged"].to_numpy()
    found = _seen(matched)[judged]
    rows = {name: matched[name].to_numpy()[judged] for name in matched.columns}
    sliced = judge.sliced(judge.completed(columns_of(rows, MAIN), [judge.model]), found.view(np.int8), 2)
    return {"sliced": sliced, "listed": [identify(rows, found)] if judge.plan.keep_ids else []}


def _chance_of_same_contents(sample: Prepared, table: Table) -> float:
    """That two unrelated rows agree, as rows with one id are where each file numbers its rows from 1."""
    rows = sample.rows
    rates = sample_rates(table)
    weight = 1 / rates[(rows["part"] == TEST).astype(int), rows["y"] if rates.shape[1] > 1 else 0]
    contents = _match_keys(rows | {"key": np.zeros_like(rows["key"])}, "copies")
    by_contents = np.bincount(np.unique(contents, return_inverse=True)[1], weight)
    pairs = weight.sum() ** 2 - weight @ weight
    return float(max(by_contents @ by_contents - weight @ weight, 0) / pairs) if pairs else 1.0
