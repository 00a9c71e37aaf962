"""The typed table that every check reads."""

from dataclasses import dataclass

import pandas as pd

from audit.core.columns import Column, Columns
from audit.core.predictor import Prediction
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
    time: Timestamps | None  # of the decision
    outcome_at: Timestamps | None
    settles: Array | None  # when the label is final
    label_absent: Array | None  # from the labels' own table
    fold: pd.Categorical | None
    predictions: list[Prediction]  # of the model and then its challengers, with outputs as the spec lists them
    features: dict[str, FeatureColumn]
    known_at: dict[str, Timestamps]  # by feature
    costs: dict[str, Array]  # by outcome
    segments: dict[str, pd.Categorical]


@dataclass(frozen=True, eq=False)
class Records(Columns):
    """One partition of a table under `timing.history` or `timing.events`."""

    row: Array
    entity: Array
    valid: Timestamps  # from when the values hold, or when the event happened
    recorded: Timestamps | None
    features: dict[str, FeatureColumn]
