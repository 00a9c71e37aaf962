"""Made-up tables of grades, claims, series and repeated cross-validation, each with its true prediction `p`."""

import numpy as np
import pandas as pd

from tests.helpers import VALUE, sound, spec_of

GRADED = {"grade": "grade"}
SERIES = {"entity": "who", "time": "t", "split": "split"}


def graded(times_expected=None, rows=(6000, 5000, 4000, 3000)):
    """Grades A to D, each with exactly its expected defaults, or with a multiple of them."""
    parts = []
    for number, (size, risk) in enumerate(zip(rows, (0.002, 0.006, 0.02, 0.1), strict=True)):
        defaults = round(size * risk * (times_expected or {}).get(number, 1))
        parts.append(pd.DataFrame({"grade": "ABCD"[number], "p": risk, "y": (np.arange(size) < defaults) * 1}))
    return pd.concat(parts).sample(frac=1, random_state=0, ignore_index=True)


def claims(rows=30_000, seed=0):
    """Counts over an exposure of `years`."""
    random = np.random.default_rng(seed)
    a, years = random.normal(size=rows), random.uniform(0.1, 1, rows)
    p = 0.12 * np.exp(0.5 * a) * years
    return pd.DataFrame({"a": a, "g": random.integers(3, size=rows), "years": years, "y": random.poisson(p), "p": p})


def claim_amounts(rows=30_000, seed=0):
    table = claims(rows, seed)
    return table.assign(y=np.random.default_rng(seed).gamma(table.y * 2.0, 500), p=table.p * 1000)


def series(count=60, steps=84, freq="D", season=7, seed=0):
    """Seasonal counts, whose last third is evaluated."""
    random = np.random.default_rng(seed)
    who, step = np.repeat(np.arange(count), steps), np.tile(np.arange(steps), count)
    p = random.uniform(50, 300, count)[who] * random.uniform(0.5, 1.5, season)[step % season]
    times, split = pd.date_range("2021-01-04", periods=steps, freq=freq)[step], step < steps * 2 // 3
    return pd.DataFrame(
        {"who": who, "t": times, "split": np.where(split, "train", "test"), "y": random.poisson(p), "p": p}
    )


def ahead(table, steps=10):
    """Forecast the evaluated days in runs of so many, each from the day before its first."""
    day = (table.t - table.t[table.split == "test"].min()).dt.days
    origin = (table.t - pd.to_timedelta(day % steps + 1, "D")).where(day >= 0)
    return table.assign(origin=origin, p=table.p.where(day >= 0)).drop(columns="split")


def stale_forecasts():
    """Random walks, forecast by their value at the origin plus noise, which matters only one day ahead."""
    random = np.random.default_rng(0)
    table = series(80, 90).assign(y=(500 + random.normal(size=(80, 90)).cumsum(1)).ravel())
    table = ahead(table, 5)
    at_origin = table.set_index(["who", "t"]).y.reindex(pd.MultiIndex.from_frame(table[["who", "origin"]])).to_numpy()
    is_next_day = (table.t - table.origin).dt.days == 1
    return table.assign(p=np.where(is_next_day, at_origin + random.normal(size=len(table)), (at_origin + table.y) / 2))


def with_origins(table, **sections):
    return spec_of(
        table, {"entity": "who", "time": "t", "held_out": False}, VALUE, forecast={"origin": "origin"}, **sections
    )


def repeated(cases=400, repeats=6):
    """Each repeat has folds of its own, and predictions that differ a little and have a level of their own."""
    once, random = sound(cases, level=-1.5).assign(case=np.arange(cases)), np.random.default_rng(1)
    return pd.concat(
        [
            once.assign(
                repeat=number,
                fold=random.permutation(cases) % 5,
                p=(once.p * random.lognormal(0, 0.2, cases)).clip(upper=1) * (1 - number / 20),
            )
            for number in range(repeats)
        ],
        ignore_index=True,
    )


REPEATED = {"id": "case", "repeat": "repeat", "fold": "fold"}
