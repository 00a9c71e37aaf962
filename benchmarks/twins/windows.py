"""Look-ahead twins. A recipe is SQL, a polars expression, or a pandas function of one entity's outcomes."""

import duckdb
import polars as pl

from . import tables
from .writer import Pair

Y = pl.col("y")
ORDERED = "PARTITION BY entity ORDER BY ts"


def compute(table, recipe):
    rows = table.assign(entity=table.get("entity", 0), position=range(len(table)))
    if isinstance(recipe, str):
        return duckdb.sql(f"SELECT ({recipe})::DOUBLE AS f FROM rows ORDER BY position").df().f.to_numpy()
    if isinstance(recipe, pl.Expr):
        return pl.from_pandas(rows).select(recipe.over("entity").cast(float)).to_series().to_numpy()
    return rows.groupby("entity").y.transform(recipe).to_numpy()


def in_rows(aggregate, first, last, order=ORDERED):
    return f"{aggregate} OVER ({order} ROWS BETWEEN {first} PRECEDING AND {last})"


def in_days(aggregate, days, last="INTERVAL 1 SECOND PRECEDING"):
    return f"{aggregate} OVER ({ORDERED} RANGE BETWEEN INTERVAL {days} DAY PRECEDING AND {last})"


def by_position(width, season):
    """List (name, leaky recipe, the number of rows by which a shift makes it honest)."""
    return [
        ("lead", f"lead(y, 2) OVER ({ORDERED})", 3),
        ("sum", Y.rolling_sum(width), 1),
        ("mean", in_rows("avg(y)", width - 1, "CURRENT ROW"), 1),
        ("centred-mean", lambda y: y.rolling(width, center=True, min_periods=1).mean(), width),
        ("max", in_rows("max(y)", width, "1 FOLLOWING"), 2),
        ("min", Y.rolling_min(width), 1),
        ("std", Y.rolling_std(width), 1),
        ("median", lambda y: y.rolling(width).median(), 1),
        ("centred-median", in_rows("median(y)", 2, "2 FOLLOWING"), 3),
        ("percent-change", Y.cast(float).pct_change(), 1),
        ("difference", f"y - lag(y) OVER ({ORDERED})", 1),
        ("seasonal-difference", Y.diff(season), 1),
        ("running-mean", in_rows("avg(y)", "UNBOUNDED", "CURRENT ROW"), 1),
        ("exponential-mean", Y.ewm_mean(alpha=0.3, adjust=False), 1),
        ("adjusted-exponential-mean", lambda y: y.ewm(halflife=width).mean(), 1),
        ("seasonal-mean", pl.mean_horizontal(Y.shift(season * k) for k in range(3)), season),
        ("running-total", Y.cum_sum(), 1),
        ("seasonal-lead", lambda y: y.shift(-season), 2 * season),
        ("forward-sum", Y.rolling_sum(width).shift(-width), width + 1),
        ("population-std", in_rows("stddev_pop(y)", width, "CURRENT ROW"), 1),
        ("centred-max", Y.rolling_max(5, center=True), 3),
    ]


def pair(name, table, leaky, honest, **timing):
    """Build both sides, with edge rows kept, dropped or filled. A number for `honest` shifts the leaky feature."""
    values = compute(table, leaky)
    safe = compute(table.assign(y=values), Y.shift(honest)) if isinstance(honest, int) else compute(table, honest)
    sides = [table.assign(f=f) for f in (values, safe)]
    sides = [(side, side.dropna(subset="f"), side.fillna({"f": 0}))[len(name) % 3] for side in sides]
    return Pair(name, *map(tables.split, sides), timing)


def pairs():
    gappy = tables.riders.sample(frac=0.95, random_state=0).sort_index()
    sizes = [("cigarettes", 4, 5), ("unions", 3, 2), ("crashes", 6, 12), ("riders", 28, 7), ("stops", 20, 3)]
    for number, (name, width, season) in enumerate([*sizes, ("stations", 14, 7)]):
        for kind, leaky, shift in by_position(width, season)[number % 3 :: 3]:
            yield pair(f"{name}-{kind}", getattr(tables, name), leaky, shift)
    spans = [("polls", tables.polls, "avg", 21), ("polls", tables.polls, "max", 10), ("gappy", gappy, "avg", 10)]
    for name, table, statistic, days in [*spans, ("stops", tables.stops, "sum", 7)]:
        leaky, honest = in_days(f"{statistic}(y)", days, "CURRENT ROW"), in_days(f"{statistic}(y)", days)
        yield pair(f"{name}-{statistic}-{days}d", table, leaky, honest)
    yield pair("gappy-centred-days", gappy, in_days("avg(y)", 3, "INTERVAL 3 DAY FOLLOWING"), in_days("avg(y)", 7))
    yield pair("gappy-mean-rows", gappy, Y.rolling_mean(9), 1)
    share = "avg((y = 'hurricane')::INT)"
    yield pair("storms-class-share", tables.storms, in_rows(share, 3, "CURRENT ROW"), in_days(share, 1))
    yield pair("storms-class-ahead", tables.storms, f"lead(y) OVER ({ORDERED}) = 'other'", in_days(share, 2))
    yield pair("riders-lag-in-horizon", tables.riders, Y.shift(7), Y.shift(21), horizon="14d")
    yield pair("crashes-lag-in-horizon", tables.crashes, Y.shift(2), Y.shift(12), horizon="6mo")
    yield pair("stations-mean-in-horizon", tables.stations, Y.rolling_mean(7).shift(), 28, horizon="4w")
    lifetimes = [("cigarettes", "sum(y)"), ("unions", "avg(y)"), ("polls", "max(y)"), ("storms", "max(lat)")]
    for name, total in [*lifetimes, ("stops", "count(*)")]:
        leaky = f"{total} OVER (PARTITION BY entity)"
        yield pair(f"{name}-lifetime", getattr(tables, name), leaky, in_days(total, 36500))
    for name, total in [("cigarettes", "avg(y)"), ("stations", "sum(y)"), ("stations", "median(y)")]:
        yield pair(f"{name}-same-period-{total[:-3]}", getattr(tables, name), f"{total} OVER (PARTITION BY ts)", 1)
