"""The simple models that are fitted to compare the model with, and to say what its leaks are worth."""

from dataclasses import dataclass

import numpy as np

from audit.checks.baseline.scorecard import CrossFitted, cross_fit
from audit.checks.partition import Prepared
from audit.core.task import Predictor, Rows
from audit.dataset.binning.plan import Plan
from audit.dataset.binning.sample import sample_rates
from audit.dataset.loading import Table
from audit.dataset.splits import TEST
from audit.stats.arrays import Array

SCORECARD, SINGLE, WITH_LEAKS, LAST_OUTCOME = "scorecard", "single", "with-leaks", "last-outcome"
_FIT_ROWS = 50


@dataclass(frozen=True)
class Helpers:
    scorecards: dict[str, CrossFitted]
    predictors: list[Predictor]
    usual: float  # what stands in where an entity has no last outcome
    fitted_on: int

    def columns(self, rows: Rows, bins: Array) -> Rows:
        values = {key: card.predict(bins, rows["bucket"]) for key, card in self.scorecards.items()}
        if "last_outcome" in rows:
            values[LAST_OUTCOME] = np.nan_to_num(rows["last_outcome"], nan=self.usual)
        return dict(
            (f"decision:{each.key}", values[each.key].astype(np.int16))
            if each.decided
            else (f"output:{each.key}:0", values[each.key])
            for each in self.predictors
        )


def fit_helpers(plan: Plan, sample: Prepared, leaks: set[str], has_last_outcomes: bool) -> Helpers:
    table, rows = plan.table, sample.rows
    learn = rows["part"] != TEST
    if learn.sum() < _FIT_ROWS:  # then the evaluated rows are cross-fitted
        learn[:] = False
    cards = _fit_scorecards(plan, sample, learn, leaks)
    names = _names(table, cards, leaks)
    keys = [*cards, LAST_OUTCOME] if has_last_outcomes and table.spec.model else list(cards)
    many = table.task == "multiclass"
    predictors = [
        Predictor(key, names[key], scored=not many, decided=many, brief=table.task != "binary") for key in keys
    ]
    usual = {"binary": 0.5, "multiclass": table.census["rows"].sum(0).argmax(), "regression": rows["y"].mean()}
    return Helpers(cards, predictors, float(usual[table.task]), int(learn.sum() or len(learn)))


def _fit_scorecards(plan: Plan, sample: Prepared, learn: Array, leaks: set[str]) -> dict[str, CrossFitted]:
    table, rows = plan.table, sample.rows
    if len(learn) < _FIT_ROWS or (not learn.any() and len(np.unique(rows["bucket"] % 2)) < 2):
        return {}
    everything = [at for at, feature in enumerate(table.features) if feature.used or feature.name not in leaks]
    sound = [at for at in everything if table.features[at].name not in leaks]
    wanted = {}  # the candidate features, and how many of them to keep
    if len(everything) > len(sound):
        wanted = {WITH_LEAKS: (everything, len(everything)), SCORECARD: (sound, len(sound))}
    if table.spec.model and sound:
        wanted |= {SCORECARD: (sound, len(sound)), SINGLE: (sound, 1)}
    offsets = -np.log(sample_rates(table)[0 if learn.any() else 1]) if table.task == "multiclass" else np.zeros(1)
    fitted = {"y": rows["y"], "bucket": rows["bucket"], "learn": learn}
    return {
        key: cross_fit(sample.bins, plan.probes, features, fitted, offsets, most)
        for key, (features, most) in wanted.items()
    }


def _names(table: Table, cards: dict[str, CrossFitted], leaks: set[str]) -> dict[str, str]:
    names = {
        SCORECARD: "a scorecard on the legitimate features",
        WITH_LEAKS: "a scorecard with the leaks",
        LAST_OUTCOME: "the entity’s last known outcome",
    }
    if any(feature.name in leaks and feature.known != "after" for feature in table.features):
        names[SCORECARD] = "a scorecard without the late or suspect features"
    if SINGLE in cards:
        picks = [next(iter(card.points)) for card in cards[SINGLE].cards]
        names[SINGLE] = f"the best single feature, “{table.features[max(picks, key=picks.count)].name}”"
    return names
