"""The words for training, validation and test rows."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from audit.errors import InputError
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
            raise InputError(f"dataset.split: '{word[:40]}' is not a split. Use train, validation and test.")
        return SPLIT_WORDS[word.casefold()]

    return recode(column, code, dtype=np.int8)
