"""Made-up tables, on which the tests build features wrongly and rightly."""

import numpy as np
import pandas as pd
from scipy.special import expit

from tests.helpers import VALUE, spec_of

PANEL = {"time": "t", "entity": "shop", "split": "split"}


def panel(shops=40, months=60, seed=0):
    """Monthly sales `y`, whose last quarter of the months is evaluated."""
    random = np.random.default_rng(seed)
    level = random.uniform(120, 220, (shops, 1)) + random.normal(0, 4, (shops, months)).cumsum(1)
    sales = (level + random.normal(0, 8, level.shape)).round(2).ravel()
    month = np.tile(np.arange(months), shops)
    return pd.DataFrame(
        {
            "shop": np.repeat(np.arange(shops), months),
            "t": pd.date_range("2019-01-01", periods=months, freq="MS")[month],
            "split": np.where(month < months * 0.75, "train", "test"),
            "price": random.uniform(1, 9, len(month)).round(2),
            "y": sales,
            "p": level.ravel(),
        }
    )


def by_shop(table, formula):
    """Add the feature `f`, a formula of each shop's outcomes."""
    return table.assign(f=table.groupby("shop").y.transform(formula))


def leading(table):
    return by_shop(table, lambda y: y.rolling(5, center=True).mean())


def panel_spec(table, timing=None, **dataset):
    return spec_of(table, PANEL | dataset, VALUE, timing)


def towns(rows=3000, seed=0):
    """A binary outcome whose rate differs among 60 towns of very different sizes."""
    random = np.random.default_rng(seed)
    town, a = (60 * random.random(rows) ** 2).astype(int), random.normal(size=rows)
    p = expit(random.normal(-1, 0.7, 60)[town] + a)
    return pd.DataFrame(
        {
            "town": [f"town {number}" for number in town],
            "a": a,
            "split": np.where(random.random(rows) < 0.7, "train", "test"),
            "y": (random.random(rows) < p).astype(int),
            "p": p,
        }
    )


def mean_encoded(table):
    return table.assign(f=table.groupby("town").y.transform("mean"))


def measured(rows=1500, seed=0):
    """Five skewed measurements and a rare outcome, split at random."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.gamma(3, [1, 2, 3, 5, 8], (rows, 5)), columns=list("abcde"))
    p = expit(table.a / 2 - 3.5)
    return table.assign(y=(random.random(rows) < p).astype(int), split=random.choice(["train", "test"], rows))


def standardised(table):
    return table.assign(a=(table.a - table.a.mean()) / table.a.std())


def oversampled(table, rows=600, seed=0):
    """Add positives between a positive and one of its five nearest, in either split. Their `id` is negative."""
    random, columns = np.random.default_rng(seed), list("abcde")
    points = table.loc[table.y == 1, columns].to_numpy()
    nearest = np.argsort(np.square(points[:, None] - points).sum(2), 1)[:, 1:6]
    first = random.integers(len(points), size=rows)
    second = nearest[first, random.integers(5, size=rows)]
    made = points[first] + random.random((rows, 1)) * (points[second] - points[first])
    added = pd.DataFrame(made, columns=columns).assign(y=1, split=random.choice(["train", "test"], rows))
    return pd.concat([table.assign(id=table.index), added.assign(id=-1 - added.index)], ignore_index=True)


def customers(size=400, seed=0):
    """Three decisions for each customer, and their payments."""
    random, start = np.random.default_rng(seed), pd.Timestamp("2024-01-01")
    who, days = np.repeat(np.arange(size), 3), random.uniform(120, 300, 3 * size)
    p = random.uniform(0.05, 0.6, 3 * size)
    table = pd.DataFrame({"who": who, "t": start + pd.to_timedelta(days, "D").round("s"), "p": p})
    table = table.assign(y=(random.random(3 * size) < p).astype(int), split=np.where(days < 220, "train", "test"))
    records = 40 * size
    payments = pd.DataFrame(
        {
            "who": random.integers(size, size=records),
            "paid": start + pd.to_timedelta(random.uniform(0, 400, records), "D").round("s"),
            "amount": random.gamma(2, 40, records).round(2),
            "kind": random.choice(["card", "cash"], records),
        }
    )
    return table, payments


def aggregate(table, payments, statistic, start, end, known_by=None):
    """Aggregate the amounts from `start` to `end` days after each decision, by joining every row with every record."""
    pairs = table[["who", "t"]].reset_index().merge(payments, on="who")
    days = (pairs.paid - pairs.t) / pd.Timedelta("1D")
    is_inside = (days >= start) & (days < end) & (pairs[known_by] <= pairs.t if known_by else True)
    empty = 0 if statistic in ("sum", "count") else np.nan
    return pairs[is_inside].groupby("index").amount.agg(statistic).reindex(table.index, fill_value=empty)


def events_spec(table, payments, definition=None, read=None, **events):
    """`definition` is that of the feature `f`."""
    declared = {"features": {"f": definition}} if definition else {}
    timing = {"events": [{"source": payments, "time": "paid", **declared, **events}]}
    return spec_of(table, {"time": "t", "entity": "who", "split": "split", "read": read or {}}, timing=timing)


def late_events_spec():
    table, payments = customers()
    return events_spec(
        table.assign(f=aggregate(table, payments, "sum", -30, 30)), payments, {"sum": "amount", "window": "30d"}
    )
