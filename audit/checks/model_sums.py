"""The pass that sums every predictor on one partition, overall and in slices, once the thresholds are settled."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, cast

import numpy as np

from audit.checks.data.aggregate import count_labels_by_side
from audit.checks.forecast.aggregate import RuleSums, sum_rules
from audit.checks.leakage.split_order import OrderCounts, TrainingEnd
from audit.checks.leakage.timing import TimingTest, is_late
from audit.checks.partition import SelectedRows
from audit.checks.threshold.aggregate import count_flagged_by_day
from audit.core.finding import FindingKey, OffendingRows
from audit.core.predictor import MODEL, PredictorKey
from audit.core.task import PairedSums, Tallies
from audit.dataset.binning.plan import BY_REPEAT, Plan, SliceBy
from audit.scoring.evaluator import Evaluator, RepeatSums, SliceSums
from audit.stats.arrays import Array, Sums, bin_of
from audit.stats.tally import scaled
from audit.utils.threads import run_all

# A timing test slices the rows into sound and late ones.
SlicesOf = SliceBy | TimingTest | Literal["training", "validation", "deciles"]


@dataclass(frozen=True, eq=False)
class ModelSums:
    """The sums over the evaluated rows, at the settled operating points."""

    overall: dict[PredictorKey, Sums]  # by bucket
    slices: dict[SlicesOf, SliceSums]
    paired: dict[PredictorKey, PairedSums | None]  # by challenger
    matrix: Array | None
    labels_by_side: Array | None
    flagged_by_day: Array | None
    order: OrderCounts | None
    naive: dict[str, RuleSums]
    repeats: dict[PredictorKey, dict[int, RepeatSums]]
    offending: OffendingRows

    def per_repeat(self, share: float) -> "ModelSums":
        """Count each case once, given the cases' share of the rows. Folds and repeats keep their own rows."""
        slices = {
            by: sums if isinstance(by, SliceBy) and by.is_resampling else scaled(sums, share)
            for by, sums in self.slices.items()
        }
        counts = ("overall", "matrix", "labels_by_side", "flagged_by_day", "order")
        return replace(self, slices=slices, **{name: scaled(getattr(self, name), share) for name in counts})


def sum_models(
    rows: SelectedRows,
    plan: Plan,
    evaluator: Evaluator,
    tallies: dict[PredictorKey, Tallies],
    failed: list[TimingTest],
    end: TrainingEnd | None,
    deciles: Array | None,
) -> ModelSums:
    selection, context, task = rows.selection, rows.context, evaluator.task
    evaluated = selection.evaluated
    late = {test: is_late(context.timing[test]) for test in failed}
    slicings: dict[SlicesOf, Callable[[], SliceSums]] = {}
    if plan.dataset.summary.has_training_rows:
        training, validation = selection.training, selection.validation[MODEL]
        slicings["training"] = partial(evaluator.slice_sums, training, np.zeros(len(training), np.int8), 1)
        slicings["validation"] = partial(evaluator.slice_sums, validation, np.zeros(len(validation), np.int8), 1)
    if deciles is not None:
        slicings["deciles"] = partial(
            evaluator.slice_sums, evaluated, bin_of(deciles, evaluated.level), len(deciles) + 1
        )
    for by, codes in context.slices.items():
        slicings[by] = partial(evaluator.slice_sums, evaluated, codes, len(plan.slice_names[by]))
    for test, marked in late.items():
        slicings[test] = partial(evaluator.slice_sums, evaluated, marked.view(np.int8), 2)
    overall = {predictor.key: partial(evaluator.sums, selection, predictor) for predictor in evaluator.predictors}
    slices, sums = _run_together(slicings, overall, len(evaluated))

    marks: dict[FindingKey, Array] = {(test.rule, test.feature): marked for test, marked in late.items()}
    order = None
    if end and context.time is not None:
        order, marks["leakage.split-order", None] = end.count_earlier(context.time)
    flags, unlabelled_flags = (task.flags(scored, evaluator.model) for scored in (evaluated, selection.unlabelled))
    has_origin, repeats = bool(plan.dataset.spec.forecast.origin), context.slices.get(BY_REPEAT)
    return ModelSums(
        overall=sums,
        slices=slices,
        paired=evaluator.paired(selection, tallies),
        matrix=task.matrix(evaluated, evaluator.model),
        labels_by_side=count_labels_by_side(flags, context.label_absent, unlabelled_flags),
        flagged_by_day=count_flagged_by_day(context.day, flags, plan),
        order=order,
        naive={} if context.naive is None else sum_rules(evaluated, context.naive, evaluator, has_origin),
        repeats={
            each.key: evaluator.repeat_sums(selection, each, repeats)
            for each in evaluator.predictors
            if repeats is not None
        },
        offending={} if context.ids is None else {key: [context.ids.take(marked)] for key, marked in marks.items()},
    )


def _run_together(
    slicings: dict[SlicesOf, Callable[[], SliceSums]], overall: Mapping[PredictorKey, Callable[[], Sums]], rows: int
) -> tuple[dict[SlicesOf, SliceSums], dict[PredictorKey, Sums]]:
    """Run both kinds of job in one pool, since one slicing can be most of the work."""
    jobs: dict[object, Callable[[], object]] = {key: job for group in (slicings, overall) for key, job in group.items()}
    done = run_all(jobs, rows)
    return {key: cast(SliceSums, done[key]) for key in slicings}, {key: cast(Sums, done[key]) for key in overall}
