"""Joining predictions and labels to the dataset, by id or by position."""

from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd
from pandas.api.extensions import take

from audit.dataset.data import Records
from audit.dataset.features import Feature
from audit.dataset.keys import category_hashes
from audit.dataset.opening import Sources
from audit.dataset.parsing import (
    ColumnParser,
    JoinKeys,
    ParsedDataset,
    ParsedLabels,
    ParsedOutcome,
    ParsedPredictions,
)
from audit.dataset.positions import first_row
from audit.dataset.records import record_columns
from audit.dataset.roles import outcome_times
from audit.dataset.splits import TEST, split_codes
from audit.engine.local import Partitioned, Table
from audit.errors import InputError
from audit.io.sources import Source
from audit.stats.arrays import Array, splitmix64


class RepeatedIds(InputError):
    """Raised apart, since ids that differ only in leading zeros look repeated at first."""


def parse_and_join(
    parser: ColumnParser, sources: Sources, features: list[Feature], own_models: list[int]
) -> tuple[Partitioned[ParsedDataset], list[Partitioned[Records]]]:
    """Parse the dataset and join its labels and predictions to it; and parse each table of dated records.

    `own_models` are those whose predictions the dataset holds itself.
    """
    spec = parser.spec

    def parser_of(source: Source) -> ColumnParser:
        return replace(parser, schema=source.schema)

    times = outcome_times(spec)
    own_times = [role for role, named in times.items() if sources.holder_of(named.column) is sources.dataset]
    rows = sources.dataset.partitions.map(
        partial(parser.dataset, features=features, models=own_models, times=own_times)
    )
    if spec.dataset.id:
        rows.map(_only_keys).shuffle("key").sum(_refuse_repeated_ids)
    if source := sources.labels:
        other_times = [role for role in times if role not in own_times]
        labels = source.partitions.map(partial(parser_of(source).labels, times=other_times))
        rows = rows.join(labels, "key", partial(_join_labels, source=source.name))
    for source, models in sources.predictions:
        start = 0 if spec.dataset.id else first_row(source, sources.dataset, sources.in_order)
        predictions = source.partitions.map(partial(parser_of(source).predictions, models=models, first_row=start))
        rows = rows.join(predictions, "key", partial(_join_predictions, source=source.name))
    records = []
    for source, table in zip(sources.records, spec.timing.tables, strict=True):
        kinds = record_columns(spec, table, source.schema, features)
        records.append(source.partitions.map(partial(parser_of(source).records, table=table, kinds=kinds)))
    return rows, records


def _join_labels(rows: ParsedDataset, labels: ParsedLabels, source: str) -> ParsedDataset:
    found = _match(rows, labels, "label", source)
    outcome = _at(labels.outcome, found)
    return replace(
        rows, outcome=ParsedOutcome(outcome.label, rows.outcome.times | outcome.times), label_absent=found < 0
    )


def _join_predictions(rows: ParsedDataset, other: ParsedPredictions, source: str) -> ParsedDataset:
    found = _match(rows, other, "prediction", source)
    joined = {index: _at(prediction, found) for index, prediction in other.predictions.items()}
    return replace(rows, predictions=rows.predictions | joined)


def _at(table: Table, positions: Array) -> Table:
    """Take rows by position, with empty ones at -1."""
    return table.map_columns(lambda column: take(column, positions, allow_fill=True))


def _match(rows: JoinKeys, other: JoinKeys, what: Literal["label", "prediction"], source: str) -> Array:
    """Find each row's position in the other table, or -1."""
    by_split = other.split is not None and rows.split is not None
    by_repeat = other.repeat is not None and rows.repeat is not None
    theirs, ours = _index(other, by_split, by_repeat), _index(rows, by_split, by_repeat)
    if not theirs.is_unique:
        raise InputError(
            f"'{source}' has more than one {what} for the id '{_first_id(other, theirs.duplicated())}'. "
            f"Keep one {what} for each id."
        )
    found: Array = theirs.get_indexer(ours)
    orphans = np.bincount(found + 1, minlength=len(other) + 1)[1:] == 0
    # A table of outcomes often covers more than the rows that were scored.
    if orphans.any() and what == "prediction":
        raise InputError(
            f"'{source}' has predictions for ids that are not in the dataset, such as '{_first_id(other, orphans)}'. "
            "Check that both files are from the same run, and that dataset.id names the right column."
        )
    # An id in several splits means its test row, unless it is one case in several repeats.
    if rows.split is not None and not by_split and rows.repeat is None and not ours.is_unique:
        found[ours.duplicated(keep=False) & (split_codes(rows.split) != TEST)] = -1
    return found


def _only_keys(rows: JoinKeys) -> JoinKeys:
    return JoinKeys(rows.row, rows.key, rows.ids, rows.split, rows.repeat)


def _refuse_repeated_ids(rows: JoinKeys) -> None:
    repeated = _index(rows, by_split=True, by_repeat=True).duplicated()
    if repeated.any():
        where = "the dataset" if rows.split is None else "one split of the dataset"
        where = where if rows.repeat is None else "one repeat"
        raise RepeatedIds(
            f"The id '{_first_id(rows, repeated)}' stands more than once in {where}. "
            "Remove the repeats, or list under dataset.id all the columns that tell rows apart. "
            "For several rows of one customer, use dataset.entity; for repeated cross-validation, dataset.repeat."
        )


def _index(rows: JoinKeys, by_split: bool, by_repeat: bool) -> pd.Index:
    keys = rows.key ^ splitmix64(split_codes(rows.split)) if by_split and rows.split is not None else rows.key
    return pd.Index(keys ^ category_hashes(rows.repeat) if by_repeat and rows.repeat is not None else keys)


def _first_id(rows: JoinKeys, marked: Array) -> str:
    position = int(np.argmax(marked))
    return ", ".join(str(column[position]) for column in rows.ids.values())
