"""The groups of a segment, or the folds: which values belong together, and what a report calls them."""

from collections import Counter
from dataclasses import dataclass

import pandas as pd

from audit import limits
from audit.dataset.binning.identifiers import is_identifier
from audit.dataset.splits import recode
from audit.errors import InputError, nearest
from audit.io.text import commonest_spellings, label_key
from audit.result.slices import RARE_VALUES
from audit.spec.dataset import Dataset
from audit.stats.arrays import Array
from audit.utils.wording import natural_order

EMPTY_GROUP = "(empty)"


@dataclass(frozen=True)
class Grouping:
    names: list[str]  # the last is the pool of values too rare to name
    codes: dict[str, int]  # by the label key that a value's spellings share

    @classmethod
    def of(cls, column: str, counts: Counter[str], dataset: Dataset, *, is_fold: bool) -> "Grouping":
        """Group a column's spellings, given the evaluated rows of each. A group is named by its commonest one."""
        rows: Counter[str] = Counter()
        for spelling, count in counts.items():
            rows[label_key(spelling)] += count
        names = commonest_spellings(counts)
        keys = [key for key in rows if rows[key] >= limits.NAMED_ROWS or is_fold]  # folds must stay apart
        keys.sort(key=lambda key: (not key, natural_order(key), key))
        if is_identifier(column, list(filter(None, names.values())), dataset):
            keys.sort(key=lambda key: (not key, -rows[key]))
            names = {key: f"{'fold' if is_fold else 'group'} {at + 1}" for at, key in enumerate(keys)}
        names[""] = EMPTY_GROUP
        shown = [
            names[key] if rows[key] >= limits.NAMED_ROWS else f"small fold {at + 1}" for at, key in enumerate(keys)
        ]
        return cls([*shown, RARE_VALUES], {key: code for code, key in enumerate(keys)})

    def name_of(self, value: str, key: str) -> str:
        """Return what a report calls the group that the spec names under `key`."""
        if label_key(value) not in self.codes:
            hint = nearest(value, self.names[:-1])
            raise InputError(f"{key}: '{value}' is no group with {limits.NAMED_ROWS} evaluated rows or more. {hint}")
        return self.names[self.codes[label_key(value)]]

    def codes_of(self, column: pd.Categorical) -> Array:
        """Return each row's group."""
        rare = len(self.codes)
        return recode(column, lambda value: self.codes.get(label_key(value), rare), self.codes.get("", rare))
