"""The spec's models as predictors, and their rows in the form that a task scores."""

from dataclasses import replace

import numpy as np

from audit.core.predictor import MODEL, Prediction, Predictor, PredictorKey, ScoredRows, SeriesWeights
from audit.core.task import Tallies
from audit.dataset.data import EvaluationData
from audit.dataset.loading import DatasetInfo
from audit.dataset.splits import TEST
from audit.spec.models import Model
from audit.stats.arrays import Array
from audit.stats.tally import Span

BUCKETS = 500  # of entities, which the bootstrap resamples
SLICE_BUCKETS = 100
_GRID_POINTS = 400_000
_ROUNDING = 0.005  # of a class probability written with two decimals


def buckets_of(units: Array) -> Array:
    """Spread hashed units, such as entities, over the bootstrap's buckets."""
    return (units % np.uint64(BUCKETS)).astype(np.int16)


def scored_rows(
    data: EvaluationData, dataset: DatasetInfo, bucket: Array, series: SeriesWeights | None
) -> list[ScoredRows]:
    """Return the rows of each model. With no model there is one, with no prediction, for the trivial baselines."""
    pairs = zip(data.predictions, dataset.spec.models, strict=True)
    predictions = [_oriented(prediction, model, dataset) for prediction, model in pairs] or [Prediction()]
    return [
        ScoredRows(data.y, data.weight, bucket, data.costs, prediction, data.exposure, series)
        for prediction in predictions
    ]


def _oriented(prediction: Prediction, model: Model, dataset: DatasetInfo) -> Prediction:
    """Put class scores in the order of the classes, and turn a score so that a high one is positive."""
    outputs = prediction.outputs
    if dataset.classes and model.class_scores:
        codes = dataset.classes.codes_of(model.class_scores, "model.class_scores")
        outputs = [outputs[position] for position in np.argsort(codes)]
    if model.direction == "lower":
        outputs = [0.0 - output for output in outputs]
    return replace(prediction, outputs=outputs)


def probability_gaps(models: list[ScoredRows], data: EvaluationData) -> dict[int, Span]:
    """Measure how far the class scores of each model that has them are from adding up to 1."""
    gaps = {}
    for index, rows in enumerate(models):
        if len(rows.prediction.outputs) > 1:
            evaluated = data.split == TEST
            scores = (output[evaluated] for output in rows.prediction.outputs)
            gaps[index] = Span.of(np.abs(sum(scores, np.array(-1.0))))
    return gaps


def declared_predictors(dataset: DatasetInfo, gaps: dict[int, Span]) -> list[Predictor]:
    """Describe the model and its challengers, given their `probability_gaps`."""
    predictors = []
    for index, model in enumerate(dataset.spec.models):
        spans = dataset.summary.outputs[index].values()
        in_range = bool(spans) and all(span.low >= 0 and span.high <= 1 for span in spans)
        adds_up = index not in gaps or gaps[index].high <= min(_ROUNDING * len(spans), 0.05) + 1e-9
        predictor = Predictor(
            PredictorKey("model", index),
            model.name or (f"challenger {index}" if index else "the model"),
            scored=bool(spans),
            probability=in_range and adds_up and model.direction == "higher" and not model.value,
            decided=bool(model.predicted),
            sign=1 if model.direction == "higher" else -1,
        )
        predictors.append(predictor)
    return predictors or [Predictor(MODEL, "no model")]


def with_grid(predictor: Predictor, in_sample: Tallies, dataset: DatasetInfo) -> Predictor:
    """Give a predictor the points to which a cluster rounds its scores if there are too many distinct ones.

    The points are dense where the sample's scores are.
    """
    if not in_sample.all:
        return predictor
    ends, threshold = [], 0.0
    if predictor.is_declared and dataset.spec.models:
        index = int(predictor.key.id)
        spans, declared = dataset.summary.outputs[index].values(), dataset.spec.models[index].threshold
        ends = [predictor.sign * end for span in spans for end in (span.low, span.high)]
        threshold = threshold if declared is None else predictor.sign * declared
    known = np.unique(np.concatenate([*(tally.keys for tally in in_sample.all), ends]))
    known = known[:: len(known) // (_GRID_POINTS // 8) + 1]
    between = np.interp(np.linspace(0, len(known) - 1, _GRID_POINTS), np.arange(len(known)), known)
    # A value that the sample holds may be a heavy tie, so it keeps a point to itself.
    own = np.r_[known, 0.5, threshold, ends]
    return replace(predictor, grid=np.unique(np.r_[between, own, np.nextafter(own, np.inf)]))
