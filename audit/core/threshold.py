"""The threshold at which a binary model is operated."""

from typing import Literal

from audit.core.estimate import Part

ThresholdSource = Literal["declared", "capacity", "costs", "default"]


class Threshold(Part):
    value: float
    source: ThresholdSource
    direction: Literal["higher", "lower"] = "higher"
    tie_share: float = 1.0  # of the rows at the threshold, the share that a capacity has room for
    fitted: bool = False  # chosen on the evaluated rows' own outcomes
