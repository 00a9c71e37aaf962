"""Which labels there are, and which class each stands for."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

import pandas as pd

from audit import limits
from audit.core.task import Task
from audit.dataset.categories import count_values
from audit.dataset.parsing import ParsedDataset
from audit.errors import InputError, nearest
from audit.io.text import MISSING_WORDS, commonest_spellings, label_key
from audit.spec.models import Spec
from audit.tasks.catalog import task_for_classes
from audit.utils.labels import listed_labels
from audit.utils.wording import listing, natural_order

MISSING, OTHER = -1, -2
PAIRS = (("0", "1"), ("-1", "1"), ("false", "true"), ("no", "yes"), ("n", "y"), ("f", "t"))
TRUTH = {word: truth for pair in PAIRS for truth, word in enumerate(pair)}


@dataclass(frozen=True)
class LabelKeys:
    """Maps a label to the key that all spellings of its class share."""

    told_apart: frozenset[str] = frozenset()  # the label keys whose spellings are classes of their own

    def __call__(self, text: str) -> str:
        key = label_key(text)
        return " ".join(text.split()) if key in self.told_apart else key


@dataclass(frozen=True)
class Classes:
    names: list[str]  # for two classes, the negative comes first
    codes: dict[str, int]  # by key; MISSING or OTHER for labels that are no class
    decisions: dict[int, dict[str, int]]  # likewise, for each model's hard decisions
    key_of: LabelKeys

    def code(self, name: str, key: str) -> int:
        """Return the code of a class that the spec names under `key`."""
        if self.codes.get(self.key_of(name), MISSING) >= 0:
            return self.codes[self.key_of(name)]
        found = find_label(name, [label for label, code in self.codes.items() if code >= 0], self.key_of)
        if found is None:
            raise InputError(f"{key}: '{name}' is not a class. {nearest(name, self.names)}")
        return self.codes[found]

    def codes_of(self, names: Collection[str], key: str) -> list[int]:
        """Return the codes of the classes that a mapping under `key` names, none of them twice."""
        codes = [self.code(name, key) for name in names]
        if len(set(codes)) < len(codes):
            repeated = [f"'{name}'" for name, code in zip(names, codes, strict=True) if codes.count(code) > 1]
            raise InputError(f"{key}: {listing(repeated)} name the same class. Keep one of them.")
        return codes


@dataclass(frozen=True)
class LabelCounts:
    """The rows of each spelling."""

    labels: Counter[str]
    decisions: dict[int, Counter[str]]  # by model


def count_labels(rows: ParsedDataset, spec: Spec) -> LabelCounts:
    """Count the spellings among one partition's labels and hard decisions."""
    label = rows.outcome.label
    assert isinstance(label, pd.Categorical)
    decided = {index: parsed.predicted for index, parsed in sorted(rows.predictions.items())}
    decisions = {index: count_values(column) for index, column in decided.items() if column is not None}
    counts = LabelCounts(count_values(label), decisions)
    _refuse_many_labels(counts, spec)  # here too, which keeps what a partition returns small
    return counts


def _refuse_many_labels(counts: LabelCounts, spec: Spec) -> None:
    of_models = [(spec.models[index].predicted, spellings) for index, spellings in counts.decisions.items()]
    for column, spellings in [(spec.dataset.target, counts.labels), *of_models]:
        if len(spellings) > limits.CLASSES:
            raise InputError(
                f"Column '{column}' holds {len(spellings):,} different values, and the limit is {limits.CLASSES:,} "
                "classes. A quantity needs dataset.task: regression and model.value; a probability goes under "
                "model.score. This audit does not fit a multilabel task."
            )


def _spelled_by_case(texts: Iterable[str]) -> set[str]:
    """Find the label keys that have several spellings which differ only in case."""
    spellings = Counter(text.casefold() for text in {" ".join(text.split()) for text in texts})
    return {label_key(text) for text, count in spellings.items() if count > 1}


def _label_keys(spec: Spec, task: type[Task] | None, counts: LabelCounts) -> LabelKeys:
    """Decide which spellings are one class.

    `a` and `A` are two classes where the spec names both, or where both occur as labels and as predictions.
    """
    told_apart = {key for model in spec.models for key in _spelled_by_case(model.class_scores)}
    told_apart |= set(map(label_key, spec.dataset.positive)) & set(map(label_key, spec.dataset.negative))
    classes = set(map(label_key, counts.labels)) - MISSING_WORDS
    is_binary = task.has_positive_class if task else classes <= set(TRUTH)
    lacks_second_class = len(classes) == 1 and classes.isdisjoint(TRUTH)
    has_class_scores = any(model.class_scores for model in spec.models)
    if not has_class_scores and (not is_binary or lacks_second_class):
        told_apart |= _spelled_by_case(counts.labels.keys() & counts.decisions.get(0, {})) - MISSING_WORDS
    return LabelKeys(frozenset(told_apart))


def _shown(labels: dict[str, str]) -> str:
    return listing([f"'{text[:40]}'" for text in sorted(labels.values())], 8) or "nothing"


def resolve_classes(spec: Spec, task: type[Task] | None, counts: LabelCounts) -> tuple[type[Task], Classes]:
    """Find the classes and, where the spec leaves it open, the task."""
    _refuse_many_labels(counts, spec)
    key_of = _label_keys(spec, task, counts)
    labels = commonest_spellings(counts.labels, key_of)
    predicted = {index: commonest_spellings(spellings, key_of) for index, spellings in counts.decisions.items()}
    if not labels:
        raise InputError(
            f"No row has a label in '{spec.dataset.target}'. Check dataset.target, and that the ids match."
        )
    task = task or task_for_classes(len(set(predicted[0]) - set(MISSING_WORDS)))
    if not task.has_positive_class:
        return task, _many_classes(spec, labels, predicted, key_of)
    names, codes = _two_classes(spec, labels, key_of)
    decisions = {index: _decisions(values, codes, spec.models[index].predicted) for index, values in predicted.items()}
    return task, Classes(names, codes, decisions, key_of)


def find_label(given: str, keys: list[str], key_of: Callable[[str], str] = label_key) -> str | None:
    """Find the label that the spec means. `true`, `yes` and `1` stand for each other."""
    key = key_of(given)
    if key in keys:
        return key
    alike = [other for other in keys if other in TRUTH and TRUTH[other] == TRUTH.get(key)]
    return alike[0] if len(alike) == 1 and {key, alike[0]} & {"true", "false"} else None


def _two_classes(spec: Spec, labels: dict[str, str], key_of: LabelKeys) -> tuple[list[str], dict[str, int]]:
    """Return the names of the negative and the positive class, and each label's code."""
    dataset = spec.dataset
    named: list[list[str]] = []
    for key, given in (("negative", dataset.negative), ("positive", dataset.positive)):
        found = [find_label(text, list(labels), key_of) for text in given]
        if None in found:
            raise InputError(
                f"dataset.{key}: '{given[found.index(None)]}' is not in column '{dataset.target}', "
                f"which holds {_shown(labels)}."
            )
        named.append([label for label in found if label])
    negative, positive = named
    if set(negative) & set(positive):
        raise InputError("dataset.positive and dataset.negative name the same label.")
    real = [key for key in labels if key not in MISSING_WORDS or key in (*negative, *positive)]
    if not positive:
        truths = [TRUTH.get(key) for key in real]
        if not real or None in truths or {"0", "-1"} <= set(real):
            _refuse_third(labels, len(real) > 2, dataset.target)
            raise InputError(
                f"Column '{dataset.target}' holds {_shown(labels)}. Set dataset.positive (in evaluate, positive=) to "
                "the one the model looks for."
            )
        negative, positive = ([key for key in real if TRUTH[key] == truth] for truth in (0, 1))
    elif not negative:
        negative = [key for key in real if key not in positive]
        if not negative and not set(positive) <= set(TRUTH):  # `None` beside `Severe` is a class
            negative = [key for key in labels if key in ("none", "na", "n/a", "null")]
        _refuse_third(labels, len(negative) > 1, dataset.target)
    codes = {key: OTHER if key in real else MISSING for key in labels}
    codes |= dict.fromkeys(negative, 0) | dict.fromkeys(positive, 1)
    names = [" or ".join(labels[key] for key in sorted(side)) for side in (negative, positive)]
    for side in (0, 1):
        if not names[side]:
            other = (positive if side == 0 else negative)[0]
            opposite = next((pair[1 - pair.index(other)] for pair in PAIRS if other in pair), f"not {names[1 - side]}")
            names[side], codes[label_key(opposite)] = opposite, side
    return names, codes


def _refuse_multilabel(labels: dict[str, str], target: str) -> None:
    if example := listed_labels(labels.values()):
        raise InputError(
            f"Column '{target}' holds lists of labels, such as '{example[:40]}'. This audit does not fit a multilabel "
            "task. Audit each label by itself, as a column of yes and no."
        )


def _refuse_third(labels: dict[str, str], found: bool, target: str) -> None:
    if found:
        _refuse_multilabel(labels, target)
        raise InputError(
            f"Column '{target}' holds more than two labels: {_shown(labels)}. Correct the stray ones; or give both "
            "dataset.positive and dataset.negative, to leave other rows out; or set dataset.task to multiclass or "
            "regression."
        )


def _decisions(values: dict[str, str], codes: dict[str, int], column: str | None) -> dict[str, int]:
    """Code a model's decisions, which use the labels' own words, or yes and no in any spelling."""
    classes = {key: code for key, code in codes.items() if code >= 0}
    real = [key for key in values if key in classes or key not in MISSING_WORDS]
    if set(real) <= set(classes):
        return classes
    # Where a label is itself `0` or `no` and positive, a 1 could mean either "flagged" or that label's opposite.
    if set(real) <= set(TRUTH) and all(TRUTH.get(key, code) == code for key, code in classes.items()):
        return {key: TRUTH[key] for key in real}
    strange = {key: values[key] for key in real if key not in classes}
    raise InputError(
        f"model.predicted: column '{column}' holds {_shown(strange)}, which is not among the labels "
        f"({_shown({key: key for key in classes})}). Use the labels' own values; a probability goes under model.score."
    )


def _many_classes(
    spec: Spec, labels: dict[str, str], predicted: dict[int, dict[str, str]], key_of: LabelKeys
) -> Classes:
    scored = [{key_of(name): name for name in model.class_scores} for model in spec.models if model.class_scores]
    named = {key for spellings in [*scored, *predicted.values()] for key in spellings}
    real = {key: text for key, text in labels.items() if key in named or key == "none" or key not in MISSING_WORDS}
    for columns in scored:
        if unscored := [text for key, text in real.items() if key not in columns]:
            _refuse_multilabel(real, spec.dataset.target)
            hint = nearest(unscored[0], columns.values())
            raise InputError(f"model.class_scores has no column for the class '{unscored[0]}'. {hint}")
        if set(columns) != set(scored[0]):
            raise InputError("The model and its challengers must have class_scores for the same classes.")
    for index, values in predicted.items():
        strange = {key: text for key, text in values.items() if key not in real and key not in MISSING_WORDS}
        if (scored and set(strange) - set(scored[0])) or len(strange) > len(values) / 2:
            raise InputError(
                f"model.predicted: column '{spec.models[index].predicted}' holds {_shown(strange)}, which is not among "
                f"the labels ({_shown(real)}). Use the labels' own values."
            )
        real = strange | real
    order = list(scored[0]) if scored else sorted(real, key=natural_order)
    if len(order) < 2:
        raise InputError(
            f"Column '{spec.dataset.target}' holds only {_shown(real)}. An audit needs two classes or more."
        )
    codes = {key: code for code, key in enumerate(order)}
    return Classes([real.get(key) or scored[0][key] for key in order], codes, dict.fromkeys(predicted, codes), key_of)
