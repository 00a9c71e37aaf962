"""Evaluated rows that the model may have seen: in the training rows, or in another fold."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from audit.data.columns import frame
from audit.data.parts import Parts
from audit.data.splits import NONE, TEST
from audit.stats.arrays import Array, scramble
from audit.tasks.base import Rows


def match_keys(rows: Rows, kind: str) -> Array:
    if kind in ("ids", "entities"):
        return rows["key" if kind == "ids" else "unit"]
    contents = rows["front"] ^ scramble(rows["back"])
    if kind == "rows":
        return np.asarray(contents)
    # One id at two times is two observations.
    time = scramble(rows["time"].view(np.uint64)) if "time" in rows else np.uint64(0)
    return np.asarray(scramble(contents ^ time) ^ rows["key"])


def _side(rows: Rows) -> Array:
    """Rows on different sides must not match. Without folds, all that the model learnt from is one side."""
    return rows["fold"] if "fold" in rows else (rows["part"] == TEST).view(np.int8)


def keyed(rows: Rows, kind: str, carried: tuple[str, ...] = ()) -> pd.DataFrame:
    usable = np.flatnonzero(rows["part"] != NONE) if (rows["part"] == NONE).any() else slice(None)
    columns = {"match": match_keys(rows, kind), "side": _side(rows), "judged": rows["part"] == TEST}
    return frame({name: values[usable] for name, values in (columns | {name: rows[name] for name in carried}).items()})


def with_decoys(rows: Rows, backs: Array) -> pd.DataFrame:
    """Beside each evaluated row, one with the same first half and the second half of a row drawn at random.

    How often those decoys match shows how many identical rows chance alone would give.
    """
    real = keyed(rows, "rows").assign(decoy=False)
    judged = rows["part"] == TEST
    back = backs[(scramble(~rows["key"][judged]) % np.uint64(len(backs))).astype(np.intp)]
    decoys = {
        "match": rows["front"][judged] ^ scramble(back),
        "side": _side(rows)[judged],
        "judged": True,
        "decoy": True,
    }
    return pd.concat([real, frame(decoys)], ignore_index=True)


def seen(rows: pd.DataFrame) -> Array:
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


def _count(rows: pd.DataFrame) -> dict[str, int]:
    found = seen(rows)
    decoys = int(found[rows["decoy"].to_numpy()].sum()) if "decoy" in rows else 0
    return {"rows": int(found.sum()) - decoys, "decoys": decoys}


def count_overlap(rows: Parts, kind: str, backs: Array) -> dict[str, Any]:
    arrange = partial(with_decoys, backs=backs) if kind == "rows" else partial(keyed, kind=kind)
    return dict(rows.map(arrange).by_key("match").sum(_count))
