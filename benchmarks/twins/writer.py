"""Scores a twin with a small tree and saves it, beside its spec, in one of the forms that real files take."""

import json
import zlib
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

ROLES = {"target": "y", "entity": "entity", "time": "ts", "split": "split", "fold": "fold"}


@dataclass
class Pair:
    name: str
    leaky: pd.DataFrame | None
    honest: pd.DataFrame
    timing: dict = field(default_factory=dict)
    events: pd.DataFrame | None = None


def predict(table):
    """Return the table with held-out predictions, and the spec's `model` section that names them."""
    inputs = table.drop(columns=list(ROLES.values()), errors="ignore").select_dtypes("number")
    classes = sorted(table.y.unique()) if table.y.nunique() <= 4 else []
    tree = (DecisionTreeClassifier if classes else DecisionTreeRegressor)(
        max_depth=5, min_samples_leaf=8, random_state=0
    )
    columns = [f"p{position}" for position in range(len(classes) or 1)]
    predictions = pd.DataFrame(np.nan, table.index, columns)
    for fold in table.fold.unique() if "fold" in table else [None]:
        train = table.split == "train" if fold is None else table.fold != fold
        scored = inputs if fold is None else inputs[~train]
        tree.fit(inputs[train], table.y[train])
        predictions.loc[scored.index] = tree.predict_proba(scored) if classes else tree.predict(scored)[:, None]
    if len(classes) > 2:
        return table.join(predictions), {"class_scores": dict(zip(classes, columns, strict=True))}
    return table.assign(p=predictions[columns[-1]]), {"score" if classes else "value": "p"}


def write(folder, table, pair):
    """Write one side of a pair. Its name fixes the form, so both sides are saved alike."""
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(zlib.crc32(pair.name.encode()))
    table, model = predict(table.reset_index(drop=True))
    if rng.random() < 0.6:
        table = table.sample(frac=1, random_state=0)
    floats, decimals = table.select_dtypes("float").columns, rng.choice([None, 4, 5])
    source = "data.parquet" if rng.random() < 0.3 else "data.csv"
    if source == "data.parquet":
        table.astype(dict.fromkeys(floats, "float32")).to_parquet(folder / source, index=False)
    else:
        table.round(dict.fromkeys(floats, decimals) if decimals else {}).to_csv(folder / source, index=False)
    if pair.events is not None:
        pair.events.to_parquet(folder / "events.parquet", index=False)
    dataset = {"source": source} | {role: column for role, column in ROLES.items() if column in table}
    spec = {"name": folder.name, "dataset": dataset, "timing": {"known_before": ["*"], **pair.timing}, "model": model}
    (folder / "spec.yaml").write_text(json.dumps(spec, indent=2))
