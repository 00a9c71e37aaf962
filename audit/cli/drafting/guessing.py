"""Guessing the role of each column, for `audit init`."""

import re
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

from audit.dataset.classes import PAIRS
from audit.dataset.splits import SPLIT_WORDS, TEST
from audit.errors import InputError
from audit.io.headers import is_saved_index, plain
from audit.io.sources import Source
from audit.io.text import MISSING_WORDS, categories, label_key

_TARGETS = r"y|y true|label|target|outcome|actual|truth|ground truth|obs|observed|class|response"
_EVENTS = (
    r"\b(label|target|outcome|actual|churn|default|fraud|surviv|convert|subscrib|status|bought|died|death|spam|cancel)"
)
_PREDICTIONS = r"\b(p|pd|prob\w*|pred\w*|score|y ?hat|risk|fitted|forecast)\b"
_IDS = r"(^|\s)(id|key|uuid|rownames)$|[a-z]I[dD]$"
_DECIDED = r"decid|decision|predict|scor|creat|appl|^date$|^time(stamp)?$"
_ENTITIES = r"\b(id|customer|client|user|account|patient|subject|person|household|firm|store|site|school|city)\b"
_MOST_CLASSES = 50


def _cells(source: Source, name: str) -> Any:
    """A whole column, of a source that is in memory."""
    return source.parts.sum(lambda raw: raw[name])


class Guesser:
    def __init__(self, data: Source, predictions: Source | None) -> None:
        self.data, self.scored = data, predictions or data
        self.names: list[str] = [name for name in data.columns if not is_saved_index(name)]
        self.counts = cache(self._counts)

    def _counts(self, name: str, scored: bool = False) -> dict[str, int]:
        counts = categories(_cells(self.scored if scored else self.data, name)).value_counts()
        return {value: rows for value, rows in counts.items() if rows}

    def _labels(self, name: str, scored: bool = False) -> set[str]:
        values = self.counts(name, scored)
        return set(map(label_key, list(values)[:1_000])) - set(MISSING_WORDS)

    def _numbers(self, source: Source, name: str) -> Any:
        if source.schema.columns[name].kind != "number":
            return None
        return source.schema.numbers(_cells(source, name), name)[0]

    def target(self) -> str:
        """By its name, else as the column that the predictions follow most closely, else by its place."""
        roles = (self.split(), self.id(), self.time())
        names = [name for name in self.names if name not in roles and not re.search(_PREDICTIONS, plain(name))]
        names = [name for name in names if len(self._labels(name)) > 1]
        predictions = [name for name in self._prediction_names(set(filter(None, roles))) if self._is_prediction(name)]
        stems = {re.sub(_PREDICTIONS, "", plain(name)).strip() for name in predictions}
        closeness = {
            name: max((self._closeness(name, each) for each in predictions[:3]), default=0) for name in names[:300]
        }
        for fits in (
            lambda name: plain(name) in stems,
            lambda name: re.fullmatch(_TARGETS, plain(name)),
            lambda name: re.search(_EVENTS, plain(name)) and len(self._labels(name)) == 2,
            lambda name: closeness.get(name, 0) == max(closeness.values()) > 0.1,
            lambda name: name in (names[0], names[-1]) and len(self._labels(name)) == 2,
            lambda name: len(self._labels(name)) == 2,
            lambda name: not re.search(_IDS, plain(name)),
        ):
            if found := next((name for name in reversed(names) if fits(name)), None):
                return found
        raise InputError(f"No column of '{self.data.name}' looks like an outcome. Name it with --target.")

    def _prediction_names(self, taken: set[str]) -> list[str]:
        """The likeliest first: named like a prediction, and in the predictions' own file where there is one."""
        ours, taken = set(map(plain, self.names if self.scored is not self.data else ())), set(map(plain, taken))
        names = [name for name in self.scored.columns if plain(name) not in taken | ours and not is_saved_index(name)]
        hinted = [name for name in names if re.search(_PREDICTIONS, plain(name))]
        return list(dict.fromkeys([*hinted, *names])) if ours else hinted

    def _is_prediction(self, name: str) -> bool:
        """In the dataset itself, a column such as `credit_score` is more likely a feature."""
        if self.scored is not self.data or re.search(r"^score$|pred|hat|fitted|forecast", plain(name)):
            return True
        numbers = self._numbers(self.scored, name)
        return numbers is not None and not ((numbers < 0) | (numbers > 1)).any()

    @cached_property
    def _scored_rows(self) -> Any:
        """For each row of the dataset, its row among the predictions; else -1."""
        if self.scored is self.data or not (id := self.id()):
            return np.arange(self.data.rows) if self.scored.rows == self.data.rows else np.full(self.data.rows, -1)
        theirs = next(name for name in self.scored.columns if plain(name) == plain(id))
        keys = pd.Index(np.asarray(categories(_cells(self.scored, theirs))))
        return (
            keys.get_indexer(np.asarray(categories(_cells(self.data, id))))
            if keys.is_unique
            else np.full(self.data.rows, -1)
        )

    def _closeness(self, name: str, prediction: str) -> float:
        """From 0 to 1: correlation with a probability, explained variance for a value, or agreement beyond chance."""
        at = np.flatnonzero(self._scored_rows >= 0)
        predicted, actual = self._numbers(self.scored, prediction), self._numbers(self.data, name)
        codes = categories(_cells(self.data, name))[at]
        if len(at) < 10:
            return 0
        if self._labels(prediction, True) <= self._labels(name) and len(self._labels(name)) <= _MOST_CLASSES:
            agreed = np.mean(
                np.asarray(codes) == np.asarray(categories(_cells(self.scored, prediction)))[self._scored_rows[at]]
            )
            return float(agreed)
        if predicted is None:
            return 0
        predicted = pd.Series(predicted[self._scored_rows[at]])
        with np.errstate(all="ignore"):
            if predicted.dropna().between(0, 1).all() and len(self._labels(name)) == 2:
                # A probability's mean is near its outcome's share, which tells the outcome from a strong feature.
                share = np.mean(codes.codes == codes.codes[0])
                astray = min(abs(share - predicted.mean()), abs(1 - share - predicted.mean()))
                return float(np.nan_to_num(abs(predicted.corr(pd.Series(codes.codes))) - 3 * astray))
            return (
                0
                if actual is None
                else float(np.nan_to_num(1 - ((predicted - actual[at]) ** 2).mean() / np.nanvar(actual[at])))
            )

    def entity(self, taken: set[str]) -> str | None:
        """Offered in a comment only: nothing in the data shows that rows depend on each other."""
        named = [
            name
            for name in self.names
            if name not in taken and (re.search(_IDS, name) or re.search(_ENTITIES, plain(name)))
        ]
        coded = [name for name in self.names[:300] if name not in taken and self._is_code(name)]
        return next((name for name in [*named, *coded] if 5 < len(self.counts(name)) < self.data.rows), None)

    def _is_code(self, name: str) -> bool:
        """Such as an aircraft's tail number: text with digits in it, and many values that each come a few times."""
        if self.data.schema.columns[name].kind != "category":
            return False
        values = self.counts(name)
        return _MOST_CLASSES * 4 < len(values) < self.data.rows / 2 and bool(
            re.fullmatch(r"\S*\d\S*", next(iter(values)))
        )

    def outcome(self, target: str) -> dict[str, Any]:
        """`dataset` keys: the task, or the positive class."""
        labels = self._labels(target)
        if len(labels) > 2:
            numbers = self._numbers(self.data, target)
            is_quantity = numbers is not None and (len(labels) > 12 or np.nanmax(numbers % 1) > 0)
            if not is_quantity and len(labels) > _MOST_CLASSES * 20:
                raise InputError(f"'{target}' has too many values to be an outcome. Name the outcome with --target.")
            return {"task": "regression" if is_quantity else "multiclass"}
        usual = next((pair[1] for pair in PAIRS if set(pair) == labels), None)
        counts = {value: rows for value, rows in self.counts(target).items() if label_key(value) in labels}
        return {"positive": min(counts, key=lambda value: (label_key(value) != usual, counts[value]), default="1")}

    def id(self) -> str | None:
        shared = {plain(name) for name in self.scored.columns}
        names = [name for name in self.names if plain(name) in shared]
        hinted = [name for name in names if re.search(_IDS, plain(name)) or re.search(_IDS, name)]
        candidates = hinted if self.scored is self.data else [*hinted, *names]
        return next((name for name in candidates if len(self.counts(name)) == self.data.rows), None)

    def split(self) -> str | None:
        for name in self.names:
            first = str(_cells(self.data, name)[0]).strip().casefold()
            if first in SPLIT_WORDS and {SPLIT_WORDS.get(label, -1) for label in self._labels(name)} - {0, 1} == {TEST}:
                return name
        return None

    def time(self) -> str | None:
        dates = [name for name in self.names if self.data.schema.columns[name].kind == "date"]
        dates = [name for name in dates if not re.search("birth|dob", plain(name))]
        return next((name for name in dates if re.search(_DECIDED, plain(name))), dates[0] if dates else None)

    def model(self, target: str, outcome: dict[str, Any], taken: set[str]) -> dict[str, Any]:
        """`model` keys; none where nothing looks like a prediction."""
        labels = self._labels(target)
        by_class = {
            label: name
            for label in (labels if len(labels) <= _MOST_CLASSES else ())
            for name in self.scored.columns
            if name not in taken and re.fullmatch(rf"(\W*{_PREDICTIONS}\W*)?{re.escape(plain(label))}", plain(name))
        }
        candidates = [name for name in self._prediction_names(taken) if self._is_prediction(name)]
        if outcome.get("task") == "regression":
            return next(({"value": name} for name in candidates if self._numbers(self.scored, name) is not None), {})
        found = next(({"predicted": name} for name in candidates if self._labels(name, True) <= labels), {})
        if "task" in outcome:
            spelled = {label_key(value): value for value in self.counts(target)}
            columns = {spelled[label]: by_class[label] for label in sorted(by_class)}
            return {**found, "class_scores": columns} if len(columns) == len(labels) else found
        positive = label_key(outcome["positive"])
        others = {*found.values(), *(name for label, name in by_class.items() if label != positive)}
        for name in [*filter(None, [by_class.get(positive)]), *candidates]:
            if name not in others and self._numbers(self.scored, name) is not None:
                return {"score": name} | found
        return found
