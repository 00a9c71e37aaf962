"""Times each feature through the command and the API, at one size and ten times it: python -m benchmarks.features
[NAME...]"""

import json
import os
import shutil
import sqlite3
import sys
import time
from collections.abc import Callable
from contextlib import closing

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

import audit
from benchmarks.timing import AUDIT, WORK, timed

FOLDER = WORK / "features"
RANDOM = np.random.default_rng(0)


def base(rows: int) -> pd.DataFrame:
    table = pd.DataFrame(RANDOM.normal(size=(rows, 8)).round(4), columns=[f"x{at}" for at in range(8)])
    table["kind"] = RANDOM.choice(list("abcdefgh"), rows)
    table["p"] = expit(table.x0 + table.x1 - 2)
    table["y"] = (RANDOM.random(rows) < table.p).astype(int)
    table["t"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.sort(RANDOM.integers(6e7, size=rows)), "s")
    return table.assign(split=np.where(np.arange(rows) < rows / 2, "train", "test"))


def saved(table: pd.DataFrame, name: str = "data.parquet") -> str:
    writers = {"parquet": table.to_parquet, "csv": table.to_csv, "xlsx": table.to_excel}
    writers[name.split(".")[1]](FOLDER / name, index=False)
    return name


def spec(source: object, dataset: dict | None = None, model: dict | None = None, **sections: object) -> dict:
    roles = {"source": source, "target": "y", "time": "t", "split": "split", **(dataset or {})}
    return {"dataset": roles, "model": model or {"score": "p"}, **sections}


def sqlite(rows: int) -> dict:
    with closing(sqlite3.connect(FOLDER / "data.db")) as connection:
        base(rows).to_sql("data", connection, index=False)
    os.environ["BENCHMARK_URL"] = f"sqlite:///{FOLDER / 'data.db'}"
    return spec({"sql": "SELECT * FROM data", "url_env": "BENCHMARK_URL"})


def text_ids(rows: int) -> dict:
    table = base(rows).assign(id=[f"case-{row:x}" for row in range(rows)])
    scores = saved(table[["id", "p"]].sample(frac=1, random_state=0), "scores.parquet")
    return spec(saved(table.drop(columns="p")), {"id": "id"}, {"source": scores, "score": "p"})


def history(rows: int) -> dict:
    table = base(rows).assign(who=RANDOM.integers(rows // 8, size=rows), w=RANDOM.lognormal(size=rows))
    records = [{"source": saved(table[["who", "t", "x0"]], "history.parquet"), "features": ["x0"], "time": "t"}]
    return spec(saved(table), {"entity": "who", "weight": "w"}, timing={"history": records})


def wide(columns: int) -> dict:
    return spec(saved(base(20_000).join(pd.DataFrame(RANDOM.normal(size=(20_000, columns))).add_prefix("z"))))


def challengers(rows: int) -> dict:
    table = base(rows).assign(**{f"q{at}": RANDOM.random(rows) for at in range(10)})
    return spec(saved(table), challengers=[{"score": f"q{at}"} for at in range(10)])


def classes(rows: int) -> dict:
    chances = softmax(2 * RANDOM.normal(size=(rows, 100)), axis=1)
    y = (RANDOM.random((rows, 1)) > chances.cumsum(1)[:, :-1]).sum(1)
    table = base(rows).drop(columns="p").assign(y=y).join(pd.DataFrame(chances).add_prefix("p"))
    return spec(saved(table), model={"class_scores": {at: f"p{at}" for at in range(100)}})


def panel(rows: int) -> dict:
    """Weekly series with 200 features: noise, random walks, constants of the entity, and 20 moving means."""
    weeks, shops = 100, rows // 100
    sales = RANDOM.normal(100, 20, (shops, 1)) + RANDOM.normal(0, 5, (shops, weeks))
    columns = {"p": sales.mean(1).repeat(weeks)}
    for at in range(60):
        columns[f"noise{at}"] = RANDOM.normal(size=rows)
        columns[f"walk{at}"] = RANDOM.normal(size=sales.shape).cumsum(1).ravel()
        columns[f"constant{at}"] = RANDOM.normal(size=shops).repeat(weeks)
    for width in range(2, 22):  # two of them leak
        columns[f"mean{width}"] = pd.DataFrame(sales.T).shift(int(width > 3)).rolling(width).mean().T.to_numpy().ravel()
    week = np.tile(np.arange(weeks), shops)
    table = pd.DataFrame(columns, dtype="float32").assign(
        y=sales.ravel(),
        who=np.arange(rows) // weeks,
        t=pd.date_range("2023", periods=weeks, freq="W")[week],
        split=np.where(week < 75, "train", "test"),
    )
    return spec(saved(table), {"entity": "who"}, {"value": "p"})


def events(rows: int) -> dict:
    """Ten records for each row, and a lifetime total that is not declared."""
    table = base(rows).assign(who=RANDOM.integers(rows // 2, size=rows))
    records = base(10 * rows)[["t", "x0"]].assign(who=RANDOM.integers(rows // 2, size=10 * rows))
    table["total"] = table.who.map(records.groupby("who").x0.sum())
    timing = {"events": [{"source": saved(records, "events.parquet"), "time": "t"}]}
    return spec(saved(table), {"entity": "who"}, timing=timing)


def claims(rows: int) -> dict:
    table = base(rows).assign(years=RANDOM.uniform(0.1, 1, rows))
    table = table.assign(p=table.p * table.years, y=RANDOM.poisson(table.p * table.years))
    return spec(saved(table), {"exposure": "years", "segments": "kind"}, {"value": "p"})


def forecasts(rows: int) -> dict:
    """Daily series of 200 days, whose second half is forecast 20 days ahead."""
    day, level = np.arange(rows) % 200, RANDOM.lognormal(4, 0.5, rows // 200).repeat(200)
    table = pd.DataFrame({"who": np.arange(rows) // 200, "t": pd.date_range("2024", periods=200)[day]})
    mean = level * (1 + 0.3 * np.sin(day * 2 * np.pi / 7))
    table = table.assign(y=RANDOM.poisson(mean), p=mean, origin=table.t - pd.to_timedelta(day % 20 + 1, "D"))
    table.loc[day < 100, ["p", "origin"]] = None
    return spec(saved(table), {"entity": "who", "split": None}, {"value": "p"}, forecast={"origin": "origin"})


def repeats(rows: int) -> dict:
    once = base(rows // 10).drop(columns=["t", "split"]).assign(id=np.arange(rows // 10))
    table = pd.concat(once.assign(repeat=at, fold=RANDOM.integers(5, size=len(once))) for at in range(10))
    return spec(saved(table), {"time": None, "split": None, "id": "id", "repeat": "repeat", "fold": "fold"})


CASES: dict[str, tuple[int, Callable[[int], dict | list[dict]]]] = {
    "CSV rows": (100_000, lambda rows: spec(saved(base(rows), "data.csv"))),
    "Excel rows": (10_000, lambda rows: spec(saved(base(rows), "data.xlsx"))),
    "SQLite rows": (100_000, sqlite),
    "rows joined on text ids": (100_000, text_ids),
    "features by 20,000 rows": (200, wide),
    "distinct texts": (
        100_000,
        lambda rows: spec(saved(base(rows).assign(note=[f"note {row}" for row in range(rows)]))),
    ),
    "rows with entities, weights and history": (100_000, history),
    "rows of a panel with 200 features": (100_000, panel),
    "rows with ten events each": (100_000, events),
    "rows of claims with an exposure": (100_000, claims),
    "rows of forecasts at 20 horizons": (100_000, forecasts),
    "rows in 10 repeats": (100_000, repeats),
    "rows with 10 challengers": (100_000, challengers),
    "segments in 200,000 rows": (
        200,
        lambda groups: spec(saved(base(200_000).assign(g=RANDOM.integers(groups, size=200_000))), {"segments": "g"}),
    ),
    "rows in 100 classes": (50_000, classes),
    "rows of regression": (100_000, lambda rows: spec(saved(base(rows).eval("y = p + x2")), model={"value": "p"})),
    "specs of 5,000 rows": (10, lambda count: [spec(saved(base(5_000)))] * count),
}


def measure(make: Callable[[int], dict | list[dict]], size: int) -> str:
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    specs = make(size)
    paths = []
    for number, each in enumerate(specs if isinstance(specs, list) else [specs]):
        paths.append(FOLDER / f"spec{number}.yaml")
        paths[-1].write_text(json.dumps(each))
    cost = timed([*AUDIT, "run", *paths, "--out", FOLDER / "out", "--format", "html,json"], watch_every=0.2)
    start = time.perf_counter()
    for path in paths:
        audit.run(path)
    return f"{cost} | {time.perf_counter() - start:.2f} s"


if __name__ == "__main__":
    print("| Work | Command | API | Ten times it: command | API |\n|---|---|---|---|---|")
    audit.evaluate([0, 1], [0.2, 0.8])  # so that the API's times leave out its imports
    for name, (size, make) in CASES.items():
        if not sys.argv[1:] or any(word in name for word in sys.argv[1:]):
            print(f"| {size:,} {name} | {measure(make, size)} | {measure(make, 10 * size)} |", flush=True)
