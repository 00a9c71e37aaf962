"""What every partition must agree on before it is summed: the bins of features and the outcome, groups and periods."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from audit.dataset.binning.features import BinnedFeature, plan_features
from audit.dataset.binning.groups import Grouping
from audit.dataset.binning.outcomes import OutcomeBins
from audit.dataset.binning.periods import Periods, without_outliers
from audit.dataset.categories import is_free_text
from audit.dataset.data import EvaluationData
from audit.dataset.loading import DatasetInfo
from audit.dataset.splits import NONE, TEST
from audit.io.clock import period_starts
from audit.spec.dataset import NamedSplits
from audit.spec.values import SPLITS
from audit.stats.arrays import Array, bin_of
from audit.stats.tally import Span
from audit.utils.wording import listing


class SliceBy(NamedTuple):
    """One way of cutting the rows into slices."""

    kind: Literal["split", "timeline", "period", "fold", "repeat", "grade", "segment"]
    column: str | None = None  # of a segment

    @property
    def covers_training(self) -> bool:
        """Whether it slices all usable rows, for the outcome alone, and not only the evaluated ones."""
        return self.kind in ("split", "timeline")

    @property
    def is_resampling(self) -> bool:
        """Whether a case is in another slice in each repeat, so that all of its rows count."""
        return self.kind in ("fold", "repeat")


BY_SPLIT, TIMELINE, BY_PERIOD, BY_FOLD = SliceBy("split"), SliceBy("timeline"), SliceBy("period"), SliceBy("fold")
BY_REPEAT, BY_GRADE = SliceBy("repeat"), SliceBy("grade")


@dataclass(frozen=True, eq=False)
class Plan:
    dataset: DatasetInfo
    features: list[BinnedFeature]  # the dataset's, in their order, and then those derived for the leakage screen
    outcomes: OutcomeBins
    groupings: dict[SliceBy, Grouping]  # of the folds, the repeats, the grades and each segment
    periods: dict[SliceBy, Periods]
    midpoint: float | None  # with no training rows, the rows before and after this time stand in for the two sides
    days: Array | None  # the start of each, where the capacity is per day
    free_texts: list[str]  # the features that hold sentences, where no number tells the rows apart
    usual_span: Span  # of the evaluated rows' times, without outliers

    @property
    def slice_names(self) -> dict[SliceBy, list[str]]:
        """Every way in which this audit's rows are sliced, with the names of the slices."""
        of_groups = {by: grouping.names for by, grouping in self.groupings.items()}
        of_periods = {by: periods.names for by, periods in self.periods.items()}
        return {BY_SPLIT: self.split_names} | of_groups | of_periods

    @property
    def split_names(self) -> list[str]:
        """Train, validation and test, in the user's own words where the spec has them."""
        split = self.dataset.spec.dataset.split
        own = split.names if isinstance(split, NamedSplits) else {}
        return [listing(own.get(name, [])) or name for name in SPLITS]

    @property
    def has_sides(self) -> bool:
        """Whether there are rows that the model learnt from: training rows, or other folds."""
        return self.dataset.summary.has_training_rows or BY_FOLD in self.groupings

    def slice_codes(self, data: EvaluationData) -> dict[SliceBy, Array]:
        """Find each row's slice in every way of slicing. A row that is in none has NONE."""
        columns = {SliceBy("segment", name): column for name, column in data.segments.items()}
        others = {BY_FOLD: data.fold, BY_REPEAT: data.repeat, BY_GRADE: data.grade}
        columns |= {by: column for by, column in others.items() if column is not None}
        codes = {BY_SPLIT: data.split} | {by: self.groupings[by].codes_of(column) for by, column in columns.items()}
        if data.time is not None:
            codes |= {by: periods.codes(data.time.first) for by, periods in self.periods.items()}
        return codes

    def day_codes(self, data: EvaluationData) -> Array | None:
        """Find each row's position among `days`, or NONE."""
        if self.days is None or data.time is None:
            return None
        return np.where(np.isnan(data.time.first), NONE, bin_of(self.days, data.time.first) - 1)


def make_plan(dataset: DatasetInfo, sample: EvaluationData) -> Plan:
    """Plan all bins from the dataset's summary and a sample of its rows."""
    summary, keys = dataset.summary, dataset.spec.dataset
    groupings = {
        SliceBy("segment", name): Grouping.of(name, counts, keys, is_fold=False)
        for name, counts in summary.segments.items()
    }
    if keys.fold:
        groupings[BY_FOLD] = Grouping.of(keys.fold, summary.folds, keys, is_fold=True)
    if keys.repeat:
        groupings[BY_REPEAT] = Grouping.of(keys.repeat, summary.repeats, keys, is_fold=True)
    if (model := dataset.spec.model) and model.grade:
        groupings[BY_GRADE] = Grouping.of(model.grade, summary.grades, keys, is_fold=False)
    usual = Span()
    if sample.time is not None and summary.tested:
        usual = without_outliers(summary.tested, sample.time.first)
    return Plan(
        dataset=dataset,
        features=plan_features(dataset, sample),
        outcomes=OutcomeBins.of(dataset, sample.y),
        groupings=groupings,
        periods=_periods(dataset, sample),
        midpoint=(usual.low + usual.high) / 2 if usual and not summary.has_training_rows else None,
        days=_days(dataset),
        free_texts=_free_texts(dataset, sample),
        usual_span=usual,
    )


def _free_texts(dataset: DatasetInfo, sample: EvaluationData) -> list[str]:
    texts = [name for name, column in sample.features.items() if is_free_text(column)]
    numbers = (np.asarray(sample.features[each.name]) for each in dataset.features if each.kind == "number")
    return [] if texts and any(len(np.unique(values)) > len(sample) / 2 for values in numbers) else texts


def _periods(dataset: DatasetInfo, sample: EvaluationData) -> dict[SliceBy, Periods]:
    summary = dataset.summary
    if summary.time is None or sample.time is None:
        return {}
    whole, times = sum(summary.time.by_split.values(), Span()), sample.time.first
    planned = {
        TIMELINE: Periods.covering(whole, times, summary.rows.sum(), dataset.timezone),
        BY_PERIOD: Periods.covering(
            summary.tested, times[sample.split == TEST], summary.rows[TEST].sum(), dataset.timezone
        ),
    }
    return {by: periods for by, periods in planned.items() if periods}


def _days(dataset: DatasetInfo) -> Array | None:
    capacity, tested = dataset.spec.decision.capacity, dataset.summary.tested
    if not capacity or not capacity.per or not tested:
        return None
    _, starts = period_starts(tested.low, tested.high, "D", dataset.timezone)
    return starts
