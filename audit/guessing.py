"""Guessing the role of each column, for `audit init`."""

import re
from functools import cache
from typing import Any

import numpy as np

from audit.data.classes import PAIRS
from audit.data.headers import is_saved_index, plain
from audit.data.layout import column_kind
from audit.data.numbers import parse_numbers
from audit.data.sources import Source
from audit.data.splits import SPLIT_WORDS, TEST
from audit.data.texts import MISSING_WORDS, categories, label_key
from audit.errors import InputError
from audit.spec.models import Read

_TARGETS = r"y|y true|label|target|outcome|actual|truth|ground truth|obs|observed|class|response"
_EVENTS = (
    r"\b(label|target|outcome|actual|churn|default|fraud|surviv|convert|subscrib|status|bought|died|death|spam|cancel)"
)
_PREDICTIONS = r"\b(p|pd|prob\w*|pred\w*|score|y ?hat|risk|fitted|forecast)\b"
_IDS = r"(^|\s)(id|key|uuid|rownames)$|[a-z]I[dD]$"
_DECIDED = r"decid|decision|predict|scor|creat|appl|^date$|^time(stamp)?$"
_MOST_CLASSES = 50


class Guesser:
    def __init__(self, data: Source, predictions: Source | None, options: Read) -> None:
        self.data, self.scored, self.options = data, predictions or data, options
        self.names: list[str] = [name for name in data.head.column_names if not is_saved_index(name)]
        self.counts = cache(self._counts)

    def _counts(self, name: str, scored: bool = False) -> dict[str, int]:
        counts = categories((self.scored if scored else self.data).head[name]).value_counts()
        return {value: rows for value, rows in counts.items() if rows}

    def _labels(self, name: str, scored: bool = False) -> set[str]:
        values = self.counts(name, scored)
        return set(map(label_key, list(values)[:1_000])) - set(MISSING_WORDS)

    def _numbers(self, source: Source, name: str) -> Any:
        if column_kind(source.head[name], self.options, source.decimal) != "number":
            return None
        return parse_numbers(source.head[name], name, self.options.decimal, source.decimal or ".")[0]

    def target(self) -> str:
        split = self.split()
        names = [name for name in self.names if name != split and not re.search(_PREDICTIONS, plain(name))]
        for fits in (
            lambda name: re.fullmatch(_TARGETS, plain(name)),
            lambda name: re.search(_EVENTS, plain(name)) and len(self._labels(name)) == 2,
            lambda name: name in (names[0], names[-1]) and len(self._labels(name)) == 2,
            lambda name: len(self._labels(name)) == 2,
            lambda name: len(self._labels(name)) > 1 and not re.search(_IDS, plain(name)),
        ):
            if found := next((name for name in reversed(names) if fits(name)), None):
                return found
        raise InputError(f"No column of '{self.data.name}' looks like an outcome. Name it with --target.")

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
        shared = {plain(name) for name in self.scored.head.column_names}
        names = [name for name in self.names if plain(name) in shared]
        hinted = [name for name in names if re.search(_IDS, plain(name)) or re.search(_IDS, name)]
        candidates = hinted if self.scored is self.data else [*hinted, *names]
        return next((name for name in candidates if len(self.counts(name)) == self.data.rows), None)

    def split(self) -> str | None:
        for name in self.names:
            first = str(self.data.head[name][0]).strip().casefold()
            if first in SPLIT_WORDS and {SPLIT_WORDS.get(label, -1) for label in self._labels(name)} - {0, 1} == {TEST}:
                return name
        return None

    def time(self) -> str | None:
        dates = [
            name for name in self.names if column_kind(self.data.head[name], self.options, self.data.decimal) == "date"
        ]
        dates = [name for name in dates if not re.search("birth|dob", plain(name))]
        return next((name for name in dates if re.search(_DECIDED, plain(name))), dates[0] if dates else None)

    def model(self, target: str, outcome: dict[str, Any], taken: set[str]) -> dict[str, Any]:
        """`model` keys; none where nothing looks like a prediction."""
        names = [
            name
            for name in self.scored.head.column_names
            if plain(name) not in set(map(plain, taken)) and not is_saved_index(name)
        ]
        labels = self._labels(target)
        by_class = (
            {
                label: name
                for name in names
                for label in labels
                if re.fullmatch(rf"(\W*{_PREDICTIONS}\W*)?{re.escape(plain(label))}", plain(name))
            }
            if len(labels) <= _MOST_CLASSES
            else {}
        )
        own_file = [name for name in names if plain(name) not in set(map(plain, self.names))]
        hinted = [name for name in names if re.search(_PREDICTIONS, plain(name))]
        candidates = [name for name in own_file if name in hinted] + own_file if own_file else hinted
        if outcome.get("task") == "regression":
            values = [name for name in candidates if own_file or re.search("pred|hat|fitted|forecast", plain(name))]
            return next(({"value": name} for name in values if self._numbers(self.scored, name) is not None), {})
        found: dict[str, Any] = {}
        decisions = [
            name
            for name in candidates
            if self._labels(name, True) <= labels and (own_file or re.search("pred|hat", plain(name)))
        ]
        if decisions:
            found["predicted"] = decisions[0]
        if "task" in outcome:
            spelled = {label_key(value): value for value in self.counts(target)}
            return found | (
                {"class_scores": {spelled[label]: by_class[label] for label in sorted(labels)}}
                if len(by_class) == len(labels)
                else {}
            )
        positive = label_key(outcome["positive"])
        others = {name for label, name in by_class.items() if label != positive}
        for name in [*filter(None, [by_class.get(positive)]), *candidates]:
            numbers = None if name in (*decisions, *others) else self._numbers(self.scored, name)
            # In the dataset itself, a column such as `credit_score` is more likely a feature than the prediction.
            if numbers is not None and (
                own_file or plain(name) == "score" or not ((numbers < 0) | (numbers > 1)).any()
            ):
                return {"score": name} | found
        return found
