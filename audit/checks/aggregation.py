"""The passes over the rows. Each is a function of one partition whose answers add up, and rows stop here."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from audit.checks.baseline.own_outputs import are_derived, find_own_outputs
from audit.checks.baseline.simple_models import SetAside, SimpleModels, fit_simple_models
from audit.checks.data.fit import find_misfit
from audit.checks.entity_passes import Series, add_forecasts, group_by_entity
from audit.checks.forecast.naive import NAIVE
from audit.checks.leakage.cutoffs import ScreenCutoffs
from audit.checks.leakage.feature_stats import FeatureStats, count_features
from audit.checks.leakage.label_timing import LabelTiming, count_label_timing
from audit.checks.leakage.no_suspects import find_calendar_features, find_series_constants
from audit.checks.leakage.overlap import OverlapCounts, OverlapKind, find_overlap, overlap_finding
from audit.checks.leakage.proofs import TableProofs, find_proofs, settle_timing
from audit.checks.leakage.screen import Screening, leaking_features, screen_features
from audit.checks.leakage.split_order import TrainingEnd, TrainingExtent, training_end, training_extent
from audit.checks.leakage.timing import FlagCounts, TimingTest, count_flags
from audit.checks.model_sums import ModelSums, sum_models
from audit.checks.partition import BinnedRows, EntityRows, bin_rows, select_rows
from audit.checks.threshold.aggregate import count_rows_by_day
from audit.core.finding import OffendingRows
from audit.core.metric import Metric
from audit.core.predictor import MODEL, PredictorKey
from audit.core.task import Tallies, TaskSetup, decile_edges
from audit.dataset.binning.plan import BY_SPLIT, Plan, SliceBy, make_plan
from audit.dataset.binning.sample import sample_rates, sampled_positions
from audit.dataset.data import EvaluationData
from audit.dataset.entities import EntityCounts
from audit.dataset.loading import DatasetInfo, DatasetRows
from audit.dataset.splits import NONE, TEST
from audit.engine.local import Partitioned, concatenate
from audit.scoring.evaluator import Evaluator
from audit.scoring.outcomes import OutcomeSums, sum_outcomes
from audit.scoring.predictors import declared_predictors, probability_gaps, with_grid
from audit.stats.arrays import Array
from audit.stats.tally import Span, scaled

_KNOWN_PAST = 0.9  # the share of rows whose own past must be known, for that to say as much as a series' constants


@dataclass(frozen=True, eq=False)
class DataSums:
    """The sums that need no model's operating point, over all usable rows."""

    features: FeatureStats
    outcomes: dict[SliceBy, OutcomeSums]
    timing: dict[TimingTest, FlagCounts]
    training_extent: TrainingExtent | None
    probability_gaps: dict[int, Span]
    rows_by_day: Array | None
    with_last_outcome: int  # evaluated rows
    with_known_past: int  # evaluated rows of a forecast, whose series had an earlier outcome that was known
    labels: LabelTiming | None

    @property
    def class_weights(self) -> Array:
        """The weight of each class among the evaluated rows."""
        return np.asarray(self.outcomes[BY_SPLIT].weight[TEST].sum(0))

    @property
    def days(self) -> int:
        """The days that have evaluated rows, where the capacity is per day."""
        return 0 if self.rows_by_day is None else int(np.count_nonzero(self.rows_by_day))


@dataclass(frozen=True, eq=False)
class Aggregates:
    """All that the checks measure from."""

    plan: Plan
    entities: EntityCounts | None
    series: Series | None
    misfit: str | None  # why the rows look like a task that this audit does not fit
    data: DataSums
    proofs: TableProofs
    screening: Screening
    leaks: list[str]  # the features that are shown to come from the future, and then those suspected of it
    fitted_on: int  # rows, for the simple baselines
    evaluator: Evaluator
    tallies: dict[PredictorKey, Tallies]
    validation_tallies: dict[PredictorKey, Tallies]
    model: ModelSums
    training_end: TrainingEnd | None
    overlap: dict[OverlapKind, OverlapCounts]

    @property
    def dataset(self) -> DatasetInfo:
        return self.plan.dataset

    @property
    def offending_rows(self) -> OffendingRows:
        """The rows behind each leakage finding, if they were to be listed."""
        shared = {overlap_finding(kind): counts.seen.listed for kind, counts in self.overlap.items() if counts.seen}
        return self.model.offending | self.proofs.offending_rows | shared


def aggregate(dataset: DatasetInfo, rows: DatasetRows, extra_metrics: list[Metric], list_rows: bool) -> Aggregates:
    """Run the passes: a sample to plan the bins, proofs from the table, sums of the data, exact tallies, sums of the
    models, and overlap."""
    by_entity, events, entities = group_by_entity(dataset, rows)
    drawn = _draw_sample(by_entity, sample_rates(dataset))
    plan = make_plan(dataset, drawn.data)
    proofs = find_proofs(by_entity.map(lambda rows: rows.data.without_repeats()), drawn.data, events, plan, list_rows)
    if proofs.interpolated:
        by_entity = by_entity.map(partial(EntityRows.with_synthetic, rows=proofs.interpolated.rows))
    by_entity, series = add_forecasts(by_entity, dataset, drawn.data, entities)
    sample, binned = bin_rows(drawn, plan, False), by_entity.map(partial(bin_rows, plan=plan, list_rows=list_rows))
    del by_entity, events

    data = binned.sum(partial(_sum_data, plan=plan))
    screening, aside = _screen(plan, data, proofs, drawn.data, sample, entities, series)
    simple = fit_simple_models(plan, sample.data, sample.entity_bucket, sample.bins, aside, data.with_last_outcome > 0)

    evaluator = _make_evaluator(dataset, data, sample, simple, extra_metrics, on_cluster=not binned.in_memory)
    selected = binned.map(partial(select_rows, evaluator=evaluator, simple_models=simple))
    share_of_cases = dataset.cases / dataset.rows.evaluated
    exact = scaled(selected.map(lambda rows: rows.selection).sum(evaluator.tallies), share_of_cases)
    evaluator, tallies = evaluator.settle(exact, dataset.spec.models)

    end, failed = training_end(dataset, data.training_extent), [test for test in data.timing if data.timing[test].late]
    of_models = {model.key: tallies[model.key] for model in evaluator.models if dataset.spec.challengers}
    deciles = _decile_edges(dataset, tallies[MODEL])
    model = selected.sum(
        partial(sum_models, plan=plan, evaluator=evaluator, tallies=of_models, failed=failed, end=end, deciles=deciles)
    )
    return Aggregates(
        plan=plan,
        entities=entities,
        series=series,
        misfit=find_misfit(dataset, drawn.data, entities),
        data=data,
        proofs=proofs,
        screening=screening,
        leaks=aside.leaks,
        fitted_on=simple.fitted_on,
        evaluator=evaluator,
        tallies=tallies,
        validation_tallies=exact.validation,
        model=model.per_repeat(share_of_cases),
        training_end=end,
        overlap=find_overlap(binned, sample, evaluator, dataset) if plan.has_sides else {},
    )


def _screen(
    plan: Plan,
    data: DataSums,
    proofs: TableProofs,
    drawn: EvaluationData,
    sample: BinnedRows,
    entities: EntityCounts | None,
    series: Series | None,
) -> tuple[Screening, SetAside]:
    """Screen the features whose timing is open, and say which the simple baselines must do without."""
    dataset, own_outputs = plan.dataset, find_own_outputs(drawn)
    settled = settle_timing(dataset.features, data.timing, proofs)
    no_suspects = find_calendar_features(drawn, dataset.timezone)
    if series and series.plan.cadence.is_regular and data.with_known_past >= _KNOWN_PAST * dataset.rows.evaluated:
        no_suspects += find_series_constants(drawn)
    if are_derived(own_outputs, plan, drawn, sample.bins, sample.entity_bucket):  # strong because the model is
        no_suspects += own_outputs
    settled = dict.fromkeys(no_suspects, "verified") | settled
    design_effect, cutoffs = entities.design_effect if entities else 1.0, ScreenCutoffs.of(dataset.spec)
    screening = screen_features(plan, data.features, sample.bins, design_effect, cutoffs, settled)
    return screening, SetAside(leaking_features(dataset.features, settled, screening), proofs.leads, own_outputs)


def _decile_edges(dataset: DatasetInfo, model: Tallies) -> Array | None:
    """Deciles stand in for grades, where the model gives one score or value and has no grade."""
    declared = dataset.spec.model
    if not declared or declared.grade or not (declared.score or declared.value) or model.output is None:
        return None
    return decile_edges(model.output, dataset.cases)


def _draw_sample(rows: Partitioned[EntityRows], rates: Array) -> EntityRows:
    drawn = concatenate(rows.sum(lambda partition: [partition.take(sampled_positions(partition.data, rates))]))
    return drawn.take(np.argsort(drawn.data.row))


def _sum_data(rows: BinnedRows, plan: Plan) -> DataSums:
    data, once, last_outcome = rows.data, rows.data.counted_once(), rows.last_outcome
    outcome = plan.outcomes.codes(np.where(data.split != NONE, data.y, 0))
    return DataSums(
        features=count_features(once, rows.bins, rows.entity_bucket, outcome, plan),
        outcomes=sum_outcomes(data, rows.bucket, outcome, rows.slices, plan),
        timing={test: count_flags(flags, once.split) for test, flags in rows.timing.items()},
        training_extent=training_extent(data),
        probability_gaps=probability_gaps(rows.models, data),
        rows_by_day=count_rows_by_day(rows.day, once.split, plan),
        with_last_outcome=0 if last_outcome is None else int(np.isfinite(last_outcome[data.split == TEST]).sum()),
        with_known_past=0 if rows.naive is None else int(np.isfinite(rows.naive.by_rule[NAIVE]).sum()),
        labels=count_label_timing(once, rows.models[0].prediction, plan),
    )


def _make_evaluator(
    dataset: DatasetInfo,
    data: DataSums,
    sample: BinnedRows,
    simple: SimpleModels,
    extra_metrics: list[Metric],
    on_cluster: bool,
) -> Evaluator:
    decision, classes = dataset.spec.decision, dataset.classes
    names, codes = (classes.names, classes.codes_of) if classes else ([], None)
    setup = TaskSetup(decision, extra_metrics, names, codes, sample.data.y, dataset.cases, data.days)
    if target := dataset.summary.target:
        flat_rate = target.total / target.exposure if dataset.spec.dataset.exposure else None
        setup = replace(setup, lowest_target=target.span.low, flat_rate=flat_rate)
    class_factors, weights = None, data.class_weights
    if decision.prevalence is not None and weights.all():
        class_factors = np.array([1 - decision.prevalence, decision.prevalence]) * weights.sum() / weights
    models = declared_predictors(dataset, data.probability_gaps)
    task = dataset.task.build(setup)
    evaluator = Evaluator(task, models, [*task.row_baselines(), *simple.baselines], class_factors)
    if not on_cluster:
        return evaluator
    in_sample = evaluator.tallies(select_rows(sample, evaluator, simple).selection).evaluated
    return evaluator.map_predictors(lambda predictor: with_grid(predictor, in_sample[predictor.key], dataset))
