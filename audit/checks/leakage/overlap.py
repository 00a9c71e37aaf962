"""Evaluated rows that the model may have seen: in the training rows, or in another fold."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd

from audit.checks.leakage.row_hashes import ContentHashes
from audit.checks.partition import BinnedRows
from audit.core.columns import Columns, RowIds
from audit.core.finding import FindingKey
from audit.core.predictor import ScoredRows
from audit.dataset.binning.plan import BY_FOLD, BY_REPEAT
from audit.dataset.binning.sample import row_rates, sample_rates
from audit.dataset.loading import DatasetInfo
from audit.dataset.splits import NONE, TEST
from audit.engine.local import Partitioned, concatenate
from audit.scoring.evaluator import Evaluator, SliceSums
from audit.stats.arrays import Array, splitmix64

# Rows can share an id; an id and their contents, which makes them copies; their contents alone; or an entity.
OverlapKind = Literal["ids", "copies", "rows", "entities"]


@dataclass(frozen=True, eq=False)
class SeenRows:
    sums: SliceSums  # of the unseen rows, and then the seen ones
    listed: list[RowIds]


@dataclass(frozen=True, eq=False)
class OverlapCounts:
    rows: int
    decoys: int  # that match too
    chance: float | None = None  # for copies: that two unrelated rows have the same contents
    seen: SeenRows | None = None


@dataclass(frozen=True, eq=False)
class _Candidates(Columns):
    """Usable rows, to be shuffled by the key on which they may match."""

    match: Array
    side: Array  # rows on different sides must not match
    evaluated: Array
    decoy: Array | None = None
    scored: ScoredRows | None = None
    ids: RowIds | None = None


def find_overlap(
    rows: Partitioned[BinnedRows], sample: BinnedRows, evaluator: Evaluator, dataset: DatasetInfo
) -> dict[OverlapKind, OverlapCounts]:
    """Count each kind of overlap on keys alone. Predictions travel only where there is overlap to judge."""

    def search(kind: OverlapKind) -> OverlapCounts:
        if kind == "rows":
            candidates = rows.map(partial(_with_decoys, backs=_contents(sample).back))
        else:
            candidates = rows.map(partial(_candidates, kind=kind))
        counts = candidates.shuffle("match").sum(_count_matches)
        if counts.rows <= counts.decoys or kind == "ids":
            return counts
        scored = rows.map(partial(_candidates, kind=kind, with_predictions=True)).shuffle("match")
        return replace(counts, seen=scored.sum(partial(_sum_seen, evaluator=evaluator)))

    found: dict[OverlapKind, OverlapCounts] = {}
    if dataset.spec.dataset.id:
        found["ids"] = search("ids")
        if found["ids"].rows:
            found["copies"] = replace(search("copies"), chance=_chance_of_same_contents(sample, dataset))
    if len(dataset.features) > 1 or _contents(sample).has_long_text is not None:
        found["rows"] = search("rows")
    if dataset.spec.dataset.entity:
        found["entities"] = search("entities")
    return found


def overlap_finding(kind: OverlapKind) -> FindingKey:
    """Return the rule and subject under which a kind of overlap is reported."""
    return "leakage.overlap", None if kind == "copies" else kind


def _contents(rows: BinnedRows) -> ContentHashes:
    assert rows.contents
    return rows.contents


def _match_keys(rows: BinnedRows, kind: OverlapKind) -> Array:
    if kind == "copies":
        return np.asarray(splitmix64(_contents(rows).whole) ^ rows.data.key)
    if kind == "rows":
        return _contents(rows).whole
    return rows.data.key if kind == "ids" else rows.data.entity


def _within_repeat(keys: Array, rows: BinnedRows, chosen: Array | slice = slice(None)) -> Array:
    """Each repeat splits the cases anew, so rows of different repeats never match."""
    return keys ^ splitmix64(rows.slices[BY_REPEAT][chosen]) if BY_REPEAT in rows.slices else keys


def _sides(rows: BinnedRows) -> Array:
    """Each fold is a side. Without folds, all that the model learnt from is one."""
    return rows.slices[BY_FOLD] if BY_FOLD in rows.slices else (rows.data.split == TEST).view(np.int8)


def _is_sought(rows: BinnedRows, kind: OverlapKind) -> Array:
    """Mark the evaluated cases. Among free texts, a short one such as "Thanks" is no sign of a copy."""
    evaluated, has_long_text = rows.data.counted_once().split == TEST, _contents(rows).has_long_text
    return np.asarray(evaluated if kind != "rows" or has_long_text is None else evaluated & has_long_text)


def _candidates(rows: BinnedRows, kind: OverlapKind, with_predictions: bool = False) -> _Candidates:
    keys = _within_repeat(_match_keys(rows, kind), rows)
    candidates = _Candidates(keys, _sides(rows), _is_sought(rows, kind))
    if with_predictions:
        candidates = replace(candidates, scored=rows.models[0], ids=rows.ids)
    usable = rows.data.split != NONE
    return candidates if usable.all() else candidates.take(np.flatnonzero(usable))


def _with_decoys(rows: BinnedRows, backs: Array) -> _Candidates:
    """Add beside each evaluated row one with the same first half, and the second half of a row drawn at random.

    How often those decoys match shows how many identical rows chance alone would give. A long text never recurs by
    chance, so its decoy matches nothing.
    """
    real, contents, evaluated = _candidates(rows, "rows"), _contents(rows), _is_sought(rows, "rows")
    if contents.has_long_text is None:
        back = backs[(splitmix64(~rows.data.key[evaluated]) % np.uint64(len(backs))).astype(np.intp)]
    else:
        back = ~contents.back[evaluated]
    keys, everywhere = ContentHashes(contents.front[evaluated], back).whole, np.ones(len(back), bool)
    decoys = _Candidates(_within_repeat(keys, rows, evaluated), _sides(rows)[evaluated], everywhere, decoy=everywhere)
    return concatenate([replace(real, decoy=np.zeros(len(real), bool)), decoys])


def _is_seen(rows: _Candidates) -> Array:
    """Mark the evaluated rows whose key a real row on another side has too."""
    ordered = np.sort(rows.match)
    repeated = np.unique(ordered[1:][ordered[1:] == ordered[:-1]])
    seen = np.zeros(len(rows), bool)
    if len(repeated):
        group = pd.Index(repeated).get_indexer(pd.Index(rows.match))
        grouped = np.flatnonzero(group >= 0)
        real = grouped if rows.decoy is None else grouped[~rows.decoy[grouped]]
        lowest_side, highest_side = np.full(len(repeated), np.iinfo(np.int32).max), np.full(len(repeated), -1)
        np.minimum.at(lowest_side, group[real], rows.side[real].astype(int))
        np.maximum.at(highest_side, group[real], rows.side[real].astype(int))
        own_side, own_group = rows.side[grouped], group[grouped]
        seen[grouped] = (lowest_side[own_group] < own_side) | (highest_side[own_group] > own_side)
    return np.asarray(seen & rows.evaluated)


def _count_matches(rows: _Candidates) -> OverlapCounts:
    seen = _is_seen(rows)
    decoys = 0 if rows.decoy is None else int(seen[rows.decoy].sum())
    return OverlapCounts(rows=int(seen.sum()) - decoys, decoys=decoys)


def _sum_seen(rows: _Candidates, evaluator: Evaluator) -> SeenRows:
    assert rows.scored is not None
    seen = _is_seen(rows)
    evaluated = evaluator.complete(rows.scored.take(rows.evaluated))
    sums = evaluator.slice_sums(evaluated, seen[rows.evaluated].view(np.int8), 2)
    return SeenRows(sums, [] if rows.ids is None else [rows.ids.take(seen)])


def _chance_of_same_contents(sample: BinnedRows, dataset: DatasetInfo) -> float:
    """Estimate how often two unrelated rows agree. Rows with one id are unrelated if each file numbers its own."""
    weight = 1 / row_rates(sample.data, sample_rates(dataset))
    _, contents = np.unique(_contents(sample).whole, return_inverse=True)
    by_contents = np.bincount(contents, weight)
    pairs = weight.sum() ** 2 - weight @ weight
    return float(max(by_contents @ by_contents - weight @ weight, 0) / pairs) if pairs else 1.0
