"""Joining predictions and labels to the dataset, by id or by position."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from audit.dataset.features import Feature
from audit.dataset.opening import Sources
from audit.dataset.parsing import ColumnParser, frame
from audit.dataset.positions import first_row
from audit.dataset.roles import outcome_times
from audit.dataset.splits import TEST, split_codes
from audit.engine.local import Partitioned
from audit.errors import InputError
from audit.io.sources import Source
from audit.stats.arrays import Array, splitmix64


class RepeatedIds(InputError):
    """Raised apart, since ids that differ only in leading zeros look repeated at first."""


def joined(
    parser: ColumnParser, sources: Sources, features: list[Feature], own_models: list[int]
) -> tuple[Partitioned, list[Partitioned]]:
    """The typed dataset with its labels and predictions, and each typed history."""
    spec = parser.spec

    def typed(source: Source, step: Callable[..., pd.DataFrame], **details: Any) -> Partitioned:
        return source.parts.map(partial(step, replace(parser, schema=source.schema), **details))

    holders = {role: sources.holder_of(name) for role, (_, name) in outcome_times(spec).items()}
    own_times = [role for role, source in holders.items() if source is sources.dataset]
    with_labels = [role for role in holders if role not in own_times]
    parts = typed(sources.dataset, ColumnParser.dataset, features=features, models=own_models, times=own_times)
    if spec.dataset.id:
        parts.map(_identities).shuffle("key").sum(_refuse_repeated_ids)
    if sources.labels:
        labels = typed(sources.labels, ColumnParser.labels, times=with_labels)
        parts = parts.join(labels, "key", partial(_join, what="label", source=sources.labels.name))
    for source, models in sources.predictions:
        offset = 0 if spec.dataset.id else first_row(source, sources.dataset, sources.in_order)
        predictions = typed(source, ColumnParser.predictions, models=models, offset=offset)
        parts = parts.join(predictions, "key", partial(_join, what="prediction", source=source.name))
    kinds = {feature.name: feature.kind for feature in features}
    pairs = zip(sources.histories, spec.timing.history, strict=True)
    return parts, [typed(source, ColumnParser.history, history=history, kinds=kinds) for source, history in pairs]


def _identities(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[[name for name in rows.columns if name in ("key", "split") or name.startswith("id:")]]


def _example(rows: pd.DataFrame, marked: Array) -> str:
    first = int(np.argmax(marked))
    return ", ".join(str(rows[name].iloc[first]) for name in rows.columns if name.startswith("id:"))


def _keys(rows: pd.DataFrame, by_split: bool) -> pd.Index:
    keys = rows["key"].to_numpy()
    return pd.Index(keys ^ splitmix64(split_codes(rows["split"])) if by_split else keys)


def _refuse_repeated_ids(rows: pd.DataFrame) -> int:
    by_split = "split" in rows
    if (repeated := _keys(rows, by_split).duplicated()).any():
        where = "one split of the dataset" if by_split else "the dataset"
        raise RepeatedIds(
            f"The id '{_example(rows, repeated)}' stands more than once in {where}. "
            "Remove the repeats, or list under dataset.id all the columns that tell rows apart. "
            "For several rows of one customer, use dataset.entity."
        )
    return 0


def _join(rows: pd.DataFrame, other: pd.DataFrame, what: str, source: str) -> pd.DataFrame:
    """Adds the other table's columns. `what` is 'prediction' or 'label'."""
    by_split = "split" in other and "split" in rows
    theirs, ours = _keys(other, by_split), _keys(rows, by_split)
    if not theirs.is_unique:
        raise InputError(
            f"'{source}' has more than one {what} for the id '{_example(other, theirs.duplicated())}'. "
            f"Keep one {what} for each id."
        )
    found = theirs.get_indexer(ours)
    orphans = np.bincount(found + 1, minlength=len(other) + 1)[1:] == 0
    # A table of outcomes often covers more than the rows that were scored.
    if orphans.any() and what == "prediction":
        raise InputError(
            f"'{source}' has predictions for ids that are not in the dataset, such as '{_example(other, orphans)}'. "
            "Check that both files are from the same run, and that dataset.id names the right column."
        )
    if "split" in rows and not by_split and not ours.is_unique:
        shared = ours.duplicated(keep=False)
        found[shared & (split_codes(rows["split"]) != TEST)] = -1
    added = {
        name: other[name].array.take(found, allow_fill=True)
        for name in other.columns
        if name not in ("row", "key", "split") and not name.startswith("id:")
    }
    if what == "label":
        added["absent"] = found < 0
    return frame({**dict(rows.items()), **{name: pd.Series(values, rows.index) for name, values in added.items()}})
