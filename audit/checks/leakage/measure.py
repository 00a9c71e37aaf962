"""Each feature's timing, strength and drift, and what the two sides of the split share."""

from typing import Literal

import numpy as np

from audit.checks.leakage.result import FeatureRecord, Leakage, Overlap, Proof, SplitOrder
from audit.checks.leakage.timing import BACKFILLED, LATE, OUTCOME_FIRST, UNDECIDED, UNKNOWN
from audit.checks.stability.result import Drift
from audit.dataset.splits import TEST, TRAIN
from audit.scoring.slices import Slicer
from audit.stats.arrays import Array, sum_by
from audit.stats.intervals import binomial_sf, g_test, psi
from audit.utils.clock import SECOND, show_time

_DRIFT_BINS = 10


def drift(counts: Array, ordered: bool, design_effect: float) -> Drift:
    """`counts` has two rows of bins, of which the last holds missing values. Thin bins are merged first."""
    pooled = counts.sum(0)[:-1]
    if ordered:
        middles = (np.cumsum(pooled) - pooled / 2) / max(pooled.sum(), 1)
        merged = (middles * _DRIFT_BINS).astype(int).clip(max=_DRIFT_BINS - 1)
    else:
        merged = np.minimum(np.argsort(np.argsort(-pooled, kind="stable")), 2 * _DRIFT_BINS)
    codes = np.r_[merged, merged.max() + 1]
    table = np.stack([sum_by(codes, (codes[-1] + 1,), side) for side in counts])
    table = table[:, table.sum(0) > 0]
    return Drift(psi=psi(*table), p=g_test(table / design_effect))


def _proof(slicer: Slicer, name: str) -> Proof | None:
    evidence = slicer.evidence
    if (flags := evidence.survey["flags"].get(name)) is None:
        return None
    counts, delays = flags["counts"].astype(int), flags["delays"]
    proof = Proof(
        rows=counts[LATE] + counts[BACKFILLED],
        backfilled=counts[BACKFILLED],
        undecided=counts[UNDECIDED],
        unknown=counts[UNKNOWN],
        training_rows=flags["training"],
    )
    if proof.rows:
        proof.typical_seconds, proof.longest_seconds = delays.quantiles(np.array([0.5, 1])) / SECOND
        names = ["the other rows", "outcome already known" if name == OUTCOME_FIRST else "late rows"]
        proof.slices = slicer.performance(names, evidence.sums["slices"][f"proof:{name}"], compare=False)
    return proof


def _empty(by_side: Array, has_training_rows: bool) -> Literal["evaluated", "all"] | None:
    filled = by_side[:, :-1]
    if not filled.any():
        return "all"
    return "evaluated" if has_training_rows and not filled[TEST].any() else None


def features(slicer: Slicer) -> list[FeatureRecord]:
    evidence, records = slicer.evidence, []
    for index, feature in enumerate(evidence.table.features):
        by_side = evidence.survey["probes"][index].sum((1, 3))
        compared = evidence.plan.has_training_rows and by_side[TRAIN].any() and feature.kind != "date"
        moved = drift(by_side[[TRAIN, TEST]], feature.kind == "number", evidence.design_effect) if compared else None
        records.append(
            FeatureRecord(
                name=feature.name,
                kind=feature.kind,
                used=feature.used,
                known=feature.known,
                basis=feature.basis,
                strength=evidence.screening.strengths[feature.name],
                stray=int(by_side[:, -2].sum()) if feature.kind == "number" else 0,
                empty=_empty(by_side, evidence.plan.has_training_rows),
                timestamps=_proof(slicer, f"timestamp:{feature.name}"),
                history=_proof(slicer, f"history:{feature.name}"),
                suspicion=evidence.screening.suspicions.get(feature.name),
                drift=moved,
            )
        )
    return records


def leakage(slicer: Slicer) -> Leakage:
    evidence = slicer.evidence
    table = evidence.table
    found = Leakage(
        strength_name="AUC" if table.classes else "concordance",
        ignored=table.ignored,
        outcome_first=_proof(slicer, OUTCOME_FIRST),
        row_order=evidence.screening.positions,
        fitted_on=evidence.fitted_on,
    )
    if (end := evidence.training_end) and (tested := table.census["time"][TEST]):
        zone, (rows, unsettled, undecided) = table.spec.dataset.read.timezone, evidence.sums["order"].tolist()
        found.order = SplitOrder(
            basis=end.basis, trained_until=show_time(end.shown, zone), tested_from=show_time(tested.low, zone),
            rows=rows, unsettled=unsettled, undecided=undecided - rows,
        )  # fmt: skip
    for kind, shared in evidence.overlap.items():
        found.overlap[kind] = overlap = Overlap(rows=shared["rows"], by_chance=shared["decoys"])
        if kind == "rows":
            overlap.p = binomial_sf(shared["rows"], shared["rows"] + shared["decoys"], 0.5)
        elif kind == "copies":
            candidates = evidence.overlap["ids"]["rows"]
            overlap.by_chance = candidates * shared["chance"]
            overlap.p = binomial_sf(shared["rows"], candidates, shared["chance"])
        if "sliced" in shared:
            overlap.slices = slicer.performance(["unseen", "seen"], shared["sliced"], compare=False)
    return found
