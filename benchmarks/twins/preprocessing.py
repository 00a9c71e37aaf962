"""Twins whose label-free transformer was fitted on all rows, or on the training rows."""

import numpy as np
from feature_engine.imputation import MeanMedianImputer
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, QuantileTransformer, RobustScaler, StandardScaler

from . import tables
from .writer import Pair


def fitted(transformer):
    return lambda known, rows: clone(transformer).fit(known).transform(rows)


def counts(known, rows, normalize=False):
    return rows.category.map(known.category.value_counts(normalize=normalize)).fillna(0)


def percentile(known, rows):
    return np.searchsorted(np.sort(known.iloc[:, 0]), rows.iloc[:, 0], side="right") / len(known)


STEPS = [  # name, step, and the columns that it reads from each table
    ("standard", fitted(StandardScaler()), {"gems": "carat", "riders": "temp", "flowers": "Sepal.Length"}),
    ("z-score", lambda known, rows: (rows - known.mean()) / known.std(), {"credit": "Income", "cars": "displ"}),
    ("min-max", fitted(MinMaxScaler()), {"houses": "sqft"}),
    ("robust", fitted(RobustScaler()), {"houses": "latitude"}),
    ("mean-filled", fitted(SimpleImputer()), {"credit": "Income", "polls": "samplesize"}),
    ("median-filled", fitted(MeanMedianImputer()), {"houses": "longitude"}),
    ("components", fitted(PCA(2)), {"diabetes": "bmi glu bp age", "riders": "temp dew humidity wind"}),
    ("scaled-components", fitted(make_pipeline(StandardScaler(), PCA(3))), {"jobs": "compounds input_fields hour"}),
    ("count", counts, {"loans": "category", "gems": "category"}),
    ("frequency", lambda known, rows: counts(known, rows, normalize=True), {"houses": "category"}),
    ("percentile", percentile, {"loans": "annual_inc", "crashes": "kms"}),
    ("quantiles", fitted(QuantileTransformer(n_quantiles=200, subsample=None)), {"houses": "sqft"}),
]


def pair(name, table, step, columns):
    """Try splits until the evaluated rows change the fit: a median or an extreme is often the same without them."""
    shown = table.drop(columns=[column for column in columns if column != "category"])
    for seed in range(20):
        sides = tables.split(table, seed).split
        inputs = table[columns]
        fits = [np.asarray(step(known, inputs)).reshape(len(table), -1) for known in (inputs, inputs[sides == "train"])]
        if not np.allclose(*fits, rtol=0, atol=1e-3, equal_nan=True):
            return Pair(name, *(shown.assign(split=sides, **dict(zip("fgh", fit.T, strict=False))) for fit in fits))
    raise ValueError(f"{name}: the evaluated rows do not change the fit")


def pairs():
    for kind, step, sources in STEPS:
        for name, columns in sources.items():
            table = getattr(tables, name)
            if kind.endswith("filled"):
                table = table.assign(**{columns: table[columns].mask(table.index % 13 == 0)})
            yield pair(f"{name}-{kind}", table, step, columns.split())
