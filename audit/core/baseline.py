"""What a baseline is: something simple that the model must beat on the same rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from audit.core.predictor import Predictor
from audit.stats.arrays import Sums


@dataclass(frozen=True, eq=False)
class Baseline:
    """A trivial baseline ignores the features, and a simple one is fitted to them.

    It has a `predictor`, which is scored row by row as a model is, or `expected`, or both. `expected` gives its sums in
    closed form from the model's own, or None where it does not apply. Only that form can be judged within a slice.
    """

    name: str
    kind: Literal["trivial", "simple", "with_leaks"]  # the last is fitted only to say what the leaks are worth
    predictor: Predictor | None = None
    expected: Callable[[Sums], Sums | None] | None = None
