"""Trains the models that configs/bank-*.yaml audit, on UCI Bank Marketing (Moro, Laureano and Cortez 2011)."""

import argparse
import io
import urllib.request
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import train_test_split

URL = "https://archive.ics.uci.edu/static/public/222/bank+marketing.zip"
DATA = Path(__file__).parent / "data"
TEST_SHARE = 0.2
YES_WEIGHT = 7.5
FIRST_MODEL_UNTIL = "2008-07-31"


def download(url: str) -> io.BytesIO:
    """UCI's archive holds bank.zip, which holds the table."""
    with urllib.request.urlopen(url, timeout=60) as response:
        outer = zipfile.ZipFile(io.BytesIO(response.read()))
    return io.BytesIO(zipfile.ZipFile(io.BytesIO(outer.read("bank.zip"))).read("bank-full.csv"))


def call_dates(calls: pd.DataFrame) -> pd.Series:
    """The rows are in date order from May 2008, and the year goes up whenever the month goes down."""
    month = pd.to_datetime(calls["month"], format="%b").dt.month
    return pd.to_datetime({"year": 2008 + (month.diff() < 0).cumsum(), "month": month, "day": calls["day"]}).dt.date


def scores(features: pd.DataFrame, y: pd.Series, train: np.ndarray, weight: float = 1) -> np.ndarray:
    model = HistGradientBoostingClassifier(random_state=0, class_weight={0: 1, 1: weight} if weight != 1 else None)
    return model.fit(features[train], y[train]).predict_proba(features)[:, 1]


def prepare(source: Path | io.BytesIO, folder: Path) -> None:
    calls = pd.read_csv(source, sep=";")
    features = calls.drop(columns="y")
    features = features.astype(dict.fromkeys(features.select_dtypes("str").columns, "category"))
    before_call, y = features.drop(columns="duration"), (calls["y"] == "yes").astype(int)
    rows, dates = np.arange(len(calls)), call_dates(calls)
    training = {
        "random": np.isin(rows, train_test_split(rows, test_size=TEST_SHARE, stratify=y, random_state=0)[0]),
        "time": (dates < dates[int(len(calls) * (1 - TEST_SHARE))]).to_numpy(),
    }
    predictions = pd.DataFrame({"row_id": rows + 1, "always_no": "no"})
    for split, train in training.items():
        calls[f"{split}_split"] = np.where(train, "train", "test")
        predictions[f"{split}_with_duration"] = scores(features, y, train)
        predictions[f"{split}_without_duration"] = scores(before_call, y, train)
        predictions[f"{split}_weighted"] = scores(before_call, y, train, YES_WEIGHT)
    predictions["first_model"] = scores(before_call, y, (dates.astype(str) <= FIRST_MODEL_UNTIL).to_numpy())
    folder.mkdir(parents=True, exist_ok=True)
    calls.assign(row_id=rows + 1, called_on=dates).to_parquet(folder / "bank.parquet", index=False)
    predictions.to_parquet(folder / "predictions.parquet", index=False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, help=f"bank-full.csv, or its .gz; by default fetched from {URL}")
    parser.add_argument("--out", type=Path, default=DATA)
    arguments = parser.parse_args()
    prepare(arguments.file or download(URL), arguments.out)
    print(f"Wrote {arguments.out}. Next: audit run configs/bank-marketing.yaml")
