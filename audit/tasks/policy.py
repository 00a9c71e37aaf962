"""For two classes: the threshold that a capacity or costs imply."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from audit.core.predictor import Predictor
from audit.core.threshold import Threshold, ThresholdSource
from audit.spec.decision import Decision
from audit.stats.arrays import Array, from_top
from audit.stats.confusion import cut_at, stored_cut
from audit.stats.tally import Tally


@dataclass(frozen=True)
class Policy:
    """The declared costs and capacity, and the thresholds that follow from them."""

    decision: Decision
    capacity: float | None = None  # as a share of the evaluated rows

    @property
    def most_flagged(self) -> float:
        """The share of the rows that may be flagged."""
        return 1.0 if self.capacity is None else self.capacity

    def implied(self, predictor: Predictor, tally: Tally, validation: Tally | None) -> Predictor:
        """Set the threshold from the capacity, else the costs, else 0.5 for a probability. Other scores get none."""
        if self.capacity is not None:
            return self.at_capacity(predictor, tally)
        if predictor.probability and (odds := self.decision.cost_odds):
            return with_threshold(predictor, odds / (1 + odds), "costs")
        if self.decision.costs:
            cheapest = self.cheapest(validation or tally, predictor.sign)
            return with_threshold(predictor, cheapest, "costs", fitted=not validation)
        return with_threshold(predictor, 0.5, "default") if predictor.probability else predictor

    def at_capacity(self, predictor: Predictor, tally: Tally) -> Predictor:
        """Flag exactly the top share. Where that cuts through tied scores, each of them counts in part."""
        flagged = from_top(tally.weight)
        room = self.most_flagged * flagged[0]
        position = int(np.argmax(flagged <= room * (1 + 1e-12)))
        spare = room - flagged[position]
        merged = "moved" in tally.columns and tally["moved"][position - 1] > 0
        tied = position > 0 and tally.row_ranks[:, position - 1].sum() > 1 and not merged
        if not tied or spare <= room * 1e-12:
            return with_threshold(predictor, cut_at(tally, position, predictor.sign), "capacity")
        key, tie_share = float(tally.keys[position - 1]), spare / tally.weight[position - 1]
        return replace(with_threshold(predictor, key * predictor.sign, "capacity", tie_share=tie_share), cut=key)

    def cost_by_position(self, extra: Array, weight: Array) -> Array:
        """Compute what flagging all from each position up adds to the cost. Beyond the capacity it is infinite."""
        flagged = from_top(weight)
        return np.where(flagged <= self.most_flagged * flagged[0] * (1 + 1e-12), from_top(extra), np.inf)

    def cheapest(self, tally: Tally, sign: int) -> float:
        """Find the threshold of least cost on the tallied rows, within the capacity."""
        return cut_at(tally, int(np.argmin(self.cost_by_position(tally["extra_cost"], tally.weight))), sign)


def with_threshold(
    predictor: Predictor, value: float, source: ThresholdSource, *, fitted: bool = False, tie_share: float = 1.0
) -> Predictor:
    """Return the predictor operated at a threshold, which is given in the score's own units."""
    direction: Literal["higher", "lower"] = "higher" if predictor.sign > 0 else "lower"
    threshold = Threshold(value=value, source=source, direction=direction, fitted=fitted, tie_share=tie_share)
    return replace(predictor, threshold=threshold, cut=stored_cut(value, predictor.sign))
