"""Which key of the spec each array and keyword stands for."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from audit.api.arrays import aligned, one_column
from audit.dataset.classes import PAIRS, find_label
from audit.errors import InputError, nearest
from audit.io.text import label_key
from audit.spec.dataset import Dataset, Forecast, Timing
from audit.spec.decision import Decision
from audit.spec.models import About, Model, Report, Spec
from audit.spec.section import Section
from audit.tasks.catalog import TASKS

Keys = dict[str, object]

_SECTIONS: dict[str, type[Section]] = {
    "model": Model,
    "dataset": Dataset,
    "forecast": Forecast,
    "timing": Timing,
    "decision": Decision,
    "report": Report,
    "about": About,
}
_ARRAY_KEYS = ("predicted", "grade", "weight", "exposure", "entity", "time", "origin", "fold", "repeat", "split", "id")
_CLASS_LIKE_VALUES = 20  # a target with more distinct values than this may be a quantity
_ROWS_PER_CLASS = 20  # unless each of them has this many rows, on average


class _TableBuilder:
    """Puts the arrays beside the features, in one table."""

    def __init__(self, features: pd.DataFrame) -> None:
        self._features = features.set_axis([_feature_name(name) for name in features.columns], axis=1)
        self._columns: dict[str, pd.Series] = {}

    def add(self, name: str, column: pd.Series) -> str:
        """Add a column, and return its name, in brackets if it was taken. A feature always keeps its own."""
        while name in self._features.columns or name in self._columns:
            name = f"({name})"
        self._columns[name] = column
        return name

    def build(self) -> pd.DataFrame:
        return pd.concat([self._features, pd.DataFrame(self._columns)], axis=1)


def spec_from_arrays(
    y_true: object, scores: object, features: object, classes: Iterable[object] | None, keys: Mapping[str, object]
) -> Keys:
    """Turn the arguments of `audit.evaluate` into a spec, whose source is one table in memory."""
    outcomes = aligned({"y_true": y_true}).get("y_true", pd.DataFrame())
    if outcomes.shape[1] > 1:
        raise InputError(
            f"y_true must be one column, and has the shape {outcomes.shape}. This audit does not fit a multilabel or "
            "censored outcome. Audit each label by itself, and turn one-hot classes into one column."
        )
    labels = one_column(outcomes, "y_true")
    given = {key: value for key, value in keys.items() if value is not None}
    arrays = {key: given[key] for key in _ARRAY_KEYS if key in given and not _names_columns(given[key], len(labels))}
    frames = aligned({"y_true": y_true, "scores": scores, "features": features, **arrays})
    sections, top_level = _sort_keys({key: value for key, value in given.items() if key not in arrays})
    dataset, model = sections["dataset"], sections["model"]
    has_predictions = scores is not None or "predicted" in arrays
    title = model.get("name", "Predictions" if has_predictions else "Dataset")

    table = _TableBuilder(frames.get("features", pd.DataFrame()))
    dataset["target"] = table.add(_target_name(y_true), labels)
    for key in arrays:
        section = next(sections[name] for name, kind in _SECTIONS.items() if key in kind.model_fields)
        section[key] = table.add(key, one_column(frames[key], key))
    if scores is not None and frames["scores"].shape[1] <= 1:
        column = one_column(frames["scores"], "scores")
        role = _role(column, labels, dataset, model)
        model[role] = table.add(role, column)
    elif scores is not None:
        names = _class_names(frames["scores"], classes)
        columns = [column for _, column in frames["scores"].items()]
        if len(names) > 2:
            by_class = zip(names, columns, strict=True)
            model["class_scores"] = {name: table.add(f"score of {name}", column) for name, column in by_class}
        else:
            _check_complementary(frames["scores"])
            positive = _positive_position(names, dataset)
            dataset["positive"] = names[positive]
            if label_key(names[0]) == label_key(names[1]):  # such as a and A, which the model tells apart
                dataset["negative"] = names[1 - positive]
            model["score"] = table.add("score", columns[positive])
            model["name"] = f"{model.get('name', 'Scores')} from column {positive}, for class “{names[positive]}”"
    dataset["source"] = table.build()
    spec = {"title": title, **sections, **top_level}
    return {key: value for key, value in spec.items() if not isinstance(value, dict) or value}


def _target_name(y_true: object) -> str:
    name = getattr(y_true, "name", None)
    return " ".join(name.split()) if isinstance(name, str) and name.strip() else "y_true"


def _feature_name(name: object) -> str:
    if isinstance(name, tuple):
        return " ".join(map(str, name)).strip()
    return name if isinstance(name, str) else f"x{name}"


def _names_columns(value: object, rows: int) -> bool:
    """Tell whether a keyword names columns, as the spec's own key would, and does not hold a value for each row."""
    if isinstance(value, list):
        return len(value) < rows and all(isinstance(name, str) for name in value)
    return isinstance(value, str | dict)


def _sort_keys(keys: Keys) -> tuple[dict[str, Keys], Keys]:
    """Sort the keywords into the keys of each section, and those of the spec's top level."""
    sections: dict[str, Keys] = {name: {} for name in _SECTIONS}
    top_level: Keys = {}
    for key, value in keys.items():
        home = next((name for name, section in _SECTIONS.items() if key in section.model_fields), None)
        if key in _SECTIONS and isinstance(value, dict):
            sections[key] |= value
        elif home:
            sections[home][key] = value
        elif key in Spec.model_fields:
            top_level[key] = value
        else:
            valid = [*Spec.model_fields, *(name for section in _SECTIONS.values() for name in section.model_fields)]
            raise InputError(f"evaluate: '{key}' is not a key of the spec. {nearest(key, valid)}")
    return sections, top_level


def _check_complementary(scores: pd.DataFrame) -> None:
    """Refuse two columns of scores unless their sum is nearly constant, so that one says all that both do."""
    sums = scores.apply(pd.to_numeric, errors="coerce").sum(axis=1, skipna=False)
    sums = sums.where(np.isfinite(sums))
    if sums.std() > 0.01 * abs(sums.mean()):
        raise InputError(
            "The two columns of scores do not add up to 1, so neither ranks the rows alone. "
            "Apply softmax to logits, or pass one column."
        )


def _positive_position(names: list[str], dataset: Keys) -> int:
    """Find which of two classes is positive: the declared one, or else the usual one of a pair such as no and yes."""
    labels = [label_key(name) for name in names]
    usual = next((positive for negative, positive in PAIRS if {negative, positive} == set(labels)), None)
    wanted = str(dataset.get("positive", usual))
    found = find_label(wanted, labels)
    if found is None:
        raise InputError(f"Say which of the classes {names} the model looks for, with positive=.")
    return names.index(wanted) if wanted in names else labels.index(found)


def _class_names(scores: pd.DataFrame, classes: Iterable[object] | None) -> list[str]:
    """Name the class of each column. Columns that are named for the classes keep their names, whatever the order."""
    own = [str(name) for name in scores.columns]
    is_named = not scores.columns.equals(pd.RangeIndex(len(own)))
    if classes is None and not is_named:
        raise InputError(f"scores has {len(own)} columns. Say which class each is for: classes=model.classes_.")
    given = own if classes is None else [str(name) for name in classes]
    if len(given) != len(own):
        raise InputError(f"scores has {len(own)} columns and classes has {len(given)} names.")
    return own if is_named and set(map(label_key, own)) == set(map(label_key, given)) else given


def _role(column: pd.Series, y: pd.Series, dataset: Keys, model: Keys) -> str:
    """Guess whether one column holds scores, hard decisions or predicted values, and return that key of `model`."""
    task = dataset.get("task")
    declared = next((task_type for name, task_type in TASKS.items() if name == task), None)
    if declared and not declared.has_classes:
        return "value"
    if "predicted" in model or "threshold" in model or "direction" in model:
        return "score"
    labels = y.dropna().unique()
    numbers = pd.to_numeric(column, errors="coerce")
    few_labels = len(labels) <= _CLASS_LIKE_VALUES
    if not few_labels and y.dtype.kind == "f" and column.nunique() == 2 and (y.dropna() % 1).any():
        raise InputError("y_true is graded and scores has two values. Swap them, or give task='regression'.")
    if numbers.isna().all() or column.dtype.kind == "b" or (declared and not declared.has_positive_class):
        return "predicted"
    many_classes = column.dtype.kind != "f" and len(labels) < len(y) / _ROWS_PER_CLASS
    if (few_labels or many_classes) and column.dropna().isin(labels).all():
        return "predicted"
    like_probabilities = few_labels and numbers.dropna().between(0, 1).all()
    is_quantity = y.dtype.kind in "fiu" and len(labels) > 2 and not like_probabilities
    return "value" if is_quantity and task is None and "positive" not in dataset else "score"
