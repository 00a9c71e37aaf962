"""From arrays to a spec, for `audit.evaluate`."""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from audit.data.classes import PAIRS, find_label
from audit.data.in_memory import to_arrow
from audit.data.texts import label_key
from audit.errors import InputError, nearest
from audit.spec.dataset import Dataset, Timing
from audit.spec.decision import Decision
from audit.spec.models import About, Model, Report, Spec

_SECTIONS: dict[str, Any] = {
    "model": Model,
    "dataset": Dataset,
    "timing": Timing,
    "decision": Decision,
    "report": Report,
    "about": About,
}
_ARRAY_KEYS = ("predicted", "weight", "entity", "time", "fold", "split", "id")
_CLASS_LIKE_VALUES = 20


def spec_from_arrays(
    y_true: Any, scores: Any, features: Any, classes: Sequence[Any] | None, keys: dict[str, Any]
) -> dict[str, Any]:
    keys = {key: value for key, value in keys.items() if value is not None}
    arrays = {key: keys.pop(key) for key in _ARRAY_KEYS if key in keys and not _names_columns(keys[key], len(y_true))}
    given = {"y_true": y_true, "scores": scores, "features": features, **arrays}
    _refuse_misaligned({name: each for name, each in given.items() if each is not None})
    spec, table = _sections(keys), _features(features)
    untitled = "Dataset" if scores is None and "predicted" not in arrays else "Predictions"
    spec.setdefault("title", spec["model"].get("name", untitled))

    def added(name: str, column: pd.Series) -> str:
        """A feature keeps its name."""
        while name in table.columns:
            name = f"({name})"
        table[name] = column
        return name

    labels, name = _one_column(y_true, "y_true"), getattr(y_true, "name", None)
    table = table.reindex(labels.index)
    spec["dataset"]["target"] = added(name if isinstance(name, str) and name.strip() else "y_true", labels)
    for key, values in arrays.items():
        spec["model" if key == "predicted" else "dataset"][key] = added(key, _one_column(values, key))
    if scores is not None:
        spec["model"] |= _predictions(scores, labels, classes, spec, added)
    spec["dataset"]["source"] = table
    return {key: value for key, value in spec.items() if not isinstance(value, dict) or value}


def _names_columns(value: Any, rows: int) -> bool:
    """As the spec's own key would, and does not hold a value for each row."""
    return isinstance(value, str | dict) or (
        isinstance(value, list) and len(value) < rows and all(isinstance(each, str) for each in value)
    )


def _sections(keys: dict[str, Any]) -> dict[str, Any]:
    spec: dict[str, Any] = {name: {} for name in _SECTIONS}
    for key, value in keys.items():
        home = next((name for name, section in _SECTIONS.items() if key in section.model_fields), None)
        if key in _SECTIONS and isinstance(value, dict):
            spec[key] |= value
        elif home:
            spec[home][key] = value
        elif key in Spec.model_fields:
            spec[key] = value
        else:
            valid = [name for section in (Spec, *_SECTIONS.values()) for name in section.model_fields]
            raise InputError(f"evaluate: '{key}' is not a key of the spec. {nearest(key, valid)}")
    return spec


def _refuse_misaligned(given: dict[str, Any]) -> None:
    lengths = {name: each.shape[0] if getattr(each, "shape", ()) else len(each) for name, each in given.items()}
    if len(set(lengths.values())) > 1:
        raise InputError(
            f"The arrays differ in length: {', '.join(f'{name} has {rows:,} rows' for name, rows in lengths.items())}."
        )
    indexes = [(name, each.index) for name, each in given.items() if isinstance(each, pd.Series | pd.DataFrame)]
    for (first, index), (name, other) in combinations(indexes, 2):
        if not other.equals(index) and other.isin(index).all():
            raise InputError(
                f"{first} and {name} have the same index in different orders, so position and index disagree. "
                "Align them with .reindex(), or pass .to_numpy() to match by position."
            )


def _as_frame(values: Any) -> pd.DataFrame:
    if isinstance(values, pd.Series | pd.DataFrame):
        return pd.DataFrame(values).reset_index(drop=True)
    if hasattr(values, "columns"):
        return to_arrow(values).to_pandas()
    if hasattr(values, "__arrow_c_stream__") or hasattr(values, "__arrow_c_array__"):  # numpy would drop a time zone
        return to_arrow(
            {"values": pa.chunked_array(values if hasattr(values, "__arrow_c_stream__") else [values])}
        ).to_pandas()
    kept = list | tuple | pd.Index | pd.api.extensions.ExtensionArray | np.ma.MaskedArray
    return pd.DataFrame(values if isinstance(values, kept) else np.asarray(values))


def _features(features: Any) -> pd.DataFrame:
    if features is None:
        return pd.DataFrame()
    table = _as_frame(features.toarray() if hasattr(features, "toarray") else features)
    return table.rename(columns=lambda name: name if isinstance(name, str) else f"x{name}")


def _one_column(values: Any, name: str) -> pd.Series:
    table = _as_frame(values)
    if table.shape[1] != 1:
        raise InputError(f"{name} must be one column with at least one row, and has the shape {table.shape}.")
    return table.iloc[:, 0]


def _predictions(
    scores: Any,
    y: pd.Series,
    classes: Sequence[Any] | None,
    spec: dict[str, Any],
    added: Callable[[str, pd.Series], str],
) -> dict[str, Any]:
    """Adds their columns to the table, and returns the keys of `model`."""
    table = _as_frame(scores)
    if table.shape[1] <= 1:
        column = _one_column(table, "scores")
        role = _role(column, y, spec)
        return {role: added(role, column)}
    if classes is None and isinstance(table.columns, pd.RangeIndex):
        raise InputError(f"scores has {table.shape[1]} columns. Say which class each is for: classes=model.classes_.")
    names = [str(each) for each in (table.columns if classes is None else classes)]
    if len(names) != table.shape[1]:
        raise InputError(f"scores has {table.shape[1]} columns and classes has {len(names)} names.")
    if len(names) > 2:
        return {"class_scores": {name: added(f"score of {name}", table.iloc[:, at]) for at, name in enumerate(names)}}
    labels = [label_key(name) for name in names]
    usual = next((pair[1] for pair in PAIRS if set(pair) == set(labels)), None)
    found = find_label(str(spec["dataset"].get("positive", usual)), labels)
    if found is None:
        raise InputError(f"Say which of the classes {names} the model looks for, with positive=.")
    at = labels.index(found)
    spec["dataset"]["positive"] = names[at]
    name = f"{spec['model'].get('name', 'Scores')} from column {at}, for class “{names[at]}”"
    return {"score": added("score", table.iloc[:, at]), "name": name}


def _role(column: pd.Series, y: pd.Series, spec: dict[str, Any]) -> str:
    """Whether one column holds scores, hard decisions or predicted values."""
    task, model = spec["dataset"].get("task"), spec["model"]
    if task == "regression":
        return "value"
    if "predicted" in model or "threshold" in model or "direction" in model:
        return "score"
    labels = y.dropna().unique()
    numbers = pd.to_numeric(column, errors="coerce")
    few = len(labels) <= _CLASS_LIKE_VALUES
    as_labels = column.dropna().isin(labels).all() and (few or column.dtype.kind != "f")
    if (
        numbers.isna().all()
        or column.dtype.kind == "b"
        or task == "multiclass"
        or (as_labels and (few or len(labels) < len(y) / 20))
    ):
        return "predicted"
    is_quantity = y.dtype.kind in "fiu" and len(labels) > 2 and not (few and numbers.dropna().between(0, 1).all())
    return "value" if is_quantity and task is None and "positive" not in spec["dataset"] else "score"
