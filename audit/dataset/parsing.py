"""From the cells of one source to typed columns, by role."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from audit.core.columns import Column, Columns
from audit.dataset.data import FeatureColumn, Records, Timestamps
from audit.dataset.features import Feature
from audit.dataset.keys import key_hashes
from audit.dataset.roles import OutcomeTime, outcome_times
from audit.dataset.splits import in_usual_words
from audit.errors import InputError
from audit.io.pieces import UnparsedRows
from audit.io.schema import ColumnKind, PlaceholderPolicy, Schema
from audit.io.sources import SPLIT
from audit.io.text import as_text, categories
from audit.spec.dataset import Events, FeatureHistory, NamedSplits
from audit.spec.models import Spec
from audit.stats.arrays import Array, splitmix64
from audit.utils.threads import thread_map

STRAY = np.inf  # stands for text in a numeric feature
_LARGEST = 1e150  # its square is still a number


@dataclass(frozen=True, eq=False)
class JoinKeys(Columns):
    """What a source's rows are joined by."""

    row: Array
    key: Array
    ids: dict[str, Column]
    split: pd.Categorical | None  # in words that `split_codes` knows
    repeat: pd.Categorical | None


@dataclass(frozen=True, eq=False)
class ParsedOutcome(Columns):
    label: Array | pd.Categorical | None  # as written
    times: dict[OutcomeTime, Timestamps]


@dataclass(frozen=True, eq=False)
class ParsedPrediction(Columns):
    outputs: list[Array]
    predicted: pd.Categorical | None  # the hard decision, as written
    grade: pd.Categorical | None


@dataclass(frozen=True, eq=False)
class ParsedLabels(JoinKeys):
    outcome: ParsedOutcome


@dataclass(frozen=True, eq=False)
class ParsedPredictions(JoinKeys):
    predictions: dict[int, ParsedPrediction]  # by the model's place in the spec


@dataclass(frozen=True, eq=False)
class ParsedDataset(JoinKeys):
    """The fields of `EvaluationData`, before classes and splits are coded."""

    outcome: ParsedOutcome
    predictions: dict[int, ParsedPrediction]
    entity: Array
    time: Timestamps | None
    origin: Timestamps | None
    weight: Array | None
    exposure: Array | None
    fold: pd.Categorical | None
    features: dict[str, FeatureColumn]
    known_at: dict[str, Timestamps]
    costs: dict[str, Array]
    segments: dict[str, pd.Categorical]
    label_absent: Array | None = None


@dataclass(frozen=True)
class ColumnParser:
    """Parses the partitions of one source, as its schema says."""

    spec: Spec  # with names in place of its sources, which must not travel to a cluster's workers
    schema: Schema
    numeric_target: bool
    zeros_matter: bool  # whether 007 and 7 are different ids

    def dataset(
        self, raw: UnparsedRows, features: Sequence[Feature], models: list[int], times: Collection[OutcomeTime]
    ) -> ParsedDataset:
        """Parse the dataset, with the predictions of `models` and the outcome's `times` that it holds itself."""
        dataset, known_at = self.spec.dataset, self.spec.timing.known_at
        keys, predictions = self._keys(raw), self._predictions(raw, models)
        outcome = self._outcome(raw, times, with_label=not dataset.labels)
        entity = keys.key
        if dataset.entity:
            hashes, missing = self._entities(raw)
            entity = np.where(missing, splitmix64(~keys.row), hashes)  # a row with no entity is one of its own
        time = self._times(raw, dataset.time, "all") if dataset.time else None
        weight = self._numbers(raw, dataset.weight) if dataset.weight else None
        stamps = {column: self._times(raw, column, "past") for column in dict.fromkeys(known_at.values())}
        costs = {name: self._numbers(raw, column) for name, column in self.spec.decision.cost_columns.items()}
        parsed = thread_map(lambda feature: self._feature(raw, feature.name, feature.kind), features, len(raw.table))
        columns = {feature.name: column for feature, column in zip(features, parsed, strict=True)}
        return ParsedDataset(
            **vars(keys),
            outcome=outcome,
            predictions=predictions,
            entity=entity,
            time=time,
            origin=self._times(raw, origin, "all") if (origin := self.spec.forecast.origin) else None,
            weight=weight,
            exposure=self._numbers(raw, dataset.exposure) if dataset.exposure else None,
            fold=self.schema.groups(raw[dataset.fold], dataset.fold) if dataset.fold else None,
            features=columns,
            known_at={feature: stamps[column] for feature, column in known_at.items()},
            costs=costs,
            segments={name: self._segment(raw, name, columns.get(name)) for name in dataset.group_columns},
        )

    def labels(self, raw: UnparsedRows, times: Collection[OutcomeTime]) -> ParsedLabels:
        """Parse the table under `dataset.labels`."""
        return ParsedLabels(**vars(self._keys(raw)), outcome=self._outcome(raw, times, with_label=True))

    def predictions(self, raw: UnparsedRows, models: list[int], first_row: int) -> ParsedPredictions:
        """Parse a table of predictions. With no id, its first row belongs to the dataset's `first_row`."""
        return ParsedPredictions(**vars(self._keys(raw, first_row)), predictions=self._predictions(raw, models))

    def records(self, raw: UnparsedRows, table: FeatureHistory | Events, kinds: dict[str, ColumnKind]) -> Records:
        """Parse a table under `timing.history` or `timing.events`, with the columns that `kinds` names."""
        entity, _ = self._entities(raw)
        return Records(
            row=raw.start + np.arange(len(raw.table)),
            entity=entity,
            valid=self._times(raw, table.time),
            recorded=self._times(raw, table.recorded) if table.recorded else None,
            features={name: self._feature(raw, name, kind) for name, kind in kinds.items()},
        )

    def _keys(self, raw: UnparsedRows, first_row: int = 0) -> JoinKeys:
        dataset, columns = self.spec.dataset, raw.table.column_names
        names, rows = dataset.id, np.arange(len(raw.table)) + (raw.start + first_row)
        split_column = dataset.split_column or SPLIT
        split = categories(raw[split_column]) if split_column in columns else None
        if split is not None and isinstance(dataset.split, NamedSplits):
            split = in_usual_words(split, dataset.split)
        repeat = self.schema.groups(raw[dataset.repeat], dataset.repeat) if dataset.repeat in columns else None
        if not names:
            return JoinKeys(rows, splitmix64(rows), {}, split, repeat)
        keys, missing = key_hashes([(name, raw[name]) for name in names], zeros_matter=self.zeros_matter)
        if missing.any():
            raise InputError(
                f"Row {rows[missing][0] + 1:,} has no id in '{', '.join(names)}'. Fill it in or remove the row."
            )
        return JoinKeys(rows, keys, {name: as_text(raw[name]).to_pandas().array for name in names}, split, repeat)

    def _entities(self, raw: UnparsedRows) -> tuple[Array, Array]:
        columns = [(name, self.schema.entities(raw[name], name)) for name in self.spec.dataset.entity]
        return key_hashes(columns, zeros_matter=self.zeros_matter)

    def _outcome(self, raw: UnparsedRows, times: Collection[OutcomeTime], *, with_label: bool) -> ParsedOutcome:
        target, named = self.spec.dataset.target, outcome_times(self.spec)
        label: Array | pd.Categorical | None = None
        if with_label:
            label = self._numbers(raw, target) if self.numeric_target else categories(raw[target])
        blank: dict[OutcomeTime, PlaceholderPolicy] = {"outcome_at": "all", "settles": "past"}
        return ParsedOutcome(label, {role: self._times(raw, named[role].column, blank[role]) for role in times})

    def _predictions(self, raw: UnparsedRows, models: Iterable[int]) -> dict[int, ParsedPrediction]:
        predictions = {}
        for index in models:
            model = self.spec.models[index]
            outputs = [self._numbers(raw, name) for name in model.outputs]
            predicted = categories(raw[model.predicted]) if model.predicted else None
            grade = self.schema.groups(raw[model.grade], model.grade) if model.grade and index == 0 else None
            predictions[index] = ParsedPrediction(outputs, predicted, grade)
        return predictions

    def _segment(self, raw: UnparsedRows, name: str, as_feature: FeatureColumn | None) -> pd.Categorical:
        return as_feature if isinstance(as_feature, pd.Categorical) else self.schema.groups(raw[name], name)

    def _numbers(self, raw: UnparsedRows, name: str) -> Array:
        """Parse a column that may hold nothing but numbers and empty cells."""
        numbers, stray = self.schema.numbers(raw[name], name)
        if stray is not None:
            first = int(np.argmax(stray))
            raise InputError(
                f"Column '{name}' must hold numbers, but row {raw.start + first + 1:,} holds "
                f"'{str(raw[name][first])[:40]}' ({stray.sum():,} such in all). Correct or empty those cells; if it is "
                "a matter of decimal commas, set dataset.read.decimal."
            )
        huge = np.abs(numbers) > _LARGEST
        return np.where(huge, np.copysign(np.inf, numbers), numbers) if huge.any() else numbers

    def _times(self, raw: UnparsedRows, name: str, blank: PlaceholderPolicy = "none") -> Timestamps:
        return Timestamps(*self.schema.times(raw[name], name, blank=blank))

    def _feature(self, raw: UnparsedRows, name: str, kind: ColumnKind) -> FeatureColumn:
        if kind == "category":
            return categories(raw[name])
        if pa.types.is_integer(raw[name].type) and not raw[name].null_count:
            whole = raw[name].to_numpy()
            if whole.min(initial=0) >= -(2**24) and whole.max(initial=0) <= 2**24:
                return whole.astype(np.float32)  # exact, in half the memory
        if kind == "date":
            first, _ = self.schema.times(raw[name], name, strict=False)
            return first
        numbers, stray = self.schema.numbers(raw[name], name)
        if np.isinf(numbers).any():
            numbers = np.clip(numbers, -_LARGEST, _LARGEST)
        return numbers if stray is None else np.where(stray, STRAY, numbers)
