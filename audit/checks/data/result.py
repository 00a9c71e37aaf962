"""The data check's part of the result."""

from pydantic import Field

from audit.checks.imbalance.result import TargetShape
from audit.core.estimate import Estimate, Part

OWNERS_WORD = "on the owner’s word"  # as `held_out`


class Data(Part):
    classes: list[str] = []  # for two, the negative comes first
    class_rows: list[int] = []
    focus: str = ""  # the class whose share stands for the outcome: the positive one, else the commonest
    outcome: Estimate = Field(default_factory=Estimate)
    period: tuple[str, str] | None = None
    window: tuple[str, str] | None = None
    latest: str | None = None  # of all rows read
    quiet_share: float | None = None  # of the window, after its last row
    held_out: str | None = None
    entities: int | None = None
    unforecast_series: int = 0  # that have a history, and no forecast from any origin
    cases: int | None = None  # under repeated cross-validation; `class_rows` counts these too
    repeats: int | None = None
    misfit: str | None = None  # the other kind of task that the rows plainly belong to
    weighted: bool = False
    absent_labels: int = 0
    unmatched_labels: int = 0  # records of the labels' table whose id is not in the dataset
    labelled_by_side: dict[str, tuple[int, int]] = {}  # flagged or not: rows with a label, and without
    target: TargetShape | None = None
