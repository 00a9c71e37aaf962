"""One partition of the rows, at each stage on its way to being summed."""

from dataclasses import dataclass, field, replace

import numpy as np

from audit.checks.baseline.simple_models import SimpleModels, last_outcomes
from audit.checks.forecast.naive import NaiveForecasts, naive_forecasts
from audit.checks.forecast.plan import ForecastPlan
from audit.checks.leakage.history import history_flags
from audit.checks.leakage.row_hashes import ContentHashes, hash_contents
from audit.checks.leakage.timing import SYNTHETIC, TimingFlags, TimingTest, row_flags, timestamp_flags
from audit.core.columns import Columns, RowIds
from audit.core.predictor import ScoredRows
from audit.dataset.binning.plan import Plan, SliceBy
from audit.dataset.data import EvaluationData, Records, Timestamps
from audit.dataset.splits import TEST
from audit.scoring.evaluator import Evaluator, Selection
from audit.scoring.predictors import buckets_of, scored_rows
from audit.stats.arrays import Array
from audit.utils.threads import thread_map


@dataclass(frozen=True, eq=False)
class EntityRows(Columns):
    """The rows, with what can be worked out only where all rows of an entity are together."""

    data: EvaluationData
    flags: dict[TimingTest, TimingFlags] = field(default_factory=dict)
    last_outcome: Array | None = None
    single_series: Array | None = None  # the same for all rows, where there is no entity to tell series apart
    naive: NaiveForecasts | None = None
    unit: Array | None = None  # what the bootstrap resamples, where that is not the entity

    @property
    def entity(self) -> Array:
        """The key by which they are shuffled."""
        return self.data.entity

    @property
    def series(self) -> Array:
        return self.data.entity if self.single_series is None else self.single_series

    def as_single_series(self) -> "EntityRows":
        return replace(self, single_series=np.zeros(len(self.data), np.uint64))

    def with_forecasts(self, plan: ForecastPlan) -> "EntityRows":
        naive = naive_forecasts(self.data, self.series, plan.cadence, plan.scale_lag)
        return replace(self, naive=naive, unit=plan.units(self.data, self.series))

    def with_history(self, records: Records) -> "EntityRows":
        return replace(self, flags=self.flags | history_flags(self.data, records))

    def with_synthetic(self, rows: Array) -> "EntityRows":
        return replace(self, flags=self.flags | {SYNTHETIC: row_flags(self.data, rows)})

    def with_last_outcome(self) -> "EntityRows":
        return replace(self, last_outcome=last_outcomes(self.data))


@dataclass(frozen=True, eq=False)
class BinnedRows:
    """The rows, with codes in place of their features and groups."""

    data: EvaluationData  # without the columns that the other fields stand for
    models: list[ScoredRows]
    entity_bucket: Array  # which keeps an entity's rows in one fold of the screen and of the scorecards
    bins: Array  # by the plan's features, then row
    slices: dict[SliceBy, Array]
    day: Array | None
    timing: dict[TimingTest, TimingFlags]
    last_outcome: Array | None
    naive: NaiveForecasts | None
    contents: ContentHashes | None
    ids: RowIds | None  # where offending rows are to be listed

    @property
    def bucket(self) -> Array:
        return self.models[0].bucket


@dataclass(frozen=True, eq=False)
class RowContext(Columns):
    """What the checks slice and count the evaluated rows by. The fields are those of `BinnedRows` and its `data`."""

    slices: dict[SliceBy, Array]
    day: Array | None
    timing: dict[TimingTest, Array]  # the flags' codes
    time: Timestamps | None
    naive: NaiveForecasts | None
    label_absent: Array | None
    ids: RowIds | None


@dataclass(frozen=True, eq=False)
class SelectedRows:
    selection: Selection
    context: RowContext  # in the order of `selection.evaluated`


def bin_rows(rows: EntityRows, plan: Plan, list_rows: bool) -> BinnedRows:
    """Code a partition as the plan says. The features themselves are then let go."""
    data = rows.data
    bins = np.empty((len(plan.features), len(data)), np.uint8)

    def fill(index: int) -> None:
        bins[index] = plan.features[index].bins(data)

    thread_map(fill, range(len(plan.features)), len(data))
    entity_bucket = buckets_of(data.entity)
    bucket = entity_bucket if rows.unit is None else buckets_of(rows.unit)
    return BinnedRows(
        data=replace(data, features={}, known_at={}, segments={}, repeat=None, grade=None, ids={}, predictions=[]),
        models=scored_rows(data, plan.dataset, bucket, None if rows.naive is None else rows.naive.weights),
        entity_bucket=entity_bucket,
        bins=bins,
        slices=plan.slice_codes(data),
        day=plan.day_codes(data),
        timing=rows.flags | timestamp_flags(data),
        last_outcome=rows.last_outcome,
        naive=rows.naive,
        contents=hash_contents(data, plan.free_texts) if plan.has_sides else None,
        ids=RowIds(data.row, data.ids) if list_rows else None,
    )


def select_rows(rows: BinnedRows, evaluator: Evaluator, simple_models: SimpleModels) -> SelectedRows:
    """Pick the rows that are scored, and have the simple baselines predict them."""
    data = rows.data
    evaluated = evaluator.in_score_order(rows.models[0], data.split == TEST)
    last_outcome = None if rows.last_outcome is None else rows.last_outcome[evaluated]
    exposure = None if data.exposure is None else data.exposure[evaluated]
    bins, bucket = rows.bins.take(evaluated, axis=1), rows.entity_bucket[evaluated]
    simple = simple_models.predict(bins, bucket, last_outcome, exposure)
    slices = {by: codes for by, codes in rows.slices.items() if not by.covers_training}
    flags = {test: found.codes for test, found in rows.timing.items()}
    context = RowContext(slices, rows.day, flags, data.time, rows.naive, data.label_absent, rows.ids)
    return SelectedRows(evaluator.select(data, rows.models, evaluated, simple), context.take(evaluated))
