"""Twins whose feature aggregates raw events, over a window that ends after the decision or at it."""

import duckdb
import numpy as np
import pandas as pd

from . import tables
from .writer import Pair

AGGREGATES = {"count": "count(e.ts)", "sum": "coalesce(sum(amount), 0)", "since": "epoch(d.ts - max(e.ts)) / 86400"}
FOREVER = 36500
CASES = [  # name, statistic, days in the window, days by which its start and its end are late
    ("lifetime-count", "count", FOREVER, 0, FOREVER),
    ("lifetime-max", "max", FOREVER, 0, FOREVER),
    ("late-sum", "sum", 30, 30, 30),
    ("late-mean", "mean", 60, 10, 10),
    ("late-min", "min", 45, 14, 14),
    ("open-ended-sum", "sum", 90, 0, FOREVER),
    ("same-day-count", "count", 14, 0, 1),
    ("partly-late-count", "count", 28, *["CASE WHEN length(d.entity) % 3 = 0 THEN 21 ELSE 0 END"] * 2),
    ("since-last", "since", FOREVER, 0, FOREVER),
]


def aggregate(decisions, events, statistic, days, start=0, end=0):
    query = f"""
        SELECT {AGGREGATES.get(statistic, f"{statistic}(amount)")} AS f FROM decisions d LEFT JOIN events e
        ON d.entity = e.entity AND e.ts >= d.ts + to_days({start} - {days})
            AND e.{"recorded" if "recorded" in events else "ts"} < d.ts + to_days({end})
        GROUP BY d.entity, d.ts ORDER BY d.entity, d.ts"""
    return duckdb.sql(query).df().f.astype(float)


def decide(events, every, binary):
    """Make a row for each moment and each entity seen by then. The outcome is its events in the next 30 days."""
    first, last = events.ts.quantile([0.2, 0.8]).dt.normalize()
    keys = [sorted(events.entity.unique()), pd.date_range(first, last, freq=every)]
    rows = pd.MultiIndex.from_product(keys, names=["entity", "ts"]).to_frame(index=False)
    rows = rows[aggregate(rows, events, "count", FOREVER) > 0].reset_index(drop=True)
    ahead = aggregate(rows, events, "count", 30, 30, 30)
    return tables.split(rows.assign(month=rows.ts.dt.month, y=(ahead > 0).astype(int) if binary else ahead))


def timing(statistic, days, declared, **keys):
    definition = {statistic: "*" if statistic == "count" else "amount"} | (
        {"window": f"{days}d"} if days < FOREVER else {}
    )
    features = {"features": {"f": definition}} if declared else {}
    return {"events": [{"source": "events.parquet", "time": "ts", **keys, **features}]}


def pairs():
    noon = pd.Timedelta(hours=12)  # so that no dated event coincides with a decision
    stops = tables.stops.assign(amount=lambda t: (100 * np.hypot(t.lat - 44.98, t.long + 93.27)).round(2))
    murders = tables.load("openintro/london_murders", "", entity="borough", ts="date", amount="age")
    polls = tables.load(
        "dslabs/polls_us_election_2016", "enddate", entity="pollster", ts="startdate", amount="samplesize"
    )
    polls = polls.assign(ts=polls.ts + noon, recorded=pd.to_datetime(polls.enddate) + noon)
    sources = [("stops", stops, "10D"), ("murders", murders.assign(ts=murders.ts + noon), "MS"), ("polls", polls, "7D")]
    for offset, (name, source, every) in enumerate(sources):
        events = source[["entity", "ts", "amount"]]
        rows = decide(events, every, binary=name != "stops")
        for number, (kind, statistic, days, *late) in enumerate(CASES, offset):
            declared = number % 2 == 0 and statistic != "since"
            sides = [rows.assign(f=aggregate(rows, events, statistic, days, *shift)) for shift in (late, ())]
            yield Pair(f"{name}-{kind}" + "-declared" * declared, *sides, timing(statistic, days, declared), events)
    loaded = polls[["entity", "ts", "amount", "recorded"]]
    rows = decide(loaded.drop(columns="recorded"), "7D", binary=True)
    for statistic, declared in [("sum", True), ("count", False)]:
        sides = [
            rows.assign(f=aggregate(rows, log, statistic, 30)) for log in (loaded.drop(columns="recorded"), loaded)
        ]
        keys = timing(statistic, 30, declared, recorded="recorded")
        yield Pair(f"polls-unrecorded-{statistic}" + "-declared" * declared, *sides, keys, loaded)
