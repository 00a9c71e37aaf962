"""How often the true model is warned of, and a planted fault found: python -m benchmarks.verdicts [AUDITS] [SEED]

Each audit draws its own size, spread and noise, so that the rates hold over a range of tables and not for one.
"""

import sys
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

import audit

Random = np.random.Generator
Audit = tuple[pd.DataFrame, dict]  # the table, and the spec without its source
MASTER_SCALE = [0.0015, 0.004, 0.01, 0.02, 0.04, 0.08, 0.16]  # the upper limits of the grades


def scorecard(random: Random) -> Audit:
    """Default risk by grade, in three samples, with a region that matters and an age band that does not."""
    rows = int(random.integers(60_000, 120_000))
    clues, region = random.normal(size=(4, rows)), random.integers(4, size=rows)
    risk = expit(random.uniform(-4.8, -3.8) + random.uniform(0.6, 0.8, 4) @ clues + 0.2 * region)
    table = pd.DataFrame(clues.T, columns=list("abcd")).assign(
        region=region,
        age=random.choice(["young", "middle", "old"], rows, p=[0.1, 0.6, 0.3]),
        at=pd.Timestamp("2021-01-01") + pd.to_timedelta(np.arange(rows) * 1095 // rows, "D"),
        sample=np.repeat(["DEV", "OOS", "OOT"], [rows * 2 // 5, rows // 10, rows - rows * 2 // 5 - rows // 10]),
        grade=np.searchsorted(MASTER_SCALE, risk) + 1,
        y=(random.random(rows) < risk).astype(int),
        p=risk,
    )
    split = {"column": "sample", "train": "DEV", "validation": "OOS", "test": "OOT"}
    protected = {"age": {"reference": "middle", "favourable": "negative"}}
    dataset = {"time": "at", "split": split, "segments": ["region", "grade"], "protected": protected}
    return table, {"dataset": dataset, "model": {"score": "p", "grade": "grade"}}


def claims(random: Random) -> Audit:
    """Claim counts over an exposure or, in half of the audits, their amounts."""
    rows = int(random.integers(60_000, 120_000))
    clues, area = random.normal(size=(3, rows)), random.integers(4, size=rows)
    years = np.minimum(random.uniform(0.05, 1.6, rows), 1)
    mean = years * random.uniform(0.05, 0.12) * np.exp(random.uniform(0.15, 0.35, 3) @ clues + 0.2 * area - 0.4)
    y = random.poisson(mean).astype(float)
    if random.random() < 0.5:
        spread = random.uniform(0.6, 1.2)
        sizes = random.lognormal(7, spread, int(y.sum()))
        y, mean = np.bincount(np.repeat(np.arange(rows), y.astype(int)), sizes, rows), mean * np.exp(7 + spread**2 / 2)
    table = pd.DataFrame(clues.T, columns=list("abc")).assign(
        area=area,
        age=random.choice(["young", "middle", "old"], rows, p=[0.2, 0.5, 0.3]),
        at=pd.Timestamp("2023-01-01") + pd.to_timedelta(np.arange(rows) * 730 // rows, "D"),
        years=years,
        y=y,
        p=mean,
    )
    dataset = {"time": "at", "split": {"test_from": "2023-09-01"}, "exposure": "years", "segments": ["area", "age"]}
    return table, {"dataset": dataset, "model": {"value": "p"}}


def daily(random: Random, series: int, days: int) -> pd.DataFrame:
    """Sales with a level, a trend, a weekly pattern and promotions. `p` is their true mean."""
    who, day = np.repeat(np.arange(series), days), np.tile(np.arange(days), series)
    level = random.lognormal(random.uniform(3.5, 5), random.uniform(0.3, 0.8), series)[who]
    weekly, promotion = random.permutation(np.linspace(0.55, 1.45, 7))[day % 7], random.random(len(day)) < 0.1
    mean = level * weekly * (1 + random.uniform(-0.2, 0.4) * day / days) * (1 + 0.2 * promotion)
    shape = random.uniform(100, 400)
    return pd.DataFrame(
        {
            "who": who,
            "at": pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D"),
            "promotion": promotion,
            "y": random.poisson(mean * random.gamma(shape, 1 / shape, len(mean))),
            "p": mean,
        }
    )


def forecast(random: Random) -> Audit:
    """One series or a few, forecast up to 14 days ahead from each of 12 origins."""
    series = int(random.choice([1, 1, 5, 20]))
    table = daily(random, series, 14 * 40)
    day = table.groupby("who").cumcount()
    table["origin"] = (table["at"] - pd.to_timedelta(day % 14 + 1, "D")).where(day >= 14 * 28)
    table["p"] = table.p.where(table.origin.notna())
    dataset = {"time": "at", **({"entity": "who"} if series > 1 else {"ignore": "who"})}
    return table, {"dataset": dataset, "forecast": {"origin": "origin"}, "model": {"value": "p"}}


def panel(random: Random) -> Audit:
    """Many series, split by time, with honest lags and a rolling mean among the features."""
    table = daily(random, int(random.integers(30, 150)), 182)
    sales = table.groupby("who").y
    table = table.assign(lag1=sales.shift(1), lag7=sales.shift(7), region=table.who % 3)
    table["mean28"] = sales.transform(lambda y: y.shift(1).rolling(28).mean())
    dataset = {"time": "at", "entity": "who", "split": {"test_from": "2024-05-20"}, "segments": ["region"]}
    return table.dropna(), {"dataset": dataset, "model": {"value": "p"}}


def _twice_the_naive_error(table: pd.DataFrame, random: Random, lag: int) -> pd.Series:
    """Add noise to the true mean, until its error is twice that of the seasonal naive rule."""
    naive = (table.y - table.groupby("who").y.shift(lag)).groupby(table.who).transform("std")
    own = (table.y - table.p).groupby(table.who).transform("std")
    return table.p + np.sqrt(4 * naive**2 - own**2) * random.normal(size=len(table))


def _flat(table: pd.DataFrame, random: Random) -> pd.Series:
    return table.groupby("who").p.transform("mean").where(table.p.notna())


Fault = tuple[Callable[[pd.DataFrame, Random], pd.Series], str]  # the faulty predictions, and the rule that must fire
FAULTS: dict[Callable[[Random], Audit], dict[str, Fault]] = {
    scorecard: {
        "a grade with four times its expected defaults": (
            lambda t, _: t.p / (1 + 3 * (t.grade == 3)),
            "calibration.grades",
        ),
        "one group’s risk doubled": (
            lambda t, _: (t.p * (1 + (t.age == "young"))).clip(upper=1),
            "segments.calibration",
        ),
    },
    claims: {
        "half the true price": (lambda t, _: t.p / 2, "calibration.bias"),
        "one group’s price doubled": (lambda t, _: t.p * (1 + (t.age == "young")), "segments.calibration"),
    },
    forecast: {
        "twice the error of the seasonal naive rule": (partial(_twice_the_naive_error, lag=14), "baseline.trivial"),
        "no weekly pattern": (_flat, "baseline.trivial"),
    },
    panel: {
        "twice the error of the seasonal naive rule": (partial(_twice_the_naive_error, lag=7), "baseline.trivial"),
        "no weekly pattern": (_flat, "baseline.trivial"),
    },
}


def problems(make: Callable[[Random], Audit], fault: str | None, seed: int) -> set[str]:
    """Audit one table, and return the rules that warned or failed."""
    random = np.random.default_rng(seed)
    table, spec = make(random)
    if fault:
        table["p"] = FAULTS[make][fault][0](table, random)
    spec["dataset"] |= {"source": table, "target": "y"}
    result = audit.run(spec | {"timing": {"known_before": ["*"]}})
    return {finding.rule for finding in result.findings if finding.is_problem}


if __name__ == "__main__":
    audits = int(sys.argv[1]) if sys.argv[1:] else 200
    first = int(sys.argv[2]) if sys.argv[2:] else 0
    with ProcessPoolExecutor() as pool:
        for make, faults in FAULTS.items():
            found = list(pool.map(partial(problems, make, None), range(first, first + audits)))
            causes = dict(Counter(rule for rules in found for rule in rules))
            print(f"{make.__name__}: the true model is warned of in {sum(map(bool, found))} of {audits} {causes}")
            for fault, (_, rule) in faults.items():
                found = list(pool.map(partial(problems, make, fault), range(first, first + audits // 2)))
                print(f"  {fault}: found in {sum(rule in rules for rules in found)} of {len(found)}", flush=True)
