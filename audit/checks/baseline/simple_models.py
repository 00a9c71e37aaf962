"""The simple baselines: scorecards and the entity's last outcome. Scorecards also say what the leaks are worth."""

from dataclasses import dataclass

import numpy as np

from audit.checks.baseline.scorecard import CrossFitted, FittingRows, cross_fit
from audit.core.baseline import Baseline
from audit.core.predictor import Prediction, Predictor, PredictorKey
from audit.core.task import Task
from audit.dataset.binning.features import EMPTY_BIN
from audit.dataset.binning.plan import Plan
from audit.dataset.binning.sample import sample_rates
from audit.dataset.data import EvaluationData
from audit.dataset.entities import as_of_join, rank_by
from audit.dataset.loading import DatasetInfo
from audit.dataset.splits import TEST
from audit.stats.arrays import Array

SINGLE_FEATURE = PredictorKey("baseline", "single feature")
SCORECARD = PredictorKey("baseline", "scorecard")
WITH_LEAKS = PredictorKey("baseline", "with leaks")
BUILDS_ON_MODEL = PredictorKey("baseline", "builds on the model")
LAST_OUTCOME = PredictorKey("baseline", "last outcome")
_FIT_ROWS = 50
_MOST_VALUED = 12  # leaks that each get a scorecard of their own


def with_leak(feature: str) -> PredictorKey:
    """Name the scorecard that has one leak beside the legitimate features."""
    return PredictorKey("baseline", f"with the leak {feature}")


@dataclass(frozen=True)
class SetAside:
    """The features that the simple baselines do without."""

    leaks: list[str]
    leads: list[str]  # the leaks that read later rows of their series
    own_outputs: list[str]


@dataclass(frozen=True)
class FlatRate:
    """With an exposure, scorecards are fitted to what a flat rate leaves unexplained."""

    rate: float
    mean_exposure: float

    def totals(self, residual: Array, exposure: Array) -> Array:
        return np.asarray(exposure * (self.rate + residual / self.mean_exposure))


@dataclass(frozen=True, eq=False)
class SimpleModels:
    baselines: list[Baseline]
    scorecards: dict[PredictorKey, CrossFitted]
    usual_outcome: float  # what stands in where an entity has no last outcome
    fitted_on: int  # rows
    empty_leads: dict[str, tuple[int, int]]  # for each leak that reads later rows: its position, and its empty bin
    flat: FlatRate | None

    def predict(
        self, bins: Array, bucket: Array, last_outcome: Array | None, exposure: Array | None
    ) -> dict[PredictorKey, Prediction]:
        """Predict rows from their binned features and their entity's last outcome."""
        values = {key: scorecard.predict(bins, bucket) for key, scorecard in self.scorecards.items()}
        if self.flat and exposure is not None:
            values = {key: self.flat.totals(residual, exposure) for key, residual in values.items()}
        # A lead is empty on a series' last rows. No training row shows that, so there it counts as worth nothing.
        for name, (position, empty_bin) in self.empty_leads.items():
            for key in values.keys() & {WITH_LEAKS, with_leak(name)}:
                values[key] = np.where(bins[position] == empty_bin, values[SCORECARD], values[key])
        if last_outcome is not None:
            values[LAST_OUTCOME] = np.nan_to_num(last_outcome, nan=self.usual_outcome)
        predictions = {}
        for predictor in filter(None, (baseline.predictor for baseline in self.baselines)):
            own = values[predictor.key]
            predictions[predictor.key] = (
                Prediction(decision=own.astype(np.int16)) if predictor.decided else Prediction([own])
            )
        return predictions


def last_outcomes(data: EvaluationData) -> Array | None:
    """Find for each row the class of its entity's latest earlier row that was known by then; else NaN."""
    if data.time is None:
        return None
    known_from = data.time.last + 1
    if data.settles is not None:
        known_from = np.maximum(known_from, data.settles)
    elif data.outcome_at is not None:
        known_from = np.maximum(known_from, data.outcome_at.last)
    labelled, time = data.y >= 0, data.time.first
    found = as_of_join(data.entity, time, data.entity, np.where(labelled, known_from, np.nan), rank_by(data.row, time))
    return np.asarray(np.r_[data.y.astype(float), np.nan][found])


def fit_simple_models(
    plan: Plan, sample: EvaluationData, bucket: Array, bins: Array, aside: SetAside, has_last_outcomes: bool
) -> SimpleModels:
    """Fit on the sample's training rows or, if there are too few, by cross-fitting on its evaluated rows."""
    dataset, is_training = plan.dataset, sample.split != TEST
    if (
        is_training.sum() < _FIT_ROWS or dataset.spec.dataset.repeat
    ):  # a case may train in one repeat and not in another
        is_training[:] = False
    target, flat = sample.y, None
    if sample.exposure is not None:
        flat = FlatRate(float(sample.y.sum() / sample.exposure.sum()), float(sample.exposure.mean()))
        target = sample.y - flat.rate * sample.exposure
    scorecards = _fit_scorecards(plan, FittingRows(bins, target, bucket, is_training), aside)
    names = _scorecard_names(dataset, scorecards, aside.leaks)
    if has_last_outcomes and dataset.spec.model:
        names[LAST_OUTCOME] = "the entity’s last known outcome"
    chooses_class, coarse = _chooses_class(dataset.task), not dataset.task.has_positive_class
    baselines = [
        Baseline(
            name,
            "simple" if key in (SINGLE_FEATURE, SCORECARD, BUILDS_ON_MODEL, LAST_OUTCOME) else "with_leaks",
            Predictor(key, name, scored=not chooses_class, decided=chooses_class, coarse=coarse),
        )
        for key, name in names.items()
    ]
    usual = dataset.task.usual_outcome(dataset.summary.rows.sum(0))
    empty_leads = {
        feature.name: (position, plan.features[position].size + EMPTY_BIN)
        for position, feature in enumerate(dataset.features)
        if feature.name in aside.leads and feature.used
    }
    return SimpleModels(baselines, scorecards, usual, int(is_training.sum() or len(sample)), empty_leads, flat)


def _chooses_class(task: type[Task]) -> bool:
    """Past two classes, a simple baseline gives the likeliest class and no score."""
    return task.has_classes and not task.has_positive_class


def _fit_scorecards(plan: Plan, rows: FittingRows, aside: SetAside) -> dict[PredictorKey, CrossFitted]:
    dataset, cross_fitted = plan.dataset, not rows.is_training.any()
    if len(rows.y) < _FIT_ROWS or not rows.can_be_fitted:
        return {}
    features, leaks = list(enumerate(dataset.features)), aside.leaks
    own_outputs = [index for index, feature in features if feature.name in set(aside.own_outputs) - set(leaks)]
    sound = [index for index, feature in features if feature.name not in leaks and index not in own_outputs]
    with_leaks = sorted([*sound, *(index for index, feature in features if feature.used and feature.name in leaks)])
    offsets = np.zeros(1)
    if _chooses_class(dataset.task):
        offsets = -np.log(sample_rates(dataset)[int(cross_fitted)])

    def fit(candidates: list[int], most: int | None = None) -> CrossFitted:
        return cross_fit(rows, plan.features, candidates, offsets, len(candidates) if most is None else most)

    is_compared, has_leaks = bool(dataset.spec.model and sound), len(with_leaks) > len(sound)
    scorecards = {}
    if is_compared:
        scorecards[SINGLE_FEATURE] = fit(sound, most=1)
    if is_compared and own_outputs:
        scorecards[BUILDS_ON_MODEL] = fit(sorted([*sound, *own_outputs]))
    if is_compared or has_leaks:
        scorecards[SCORECARD] = fit(sound)
    if has_leaks:
        scorecards[WITH_LEAKS] = fit(with_leaks)
    if len(with_leaks) > len(sound) + 1:
        used = {feature.name: index for index, feature in features if feature.used}
        for name in [name for name in leaks if name in used][:_MOST_VALUED]:
            scorecards[with_leak(name)] = fit(sorted([*sound, used[name]]))
    return scorecards


def _scorecard_names(
    dataset: DatasetInfo, scorecards: dict[PredictorKey, CrossFitted], leaks: list[str]
) -> dict[PredictorKey, str]:
    names = {SCORECARD: "a scorecard on the legitimate features", WITH_LEAKS: "a scorecard with the leaks"}
    names[BUILDS_ON_MODEL] = "a scorecard that adds the other features to what the model uses"
    if any(feature.name in leaks and feature.known != "after" for feature in dataset.features):
        names[SCORECARD] = "a scorecard without the late or suspect features"
    if SINGLE_FEATURE in scorecards:
        picks = [feature for card in scorecards[SINGLE_FEATURE].cards for feature in card.points]
        names[SINGLE_FEATURE] = f"the best single feature, “{dataset.features[max(picks, key=picks.count)].name}”"
    return {key: names.get(key, "a scorecard with one leak") for key in scorecards}
