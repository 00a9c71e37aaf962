"""The sums from which every predictor is scored: overall, in pairs and in slices. They run on each partition."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from audit.core.baseline import Baseline
from audit.core.predictor import AT_CAPACITY, MODEL, Prediction, Predictor, PredictorKey, ScoredRows
from audit.core.task import Groups, PairedSums, Tallies, Task
from audit.dataset.account import has_prediction, is_unlabelled
from audit.dataset.data import EvaluationData
from audit.dataset.splits import TRAIN, VALIDATION
from audit.scoring.predictors import BUCKETS, SLICE_BUCKETS
from audit.spec.models import Model
from audit.stats.arrays import Array, Sums, weigh
from audit.utils.threads import run_all

_MANY_SLICES = 300


@dataclass(frozen=True, eq=False)
class Selection:
    """The rows of one partition that predictors are scored on."""

    evaluated: ScoredRows  # the model's, by rising score
    others: dict[PredictorKey, Prediction]  # of challengers and simple baselines, on the same rows
    training: ScoredRows  # those for which the model has predictions
    validation: dict[PredictorKey, ScoredRows]  # likewise; the challengers' only where there are costs
    unlabelled: ScoredRows

    def rows_of(self, predictor: Predictor) -> ScoredRows:
        """Return the evaluated rows with this predictor's prediction."""
        if predictor.key in (MODEL, AT_CAPACITY):
            return self.evaluated
        if predictor.constant is not None:
            values = np.full(len(self.evaluated), predictor.constant)
            values = weigh(values, self.evaluated.exposure) if predictor.per_exposure else values
            return replace(self.evaluated, prediction=Prediction([values]))
        return replace(self.evaluated, prediction=self.others[predictor.key])


@dataclass(frozen=True, eq=False)
class ExactTallies:
    evaluated: dict[PredictorKey, Tallies]
    validation: dict[PredictorKey, Tallies]


@dataclass(frozen=True, eq=False)
class SliceSums:
    """The model's sums in each slice of one slicing."""

    sums: Sums  # by slice, then bucket
    tallies: dict[int, Tallies]  # of the slices that have rows


@dataclass(frozen=True, eq=False)
class RepeatSums:
    """A predictor's sums in one repeat of cross-validation."""

    sums: Sums
    tallies: Tallies


@dataclass(frozen=True, eq=False)
class Evaluator:
    task: Task
    models: list[Predictor]  # the model, then its challengers
    baselines: list[Baseline]
    class_factors: Array | None  # what each class's weight is multiplied by, for a declared prevalence
    at_capacity: Predictor | None = None

    @property
    def model(self) -> Predictor:
        return self.models[0]

    @property
    def predictors(self) -> list[Predictor]:
        """All that is scored row by row."""
        others = [*(baseline.predictor for baseline in self.baselines), self.at_capacity]
        return [*self.models, *filter(None, others)]

    def map_predictors(self, change: Callable[[Predictor], Predictor]) -> Self:
        """Return the evaluator with `change` applied to each model and baseline."""
        baselines = [replace(old, predictor=change(old.predictor)) if old.predictor else old for old in self.baselines]
        return replace(self, models=list(map(change, self.models)), baselines=baselines)

    def in_score_order(self, model: ScoredRows, chosen: Array) -> Array:
        """Return the positions of the chosen rows, by the model's rising score where the task sorts by it."""
        positions, key = np.flatnonzero(chosen), self.task.sort_key(model.prediction)
        return positions if key is None else np.asarray(positions[np.argsort(key[positions])])

    def complete(self, rows: ScoredRows) -> ScoredRows:
        """Weight labelled rows for the declared prevalence, and add what the task derives from their prediction."""
        weight = rows.weight
        if self.class_factors is not None:
            weight = self.class_factors[rows.y] * (1.0 if weight is None else weight)
        return replace(rows, weight=weight, prediction=self.task.complete(rows))

    def select(
        self, data: EvaluationData, models: list[ScoredRows], evaluated: Array, simple: dict[PredictorKey, Prediction]
    ) -> Selection:
        """Pick the rows to score. `simple` has the simple baselines' predictions at the positions `evaluated`."""
        model, *challengers = models
        own, others = self.complete(model.take(evaluated)), dict(simple)
        for predictor, rows in zip(self.models[1:], challengers, strict=True):
            others[predictor.key] = self.task.complete(replace(own, prediction=rows.prediction.take(evaluated)))

        def in_split(split: int, rows: ScoredRows) -> ScoredRows:
            chosen = (data.split == split) & has_prediction(rows.prediction, len(data))
            return self.complete(rows.take(self.in_score_order(model, chosen)))

        pairs = list(zip(self.models, models, strict=True))
        chosen_on_validation = pairs if self.task.decision.costs else pairs[:1]  # as the cheapest threshold is
        validation = {predictor.key: in_split(VALIDATION, rows) for predictor, rows in chosen_on_validation}
        unlabelled = model.take(np.flatnonzero(is_unlabelled(data) & has_prediction(model.prediction, len(data))))
        return Selection(own, others, in_split(TRAIN, model), validation, unlabelled)

    def tallies(self, selection: Selection) -> ExactTallies:
        """Tally every predictor on the evaluated rows, and the models on any validation rows."""
        tally = self.task.tallies
        jobs = {predictor.key: partial(tally, selection.rows_of(predictor), predictor) for predictor in self.predictors}
        validation = {
            model.key: tally(rows, model, coarse=True)
            for model in self.models
            if self.task.decision.costs and len(rows := selection.validation[model.key])
        }
        return ExactTallies(run_all(jobs, len(selection.evaluated)), validation)

    def settle(self, exact: ExactTallies, declared: Sequence[Model]) -> tuple[Self, dict[PredictorKey, Tallies]]:
        """Fix each operating point, and add the trivial baselines. Also return the tallies of every predictor."""
        own, tallies = exact.evaluated[MODEL], dict(exact.evaluated)
        specs = {PredictorKey("model", index): model for index, model in enumerate(declared)}

        def settled(predictor: Predictor) -> Predictor:
            key = predictor.key
            if key not in tallies:
                tallies[key] = self.task.constant_tallies(predictor, own)
            return self.task.settle(predictor, specs.get(key), tallies[key], exact.validation.get(key, Tallies()))

        model = settled(self.model)  # first, since the trivial baselines depend on its threshold
        task = self.task.operated_as(model)
        evaluator = replace(self, task=task, baselines=[*task.baselines(own), *self.baselines])
        evaluator = evaluator.map_predictors(lambda predictor: model if predictor.key == MODEL else settled(predictor))
        return replace(evaluator, at_capacity=task.at_capacity(model, own)), tallies | {AT_CAPACITY: own}

    def sums(self, selection: Selection, predictor: Predictor) -> Sums:
        """Sum what a predictor's metrics need, by bucket."""
        rows = selection.rows_of(predictor)
        return self.task.sums(rows, predictor, Groups(rows.bucket.astype(np.intp), BUCKETS, predictor.coarse))

    def repeat_sums(self, selection: Selection, predictor: Predictor, repeats: Array) -> dict[int, RepeatSums]:
        """Sum and tally a predictor's rows in each repeat by itself."""
        rows, by_repeat = selection.rows_of(predictor), {}
        for code in np.unique(repeats):
            own = rows.take(np.flatnonzero(repeats == code))
            sums = self.task.sums(own, predictor, Groups(np.zeros(len(own), np.intp), 1, predictor.coarse))
            whole = {name: by_group[0] for name, by_group in sums.items()}
            by_repeat[int(code)] = RepeatSums(whole, self.task.tallies(own, predictor))
        return by_repeat

    def paired(
        self, selection: Selection, tallies: dict[PredictorKey, Tallies]
    ) -> dict[PredictorKey, PairedSums | None]:
        """Sum what the paired tests of the model against each challenger need."""
        return {
            other.key: self.task.paired(
                (selection.evaluated, selection.rows_of(other)),
                (self.model, other),
                (tallies[MODEL], tallies[other.key]),
            )
            for other in self.models[1:]
        }

    def slice_sums(self, rows: ScoredRows, codes: Array, count: int) -> SliceSums:
        """Sum and tally the model's rows in each of `count` slices. A negative code is in no slice."""
        if (codes < 0).any():
            rows, codes = rows.take(codes >= 0), codes[codes >= 0]
        return SliceSums(self.sums_by_slice(rows, self.model, codes, count), self._slice_tallies(rows, codes, count))

    def sums_by_slice(self, rows: ScoredRows, predictor: Predictor, codes: Array, count: int) -> Sums:
        """Sum coarsely, by slice and then by bucket."""
        buckets = SLICE_BUCKETS if count <= _MANY_SLICES else SLICE_BUCKETS // 4
        groups = Groups(codes.astype(np.intp) * buckets + rows.bucket % buckets, count * buckets, coarse=True)
        sums = self.task.sums(rows, predictor, groups)
        return {name: by_group.reshape(count, buckets, *by_group.shape[1:]) for name, by_group in sums.items()}

    def _slice_tallies(self, rows: ScoredRows, codes: Array, count: int) -> dict[int, Tallies]:
        model = self.model
        if model.grid is not None:  # there is a tally for each slice, so each gets fewer points
            model = replace(model, grid=model.grid[:: 20 * max(count // 20, 1)])
        if count > 1:
            rows = rows.take(np.argsort(codes.astype(np.int16), kind="stable"))
        ends = np.cumsum(np.bincount(codes, minlength=count))
        starts = np.r_[0, ends[:-1]]
        return {
            code: self.task.tallies(rows.take(slice(start, end)), model, coarse=True)
            for code, (start, end) in enumerate(zip(starts, ends, strict=True))
            if end > start
        }
