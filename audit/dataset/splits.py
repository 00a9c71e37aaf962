"""The words for training, validation and test rows."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from audit.errors import InputError
from audit.io.text import label_key
from audit.spec.dataset import NamedSplits
from audit.stats.arrays import Array

TRAIN, VALIDATION, TEST = 0, 1, 2
SPLIT_COUNT = 3
NONE = -1  # no split, or no slice
SPLIT_WORDS = {
    **dict.fromkeys(("train", "training"), TRAIN),
    **dict.fromkeys(("validation", "validate", "valid", "val", "dev", "calibration"), VALIDATION),
    **dict.fromkeys(("test", "testing", "holdout", "hold-out", "held_out", "oot"), TEST),
}


def recode(column: pd.Categorical, code: Callable[[str], int], missing: int = NONE, dtype: type = np.int16) -> Array:
    """Map text to integer codes, calling `code` once for each distinct text."""
    return np.asarray(np.array([*map(code, column.categories), missing], dtype)[column.codes])


def split_codes(column: pd.Categorical) -> Array:
    """Map the words of a split column to TRAIN, VALIDATION and TEST, and an empty cell to NONE."""

    def code(word: str) -> int:
        if word.casefold() not in SPLIT_WORDS:
            raise InputError(
                f"dataset.split: '{word[:40]}' is not a split. Use train, validation and test, or say what your own "
                "names mean: split: {column: sample, train: DEV, validation: OOS, test: OOT}."
            )
        return SPLIT_WORDS[word.casefold()]

    return recode(column, code, dtype=np.int8)


def in_usual_words(column: pd.Categorical, splits: NamedSplits) -> pd.Categorical:
    """Replace the user's own names for the splits by train, validation and test."""
    codes = {label_key(name): code for code, names in enumerate(splits.names.values()) for name in names}

    def code(word: str) -> int:
        if label_key(word) not in codes:
            raise InputError(
                f"dataset.split: column '{splits.column}' holds '{word[:40]}', which the spec does not name. List it "
                "under train, validation or test; each takes a list."
            )
        return codes[label_key(word)]

    words: pd.Index = pd.Index(list(splits.names))
    return pd.Categorical.from_codes(recode(column, code, dtype=np.int8), words)
