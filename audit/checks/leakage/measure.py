"""Each feature's timing and strength, what the two sides of the split share, and what the leaks are worth."""

import numpy as np

from audit.checks.aggregation import Aggregates
from audit.checks.baseline.simple_models import SCORECARD, WITH_LEAKS
from audit.checks.data.measure import empty_rows, stray_rows
from audit.checks.leakage.overlap import OverlapKind
from audit.checks.leakage.result import FeatureRecord, Leakage, Overlap, Proof, SplitOrder, Worth
from audit.checks.leakage.timing import BACKFILLED, OUTCOME_FIRST, UNDECIDED, UNKNOWN, TimingTest
from audit.checks.stability.measure import feature_drift
from audit.core.metrics import METRICS
from audit.io.clock import SECOND, show_time
from audit.scoring.evaluation import Evaluations
from audit.scoring.slices import Slicer
from audit.stats.intervals import binomial_sf


def describe_features(aggregates: Aggregates, slicer: Slicer) -> list[FeatureRecord]:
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
            suspicion=aggregates.screening.suspicions.get(feature.name),
            drift=feature_drift(feature, counts, slicer.design.design_effect) if has_training_rows else None,
        )
        records.append(record)
    return records


def measure_leakage(aggregates: Aggregates, slicer: Slicer, evaluations: Evaluations) -> Leakage:
    """Measure the leakage that belongs to no single feature."""
    return Leakage(
        strength_name=aggregates.screening.measure,
        ignored=aggregates.dataset.ignored,
        outcome_first=_proof(aggregates, slicer, OUTCOME_FIRST),
        order=_split_order(aggregates),
        overlap={kind: _overlap(aggregates, slicer, kind) for kind in aggregates.overlap},
        row_order=aggregates.screening.positions,
        worth=_worth_of_leaks(aggregates, evaluations),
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


def _worth_of_leaks(aggregates: Aggregates, evaluations: Evaluations) -> Worth | None:
    """Compare a scorecard that has the leaks in use with one that has not."""
    if WITH_LEAKS not in evaluations:
        return None
    leaky, sound = evaluations[WITH_LEAKS], evaluations[SCORECARD]
    metric, used = (
        METRICS[leaky.task.worth_metric],
        (feature for feature in aggregates.dataset.features if feature.used),
    )
    return Worth(
        features=[feature.name for feature in used if feature.name in aggregates.leaks],
        metric=metric.name,
        with_leaks=leaky.estimate(metric),
        without=sound.estimate(metric),
        drop=leaky.design.difference(leaky.statistic(metric) - sound.statistic(metric)),
    )
