"""Parts of a result, stated outright, for the rules' unit tests."""

from audit.checks.baseline.result import Comparison
from audit.checks.leakage.result import FeatureRecord
from audit.checks.metric.result import ClassDetail
from audit.core.estimate import Difference, Estimate
from audit.result.provenance import MetricRecord
from audit.result.slices import Shift, Slice

# Either side of the level at which one test is beyond chance, which is 0.005.
CLEAR, CHANCE = 0.004, 0.006


def estimate(value, margin=0.01, **fields):
    return Estimate(value=value, low=value - margin, high=value + margin, error=margin / 1.96, **fields)


def difference(value, margin=0.01, p=0.0, **fields):
    return Difference(**dict(estimate(value, margin, **fields)), p=p)


def comparison(kind, metric, level, gap, name="the other", **fields):
    """A baseline or challenger that scores `level`, where the model's value less that is `gap`."""
    return Comparison(
        name=name, kind=kind, metrics={metric: Estimate(value=level)}, differences={metric: gap}, **fields
    )


def own_metric(name, better=1, bounds=(None, None), by_threshold=True, **fields):
    defaults = {"label": "house metric", "formula": "a secret", "percent": False, "params": {}, "plugin": True}
    return MetricRecord(name=name, better=better, bounds=bounds, by_threshold=by_threshold, **defaults | fields)


def shift(odds_ratio, p=0.0):
    return Shift(slice="March", outcome="1", share=0.3, rest=0.2, odds_ratio=odds_ratio, p=p)


def group(name, rows=100, **fields):
    return Slice(name=name, rows=rows, outcome=Estimate(), **fields)


def feature(name="a", **fields):
    return FeatureRecord(name=name, **{"kind": "number", "used": True, "known": "before", "basis": "glob"} | fields)


def class_detail(recall, rows=200, predicted=5):
    return ClassDetail(name="z", rows=rows, predicted=predicted, metrics={"recall": recall})
