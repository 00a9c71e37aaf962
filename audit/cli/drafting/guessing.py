"""Guess the role of each column, for `audit init`."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from audit.cli.drafting.columns import ColumnReader
from audit.cli.drafting.layout import Section
from audit.core.task import Task
from audit.dataset.classes import PAIRS
from audit.dataset.splits import SPLIT_WORDS, TEST, TRAIN, VALIDATION
from audit.errors import InputError
from audit.io.headers import normalise_name
from audit.io.sources import Source
from audit.io.text import label_key
from audit.stats.arrays import Array
from audit.tasks.binary import Binary
from audit.tasks.multiclass import Multiclass
from audit.tasks.regression import Regression

_TARGETS = r"y|y true|label|target|outcome|actual|truth|ground truth|obs|observed|class|response"
_EVENTS = (
    r"\b(label|target|outcome|actual|churn|default|fraud|surviv|convert|subscrib|status|bought|died|death|spam|cancel)"
)
_PREDICTIONS = r"\b(p|pd|prob\w*|pred\w*|score|y ?hat|risk|fitted|forecast)\b"
_IDS = r"(^|\s)(id|key|uuid|rownames)$|[a-z]I[dD]$"
_DECIDED = r"decid|decision|predict|scor|creat|appl|^date$|^time(stamp)?$"
_ENTITIES = r"\b(id|customer|client|user|account|patient|subject|person|household|firm|store|site|school|city)\b"
_MOST_CLASSES = 50
_MOST_NUMERIC_CLASSES = 12  # more whole numbers than this are a quantity
_SEARCHED_COLUMNS = 300  # by the tests that read a whole column


@dataclass(frozen=True)
class Outcome:
    """The target column, and what kind of outcome it holds."""

    column: str
    task: type[Task]
    positive: str | None = None

    @property
    def spec_keys(self) -> Section:
        """The `dataset` keys that say so. A positive class implies its task."""
        kind = {"task": self.task.name} if self.positive is None else {"positive": self.positive}
        return {"target": self.column, **kind}


def _named_like(pattern: str, name: str) -> bool:
    return bool(re.search(pattern, normalise_name(name)))


class RoleGuesser:
    """Guesses the roles of columns from their names and values."""

    def __init__(self, data: Source, predictions: Source | None) -> None:
        self.data = ColumnReader(data)
        self.predictions = ColumnReader(predictions) if predictions else self.data
        self.is_one_table = predictions is None
        self.rows = data.rows

    def target(self) -> str:
        """Guess the target by its name, else as the column that the predictions follow most closely, else by place."""
        roles = {name for name in (self.split(), self.id(), self.time()) if name}
        names = [name for name in self.data.names if name not in roles and not _named_like(_PREDICTIONS, name)]
        names = [name for name in names if len(self.data.labels(name)) > 1]
        predictions = self._prediction_candidates(roles)
        stems = {re.sub(_PREDICTIONS, "", normalise_name(name)).strip() for name in predictions}
        closest = self._closest_to(predictions[:3], names[:_SEARCHED_COLUMNS])

        def has_two_classes(name: str) -> bool:
            return len(self.data.labels(name)) == 2

        clues: list[Callable[[str], bool]] = [  # the strongest first
            lambda name: normalise_name(name) in stems,
            lambda name: bool(re.fullmatch(_TARGETS, normalise_name(name))),
            lambda name: _named_like(_EVENTS, name) and has_two_classes(name),
            lambda name: name in closest,
            lambda name: name in (names[0], names[-1]) and has_two_classes(name),
            has_two_classes,
            lambda name: not _named_like(_IDS, name),
        ]
        for clue in clues:
            if found := next(filter(clue, reversed(names)), None):
                return found
        raise InputError(f"No column of '{self.data.source.name}' looks like an outcome. Name it with --target.")

    def outcome(self, target: str) -> Outcome:
        """Guess the task from the target's values, and for two classes the positive one."""
        labels = self.data.labels(target)
        if len(labels) > 2:
            numbers = self.data.numbers(target)
            if numbers is not None and (len(labels) > _MOST_NUMERIC_CLASSES or np.nanmax(numbers % 1) > 0):
                return Outcome(target, Regression)
            if len(labels) > _MOST_CLASSES * 20:
                raise InputError(f"'{target}' has too many values to be an outcome. Name the outcome with --target.")
            return Outcome(target, Multiclass)
        usual = next((positive for negative, positive in PAIRS if {negative, positive} == labels), None)
        counts = {value: rows for value, rows in self.data.counts(target).items() if label_key(value) in labels}
        usual_or_rarer = min(counts, key=lambda value: (label_key(value) != usual, counts[value]), default="1")
        return Outcome(target, Binary, usual_or_rarer)

    def id(self) -> str | None:
        """Guess the column that tells rows apart. Separate predictions must have it too."""
        shared = set(map(normalise_name, self.predictions.source.columns))
        names = [name for name in self.data.names if normalise_name(name) in shared]
        hinted = [name for name in names if _named_like(_IDS, name) or re.search(_IDS, name)]
        candidates = hinted if self.is_one_table else [*hinted, *names]
        return next((name for name in candidates if len(self.data.counts(name)) == self.rows), None)

    def split(self) -> str | None:
        """Guess the column that holds only words such as train and test, with test among them."""
        for name in self.data.names:
            if str(self.data.cells(name)[0]).strip().casefold() in SPLIT_WORDS:
                splits = {SPLIT_WORDS.get(label) for label in self.data.labels(name)}
                if splits - {TRAIN, VALIDATION} == {TEST}:
                    return name
        return None

    def time(self) -> str | None:
        """Guess the column of when each prediction was made: a date named so, else the first that is no birthday."""
        columns = self.data.source.schema.columns
        dates = [
            name for name in self.data.names if columns[name].kind == "date" and not _named_like("birth|dob", name)
        ]
        hinted = [name for name in dates if _named_like(_DECIDED, name)]
        return next(iter(hinted or dates), None)

    def entity(self, taken: set[str]) -> str | None:
        """Guess the entity column. It is offered in a comment only: no data shows that rows depend on each other."""
        names = self.data.names
        hinted = [name for name in names if re.search(_IDS, name) or _named_like(_ENTITIES, name)]
        coded = [name for name in names[:_SEARCHED_COLUMNS] if name not in taken and self._is_code(name)]
        candidates = [name for name in [*hinted, *coded] if name not in taken]
        return next((name for name in candidates if 5 < len(self.data.counts(name)) < self.rows), None)

    def model(self, outcome: Outcome, taken: set[str]) -> Section:
        """Guess the `model` keys; none where nothing looks like a prediction."""
        candidates = self._prediction_candidates(taken)
        if not outcome.task.has_classes:
            value = self._first_numeric(candidates)
            return {"value": value} if value else {}
        labels = self.data.labels(outcome.column)
        predicted = next((name for name in candidates if self.predictions.labels(name) <= labels), None)
        decisions: Section = {"predicted": predicted} if predicted else {}
        by_class = self._columns_named_for(labels, taken)
        if outcome.positive is None:
            spelled = {label_key(value): value for value in self.data.counts(outcome.column)}
            class_scores = {spelled[label]: by_class[label] for label in sorted(by_class)}
            return {**decisions, "class_scores": class_scores} if len(class_scores) == len(labels) else decisions
        positive = label_key(outcome.positive)
        if positive in by_class:
            candidates = [by_class[positive], *candidates]
        ruled_out = {predicted, *(name for label, name in by_class.items() if label != positive)}
        score = self._first_numeric([name for name in candidates if name not in ruled_out])
        return {"score": score, **decisions} if score else decisions

    def _prediction_candidates(self, taken: set[str]) -> list[str]:
        """List the columns that may be predictions: those named so, then any that only the predictions' file has."""
        in_dataset = set() if self.is_one_table else set(map(normalise_name, self.data.names))
        ruled_out = in_dataset | set(map(normalise_name, taken))
        names = [name for name in self.predictions.names if normalise_name(name) not in ruled_out]
        hinted = [name for name in names if _named_like(_PREDICTIONS, name)]
        if self.is_one_table:
            return [name for name in hinted if not self._is_likelier_a_feature(name)]
        return list(dict.fromkeys([*hinted, *names]))

    def _is_likelier_a_feature(self, name: str) -> bool:
        """Tell a column of the dataset such as `credit_score` from a prediction: it holds no probabilities."""
        if _named_like(r"^score$|pred|hat|fitted|forecast", name):
            return False
        numbers = self.data.numbers(name)
        return numbers is None or bool(((numbers < 0) | (numbers > 1)).any())

    def _first_numeric(self, names: list[str]) -> str | None:
        return next((name for name in names if self.predictions.numbers(name) is not None), None)

    def _columns_named_for(self, labels: set[str], taken: set[str]) -> dict[str, str]:
        """Map each class to the column of the predictions that is named for it, such as `cat` or `prob_cat`."""
        if len(labels) > _MOST_CLASSES:
            return {}
        columns = {}
        for label in labels:
            pattern = rf"(\W*{_PREDICTIONS}\W*)?{re.escape(normalise_name(label))}"
            for name in self.predictions.source.columns:
                if name not in taken and re.fullmatch(pattern, normalise_name(name)):
                    columns[label] = name
        return columns

    def _is_code(self, name: str) -> bool:
        """Tell whether a column holds codes such as tail numbers: many texts with digits, each a few times."""
        if self.data.source.schema.columns[name].kind != "category":
            return False
        values = self.data.counts(name)
        are_many_and_repeated = _MOST_CLASSES * 4 < len(values) < self.rows / 2
        return are_many_and_repeated and bool(re.fullmatch(r"\S*\d\S*", next(iter(values))))

    @cached_property
    def _prediction_rows(self) -> Array:
        """Find, for each row of the dataset, its row among the predictions; else -1."""
        unmatched = np.full(self.rows, -1)
        if self.is_one_table or not (our_id := self.id()):
            return np.arange(self.rows) if self.predictions.source.rows == self.rows else unmatched
        their_names = self.predictions.source.columns
        their_id = next(name for name in their_names if normalise_name(name) == normalise_name(our_id))
        keys = pd.Index(self.predictions.texts(their_id))
        return keys.get_indexer(pd.Index(self.data.texts(our_id))) if keys.is_unique else unmatched

    def _closest_to(self, predictions: list[str], names: list[str]) -> set[str]:
        """Find the column that some prediction follows most closely, if one does at all; several where they tie."""
        if not predictions or not names:
            return set()
        closeness = {name: max(self._closeness(name, prediction) for prediction in predictions) for name in names}
        best = max(closeness.values())
        return {name for name in names if closeness[name] == best} if best > 0.1 else set()

    def _closeness(self, name: str, prediction: str) -> float:
        """Score, up to 1, how well a prediction fits a column: as a class, as a probability or as a value."""
        ours = np.flatnonzero(self._prediction_rows >= 0)
        theirs = self._prediction_rows[ours]
        predicted, actual = self.predictions.numbers(prediction), self.data.numbers(name)
        if len(ours) < 10:
            return 0
        labels = self.data.labels(name)
        if self.predictions.labels(prediction) <= labels and len(labels) <= _MOST_CLASSES:
            return float(np.mean(self.data.texts(name)[ours] == self.predictions.texts(prediction)[theirs]))
        if predicted is None:
            return 0
        values = pd.Series(predicted[theirs])
        with np.errstate(all="ignore"):
            if len(labels) == 2 and values.dropna().between(0, 1).all():
                fit = _fit_as_probability(values, self.data.categories(name).codes[ours])
            elif actual is not None:
                fit = 1 - ((values - actual[ours]) ** 2).mean() / np.nanvar(actual[ours])
            else:
                return 0
        return float(np.nan_to_num(fit))  # a constant column shows no closeness


def _fit_as_probability(probabilities: "pd.Series[float]", classes: Array) -> float:
    """Compute the correlation with two classes, less a penalty where the mean is far from either's share.

    A probability's mean is near its outcome's share, which tells the outcome from a strong feature.
    """
    share, mean = float(np.mean(classes == classes[0])), probabilities.mean()
    gap = min(abs(share - mean), abs(1 - share - mean))
    return abs(probabilities.corr(pd.Series(classes))) - 3 * gap
