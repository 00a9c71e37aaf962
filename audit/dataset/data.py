"""The typed table that every check reads."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from audit.core.columns import Column, Columns
from audit.core.predictor import Prediction
from audit.dataset.splits import NONE
from audit.stats.arrays import Array

FeatureColumn = Array | pd.Categorical  # numbers and dates are floats


@dataclass(frozen=True, eq=False)
class Timestamps(Columns):
    """Times, as microseconds in UTC. A date stands for its whole day, so each has a first and a last instant."""

    first: Array
    last: Array


@dataclass(frozen=True, eq=False)
class EvaluationData(Columns):
    """One partition of the dataset, joined with its labels and predictions. A role that is not declared is None."""

    row: Array
    ids: dict[str, Column]
    key: Array  # a hash of the id, else of the row's number
    entity: Array  # a hash of the entity, else the key
    split: Array  # TRAIN or VALIDATION; TEST if it is evaluated; NONE if it serves no purpose
    reason: Array  # why it is not evaluated, as an index into `account.REASONS`
    y: Array  # the value, or the class's code
    weight: Array | None
    exposure: Array | None
    time: Timestamps | None  # of the decision; or, where there is an origin, the time that a forecast is for
    origin: Timestamps | None  # when a forecast was made
    outcome_at: Timestamps | None
    settles: Array | None  # when the label is final
    label_absent: Array | None  # from the labels' own table
    fold: pd.Categorical | None
    repeat: pd.Categorical | None
    grade: pd.Categorical | None  # the model's
    predictions: list[Prediction]  # of the model and then its challengers, with outputs as the spec lists them
    features: dict[str, FeatureColumn]
    known_at: dict[str, Timestamps]  # by feature
    costs: dict[str, Array]  # by outcome
    segments: dict[str, pd.Categorical]
    is_repeat: Array | None = None  # marks all but one of a case's rows in each split

    @property
    def decided(self) -> Timestamps | None:
        """When each prediction was made. An origin that is a date stands for the end of that day."""
        if self.origin is None or self.time is None:
            return self.time
        has_origin = ~np.isnan(self.origin.last)
        return Timestamps(*(np.where(has_origin, self.origin.last, own) for own in (self.time.first, self.time.last)))

    def counted_once(self) -> "EvaluationData":
        """Return the same rows, with a case's further repeats in no split."""
        return self if self.is_repeat is None else replace(self, split=np.where(self.is_repeat, NONE, self.split))

    def without_repeats(self) -> "EvaluationData":
        """Drop a case's further repeats."""
        return self if self.is_repeat is None else self.take(np.flatnonzero(~self.is_repeat))


@dataclass(frozen=True, eq=False)
class Records(Columns):
    """One partition of a table under `timing.history` or `timing.events`."""

    row: Array
    entity: Array
    valid: Timestamps  # from when the values hold, or when the event happened
    recorded: Timestamps | None
    features: dict[str, FeatureColumn]
