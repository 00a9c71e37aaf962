"""Each feature's timing and strength, what the two sides of the split share, and what the leaks are worth."""

import numpy as np

from audit.checks.aggregation import Aggregates
from audit.checks.baseline.simple_models import SCORECARD, WITH_LEAKS, with_leak
from audit.checks.data.measure import empty_rows, stray_rows
from audit.checks.leakage.label_timing import last_rows
from audit.checks.leakage.overlap import OverlapKind
from audit.checks.leakage.result import FeatureRecord, Leakage, Overlap, Proof, SplitOrder, SyntheticRows, Worth
from audit.checks.leakage.timing import (
    BACKFILLED,
    CONFLICTING,
    OUTCOME_FIRST,
    SYNTHETIC,
    UNDECIDED,
    UNKNOWN,
    TimingTest,
)
from audit.checks.stability.measure import feature_drift
from audit.core.metrics import METRICS
from audit.core.predictor import PredictorKey
from audit.io.clock import SECOND, show_time
from audit.scoring.evaluation import Evaluations
from audit.scoring.slices import Slicer
from audit.stats.intervals import binomial_sf


def describe_features(aggregates: Aggregates, slicer: Slicer, evaluations: Evaluations) -> list[FeatureRecord]:
    """Record all that is declared and measured of each feature."""
    records, has_training_rows = [], aggregates.dataset.summary.has_training_rows
    for index, feature in enumerate(aggregates.dataset.features):
        counts = aggregates.data.features.by_split_and_bin(index)
        record = FeatureRecord(
            name=feature.name,
            kind=feature.kind,
            used=feature.used,
            known=feature.known,
            basis=feature.basis,
            strength=aggregates.screening.strengths[feature.name],
            stray=stray_rows(feature, counts),
            empty=empty_rows(counts, has_training_rows),
            timestamps=_proof(aggregates, slicer, TimingTest("leakage.timestamp", feature.name)),
            history=_proof(aggregates, slicer, TimingTest("leakage.history", feature.name)),
            formula=aggregates.proofs.formula_of(feature.name),
            worth=_worth_of_leak(aggregates, evaluations, feature.name),
            suspicion=aggregates.screening.suspicions.get(feature.name),
            drift=feature_drift(feature, counts, slicer.design.design_effect) if has_training_rows else None,
        )
        records.append(record)
    return records


def measure_leakage(
    aggregates: Aggregates, slicer: Slicer, evaluations: Evaluations, features: list[FeatureRecord]
) -> Leakage:
    """Measure the leakage that belongs to no single feature."""
    leaks = _used_leaks(aggregates)
    of_sole_leak = next((feature.worth for feature in features if [feature.name] == leaks), None)
    labels, has_probabilities = aggregates.data.labels, aggregates.evaluator.model.probability
    return Leakage(
        dated_events=labels.dated_events if labels and aggregates.dataset.spec.timing.outcome_at else None,
        beyond_horizon=labels.beyond_horizon if labels else 0,
        last_rows=last_rows(labels, aggregates.plan, has_probabilities, slicer.design.design_effect) if labels else [],
        strength_name=aggregates.screening.measure,
        ignored=aggregates.dataset.ignored,
        outcome_first=_proof(aggregates, slicer, OUTCOME_FIRST),
        order=_split_order(aggregates),
        overlap={kind: _overlap(aggregates, slicer, kind) for kind in aggregates.overlap},
        row_order=aggregates.screening.positions,
        searched=aggregates.proofs.searched,
        preprocessing=aggregates.proofs.preprocessing,
        synthetic=_synthetic_rows(aggregates, slicer),
        worth=of_sole_leak or _worth(evaluations, WITH_LEAKS, leaks),
        fitted_on=aggregates.fitted_on,
    )


def _proof(aggregates: Aggregates, slicer: Slicer, test: TimingTest) -> Proof | None:
    counts = aggregates.data.timing.get(test)
    if counts is None:
        return None
    typical = longest = None
    slices = []
    if counts.late:
        typical, longest = counts.delays.quantiles(np.array([0.5, 1])) / SECOND
        names = ["the other rows", "outcome already known" if test == OUTCOME_FIRST else "late rows"]
        slices = slicer.performance(names, aggregates.model.slices[test])
    return Proof(
        rows=counts.late,
        undecided=int(counts.evaluated[UNDECIDED]),
        unknown=int(counts.evaluated[UNKNOWN]),
        conflicting=int(counts.evaluated[CONFLICTING]),
        training_rows=counts.late_in_training,
        backfilled=int(counts.evaluated[BACKFILLED]),
        typical_seconds=typical,
        longest_seconds=longest,
        slices=slices,
    )


def _split_order(aggregates: Aggregates) -> SplitOrder | None:
    end, counts, dataset = aggregates.training_end, aggregates.model.order, aggregates.dataset
    if not end or not counts or not dataset.summary.tested:
        return None
    return SplitOrder(
        basis=end.basis,
        trained_until=show_time(end.shown, dataset.timezone),
        tested_from=show_time(dataset.summary.tested.low, dataset.timezone),
        rows=counts.before_rows,
        unsettled=counts.before_labels,
        undecided=counts.not_surely_after - counts.before_rows,
    )


def _overlap(aggregates: Aggregates, slicer: Slicer, kind: OverlapKind) -> Overlap:
    """Identical rows are tested against their decoys, and copies against the chance of two rows agreeing."""
    counts = aggregates.overlap[kind]
    by_chance, p = float(counts.decoys), 0.0
    if kind == "rows":
        p = binomial_sf(counts.rows, counts.rows + counts.decoys, 0.5)
    elif counts.chance is not None:
        sharing_an_id = aggregates.overlap["ids"].rows
        by_chance, p = sharing_an_id * counts.chance, binomial_sf(counts.rows, sharing_an_id, counts.chance)
    slices = slicer.performance(["unseen", "seen"], counts.seen.sums) if counts.seen else []
    return Overlap(rows=counts.rows, by_chance=by_chance, p=p, slices=slices)


def _synthetic_rows(aggregates: Aggregates, slicer: Slicer) -> SyntheticRows | None:
    found, classes = aggregates.proofs.interpolated, aggregates.dataset.classes
    if found is None:
        return None
    return SyntheticRows(
        rows=len(found.rows),
        tested=found.tested,
        untested=found.untested,
        classes=[classes.names[code] for code in found.classes] if classes else [],
        slices=slicer.performance(["the other rows", "synthetic rows"], aggregates.model.slices[SYNTHETIC]),
    )


def _used_leaks(aggregates: Aggregates) -> list[str]:
    return [each.name for each in aggregates.dataset.features if each.used and each.name in aggregates.leaks]


def _worth_of_leak(aggregates: Aggregates, evaluations: Evaluations, name: str) -> Worth | None:
    """Measure what one leak adds to the legitimate features. If it is the only one, it is all the leaks."""
    if name not in aggregates.leaks:
        return None
    return _worth(evaluations, WITH_LEAKS if _used_leaks(aggregates) == [name] else with_leak(name), [name])


def _worth(evaluations: Evaluations, key: PredictorKey, features: list[str]) -> Worth | None:
    """Compare the scorecard `key`, which has some leaks, with the one that has none."""
    if key not in evaluations:
        return None
    leaky, sound = evaluations[key], evaluations[SCORECARD]
    metric = METRICS[leaky.task.worth_metric]
    return Worth(
        features=features,
        metric=metric.name,
        with_leaks=leaky.estimate(metric),
        without=sound.estimate(metric),
        drop=leaky.design.difference(leaky.statistic(metric) - sound.statistic(metric)),
    )
