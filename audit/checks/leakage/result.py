"""What is known of each feature, and of how the rows were split."""

from collections.abc import Iterable
from math import inf
from typing import Literal

from audit.checks.stability.result import Drift
from audit.core.estimate import Difference, Estimate, Part, Real
from audit.result.slices import Slice
from audit.spec.dataset import Basis

FormulaRule = Literal["leakage.look-ahead", "leakage.target-encoding", "leakage.events"]
Step = Literal["components", "standardised", "centred", "range", "quartiles", "mean", "median", "counts", "ranks"]
Timing = Literal["late", "verified", "declared", "unknown"]


class Proof(Part):
    """Counts of evaluated rows."""

    rows: int
    undecided: int = 0
    unknown: int = 0  # a value with no timestamp, or none like it in the history
    conflicting: int = 0  # the history has several values from one instant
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


class Worth(Part):
    features: list[str]
    metric: str
    with_leaks: Estimate
    without: Estimate
    drop: Difference


class TimeWindow(Part):
    """The stretch of time that a formula reads, in any one unit, with the decision at 0. None is no limit."""

    start: Real
    end: Real
    known_until: float = 0.0  # what lies before this was known at the decision
    start_words: str
    end_words: str


class Formula(Part):
    """How a feature was made, as far as the table shows."""

    rule: FormulaRule
    # The last two are only of a declared definition, which dates leave open or which the values do not match.
    timing: Literal["late", "verified", "undecided", "unmatched"]
    words: str  # as in "the mean of sales from 2 months before to 2 months after"
    rescaled: bool = False  # it holds only up to a scale and an offset
    rows: int  # the evaluated rows that have that timing
    declared: str | None = None  # the spec's definition, in words
    window: TimeWindow | None = None
    remark: str = ""
    remedy: str | None = None


class Preprocessing(Part):
    """A step that was fitted on all rows, and the features that show it."""

    step: Step
    features: list[str]


class SyntheticRows(Part):
    rows: int  # evaluated rows that lie between two others
    tested: int  # of the evaluated rows of their classes; on large data, a sample
    untested: int
    classes: list[str]
    slices: list[Slice] = []  # the other rows, then those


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
    formula: Formula | None = None
    suspicion: Suspicion | None = None
    worth: Worth | None = None  # of this leak alone
    drift: Drift | None = None

    @property
    def is_late(self) -> bool:
        """Declared or shown to come from after the decision."""
        by_formula = self.formula is not None and self.formula.timing == "late"
        by_time = any(proof and proof.rows for proof in (self.timestamps, self.history))
        return self.known == "after" or by_formula or by_time

    @property
    def has_window(self) -> bool:
        """Whether a window of time shows how it leaks."""
        return self.formula is not None and self.formula.window is not None

    @property
    def timing(self) -> Timing:
        """What is known of when it becomes available."""
        if self.is_late:
            return "late"
        proofs = [proof for proof in (self.timestamps, self.history) if proof]
        by_time = any(
            not (proof.undecided or proof.unknown or proof.conflicting or proof.training_rows) for proof in proofs
        )
        if by_time or (self.formula and self.formula.timing == "verified"):
            return "verified"
        return "unknown" if self.basis == "unknown" else "declared"


class Overlap(Part):
    rows: int
    by_chance: float = 0.0
    p: float = 0.0
    slices: list[Slice] = []  # unseen, then seen


class SplitOrder(Part):
    basis: Literal["rows", "trained_until", "folds", "rolling"]
    trained_until: str
    tested_from: str
    rows: int  # evaluated rows that are earlier than the last training row
    unsettled: int  # or earlier than the last training label
    undecided: int = 0  # with no time, or only a date that is also the last of training

    @property
    def is_by_time(self) -> bool:
        """Whether no evaluated row is earlier than a training row."""
        return not self.rows


class LastRows(Part):
    """The evaluated rows from some date on, beside those of the first three quarters of the period."""

    since: str
    rows: int
    share: float  # of the positive class
    earlier_share: float
    ratio: float  # of its positives to those that the earlier rows, and any probabilities, lead one to expect
    p: float  # one-sided


class Leakage(Part):
    strength_name: str = "AUC"
    ignored: list[str] = []  # columns that the spec keeps out of every check
    outcome_first: Proof | None = None
    dated_events: int | None = None  # evaluated positives that have a time of their outcome
    beyond_horizon: int = 0  # of those
    last_rows: list[LastRows] = []
    order: SplitOrder | None = None
    overlap: dict[str, Overlap] = {}  # by copies, ids, rows or entities
    row_order: dict[str, float] = {}  # the strength of the row's number, and of a numeric id
    searched: list[str] = []  # the rules for which the table had something to search
    preprocessing: list[Preprocessing] = []
    synthetic: SyntheticRows | None = None
    worth: Worth | None = None
    fitted_on: int = 0  # rows in the scorecards' seeded sample


def strongest_first(features: Iterable[FeatureRecord]) -> list[FeatureRecord]:
    """Sort features by how well each alone predicts the outcome, with those that were not measured last."""
    return sorted(features, key=lambda feature: inf if feature.strength is None else -feature.strength)
