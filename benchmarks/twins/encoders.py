"""Target-encoding twins. An encoder is a function of the rows that it learns from and the rows that it encodes."""

import category_encoders as ce
import duckdb
import numpy as np
import pandas as pd
import polars as pl
from feature_engine.encoding import MeanEncoder
from sklearn.base import clone
from sklearn.preprocessing import TargetEncoder

from . import tables
from .writer import Pair


def fitted(encoder):
    return lambda known, rows: clone(encoder).fit(known[["category"]], known.y).transform(rows[["category"]])


def leave_one_out(known, rows):
    encoder = ce.LeaveOneOutEncoder().fit(known[["category"]], known.y)
    return encoder.transform(rows[["category"]], rows.y if rows is known else None)


def sql_smoothed(known, rows):
    query = "SELECT category, (sum(y) + 7 * (SELECT avg(y) FROM known)) / (count(*) + 7) AS f FROM known GROUP BY ALL"
    return rows.category.map(duckdb.sql(query).df().set_index("category").f).fillna(known.y.mean())


def polars_log_odds(known, rows):
    odds = (pl.col("y").sum() + 0.5) / (pl.len() - pl.col("y").sum() + 0.5)
    return rows.category.map(dict(pl.from_pandas(known).group_by("category").agg(odds.log()).iter_rows()))


ENCODERS = {
    "mean": fitted(MeanEncoder(variables=["category"], unseen="encode")),
    "m-estimate": fitted(ce.MEstimateEncoder(m=3.5)),
    "sigmoid": fitted(ce.TargetEncoder(min_samples_leaf=8, smoothing=4)),
    "leave-one-out": leave_one_out,
    "variance-ratio": fitted(MeanEncoder(variables=["category"], smoothing="auto", unseen="encode")),
    "heavy-prior": fitted(TargetEncoder(smooth=120.0, target_type="continuous")),
    "james-stein": fitted(ce.JamesSteinEncoder()),
    "sql-smoothed": sql_smoothed,
}
FOR_CLASSES = {"evidence": fitted(ce.WOEEncoder(regularization=0.5)), "log-odds": polars_log_odds}


def held_out(table, encode):
    """Encode each evaluated row from the rows that its model was trained on."""
    if "fold" in table:
        parts = [(table[table.fold != fold], rows) for fold, rows in table.groupby("fold")]
    else:
        train = table[table.split == "train"]
        parts = [(train, train), (train, table[table.split == "test"])]
    return pd.concat(pd.Series(np.ravel(encode(known, rows)), rows.index) for known, rows in parts)


def with_folds(table, count=5):
    return table.assign(fold=np.random.default_rng(0).integers(count, size=len(table)))


def pairs():
    means = list(ENCODERS.items())
    every = [*means, *FOR_CLASSES.items()]
    plans = {"loans": every, "houses": means, "gems": means[1::2], "jobs": every[::2], "cars": means[:4]}
    for offset, (name, encoders) in enumerate(plans.items()):
        for number, (kind, encode) in enumerate(encoders, offset):
            table = (with_folds if number % 3 == 2 else tables.split)(getattr(tables, name))
            numeric = table.assign(y=(table.y == "VF").astype(int)) if name == "jobs" else table
            shown = table.drop(columns="category") if number % 4 == 1 else table
            label = f"{name}-{kind}" + "-folds" * ("fold" in table) + "-alone" * ("category" not in shown)
            leaky = np.ravel(encode(numeric, numeric))
            yield Pair(label, shown.assign(f=leaky), shown.assign(f=held_out(numeric, encode)))
