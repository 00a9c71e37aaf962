"""Which key of the spec each array and keyword stands for."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from audit.api.arrays import aligned, one_column
from audit.dataset.classes import PAIRS, find_label
from audit.errors import InputError, nearest
from audit.io.text import label_key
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
    labels = one_column(aligned({"y_true": y_true}).get("y_true", pd.DataFrame()), "y_true")
    keys = {key: value for key, value in keys.items() if value is not None}
    arrays = {key: keys.pop(key) for key in _ARRAY_KEYS if key in keys and not _names_columns(keys[key], len(labels))}
    frames = aligned({"y_true": y_true, "scores": scores, "features": features, **arrays})
    spec, table = _sections(keys), frames.get("features", pd.DataFrame())
    table = table.set_axis([_feature_name(name) for name in table.columns], axis=1)
    untitled = "Dataset" if scores is None and "predicted" not in arrays else "Predictions"
    spec.setdefault("title", spec["model"].get("name", untitled))
    columns: dict[str, pd.Series] = {}

    def added(name: str, column: pd.Series) -> str:
        """A feature keeps its name."""
        while name in table.columns or name in columns:
            name = f"({name})"
        columns[name] = column
        return name

    name = getattr(y_true, "name", None)
    spec["dataset"]["target"] = added(
        " ".join(name.split()) if isinstance(name, str) and name.strip() else "y_true", labels
    )
    for key in arrays:
        spec["model" if key == "predicted" else "dataset"][key] = added(key, one_column(frames[key], key))
    if scores is not None:
        spec["model"] |= _predictions(frames["scores"], labels, classes, spec, added)
    spec["dataset"]["source"] = pd.concat([table, pd.DataFrame(columns)], axis=1)
    return {key: value for key, value in spec.items() if not isinstance(value, dict) or value}


def _feature_name(name: Any) -> str:
    if isinstance(name, tuple):
        return " ".join(map(str, name)).strip()
    return name if isinstance(name, str) else f"x{name}"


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


def _predictions(
    table: pd.DataFrame,
    y: pd.Series,
    classes: Sequence[Any] | None,
    spec: dict[str, Any],
    added: Callable[[str, pd.Series], str],
) -> dict[str, Any]:
    """Adds their columns to the table, and returns the keys of `model`."""
    if table.shape[1] <= 1:
        column = one_column(table, "scores")
        role = _role(column, y, spec)
        return {role: added(role, column)}
    names = _class_names(table, classes)
    if len(names) > 2:
        return {"class_scores": {name: added(f"score of {name}", table.iloc[:, at]) for at, name in enumerate(names)}}
    sums = table.apply(pd.to_numeric, errors="coerce").sum(axis=1, skipna=False).where(np.isfinite)
    if sums.std() > 0.01 * abs(sums.mean()):
        raise InputError(
            "The two columns of scores do not add up to 1, so neither ranks the rows alone. "
            "Apply softmax to logits, or pass one column."
        )
    labels = [label_key(name) for name in names]
    usual = next((pair[1] for pair in PAIRS if set(pair) == set(labels)), None)
    wanted = str(spec["dataset"].get("positive", usual))
    found = find_label(wanted, labels)
    if found is None:
        raise InputError(f"Say which of the classes {names} the model looks for, with positive=.")
    at = names.index(wanted) if wanted in names else labels.index(found)
    if labels[0] == labels[1]:  # such as a and A, which the model tells apart
        spec["dataset"]["negative"] = names[1 - at]
    spec["dataset"]["positive"] = names[at]
    name = f"{spec['model'].get('name', 'Scores')} from column {at}, for class “{names[at]}”"
    return {"score": added("score", table.iloc[:, at]), "name": name}


def _class_names(table: pd.DataFrame, classes: Sequence[Any] | None) -> list[str]:
    """Columns that are named for the classes keep their names, whatever the order of `classes`."""
    own, is_named = [str(each) for each in table.columns], list(table.columns) != list(range(table.shape[1]))
    if classes is None and not is_named:
        raise InputError(f"scores has {len(own)} columns. Say which class each is for: classes=model.classes_.")
    given = own if classes is None else [str(each) for each in classes]
    if len(given) != len(own):
        raise InputError(f"scores has {len(own)} columns and classes has {len(given)} names.")
    return own if is_named and set(map(label_key, own)) == set(map(label_key, given)) else given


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
    if not few and y.dtype.kind == "f" and column.nunique() == 2 and (y.dropna() % 1).any():
        raise InputError("y_true is graded and scores has two values. Swap them, or give task='regression'.")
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
