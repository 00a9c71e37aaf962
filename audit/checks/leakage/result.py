"""What is known of each feature, and of how the rows were split."""

from collections.abc import Iterable
from math import inf
from typing import Literal

from audit.checks.stability.result import Drift
from audit.core.estimate import Difference, Estimate, Part, Real
from audit.result.slices import Slice
from audit.spec.dataset import Basis


class Proof(Part):
    """Counts of evaluated rows."""

    rows: int
    undecided: int = 0
    unknown: int = 0  # a value with no timestamp, or none like it in the history
    training_rows: int = 0
    backfilled: int = 0
    typical_seconds: Real = None
    longest_seconds: Real = None
    slices: list[Slice] = []  # the other rows, then the offending ones


class Suspicion(Part):
    shape: str
    description: str
    decisive: bool  # it all but decides the label
    labels: list[str]  # of the bins in its picture
    rows: list[int]
    outcome: list[float]


class FeatureRecord(Part):
    name: str
    kind: str
    used: bool
    known: Literal["before", "after"] | None
    basis: Basis
    strength: Real = None
    stray: int = 0
    empty: Literal["evaluated", "all"] | None = None  # the rows of which none has a value
    timestamps: Proof | None = None
    history: Proof | None = None
    suspicion: Suspicion | None = None
    drift: Drift | None = None

    @property
    def is_late(self) -> bool:
        """Declared or shown to come from after the decision."""
        return self.known == "after" or any(proof and proof.rows for proof in (self.timestamps, self.history))


class Overlap(Part):
    rows: int
    by_chance: float = 0.0
    p: float = 0.0
    slices: list[Slice] = []  # unseen, then seen


class SplitOrder(Part):
    basis: Literal["rows", "trained_until", "folds"]
    trained_until: str
    tested_from: str
    rows: int  # evaluated rows that are earlier than the last training row
    unsettled: int  # or earlier than the last training label
    undecided: int = 0  # with no time, or only a date that is also the last of training


class Worth(Part):
    features: list[str]
    metric: str
    with_leaks: Estimate
    without: Estimate
    drop: Difference


class Leakage(Part):
    strength_name: str = "AUC"
    ignored: list[str] = []  # columns that the spec keeps out of every check
    outcome_first: Proof | None = None
    order: SplitOrder | None = None
    overlap: dict[str, Overlap] = {}  # by copies, ids, rows or entities
    row_order: dict[str, float] = {}  # the strength of the row's number, and of a numeric id
    worth: Worth | None = None
    fitted_on: int = 0  # rows in the scorecards' seeded sample


def strongest_first(features: Iterable[FeatureRecord]) -> list[FeatureRecord]:
    """Sort features by how well each alone predicts the outcome, with those that were not measured last."""
    return sorted(features, key=lambda feature: inf if feature.strength is None else -feature.strength)
