"""For two classes: the threshold that a capacity or costs imply."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from audit.core.task import Predictor
from audit.core.threshold import Threshold, ThresholdSource
from audit.spec.section import Column
from audit.stats.arrays import Array, from_top
from audit.stats.confusion import cut_at, stored_cut
from audit.stats.tally import Tally


@dataclass(frozen=True)
class Policy:
    costs: dict[str, float | Column]
    capacity: float | None = None  # as a share of the evaluated rows

    @property
    def cost_odds(self) -> float | None:
        """The harm of flagging a negative over the gain of flagging a positive, where costs are fixed."""
        costs = {key: cost for key, cost in self.costs.items() if isinstance(cost, float)}
        if not costs or len(costs) < len(self.costs):
            return None
        harm = costs.get("false_positive", 0) - costs.get("true_negative", 0)
        return harm / (costs.get("false_negative", 0) - costs.get("true_positive", 0))

    def implied(self, predictor: Predictor, tally: Tally, validation: Tally | None) -> Predictor:
        """Capacity, then costs, then 0.5 for a probability. Other scores stay without a threshold."""
        if self.capacity is not None:
            return self.at_capacity(predictor, tally)
        if predictor.probability and (odds := self.cost_odds):
            return with_threshold(predictor, odds / (1 + odds), "costs")
        if self.costs:
            cheapest = self.cheapest(validation or tally, predictor.sign)
            return with_threshold(predictor, cheapest, "costs", fitted=not validation)
        return with_threshold(predictor, 0.5, "default") if predictor.probability else predictor

    def at_capacity(self, predictor: Predictor, tally: Tally) -> Predictor:
        """Flags the top share exactly. Where that cuts through tied scores, each of them counts in part."""
        flagged = from_top(tally.weight)
        room = (self.capacity or 1) * flagged[0]
        position = int(np.argmax(flagged <= room * (1 + 1e-12)))
        spare = room - flagged[position]
        merged = "moved" in tally.columns and tally["moved"][position - 1] > 0
        tied = position > 0 and tally.row_ranks[:, position - 1].sum() > 1 and not merged
        if not tied or spare <= room * 1e-12:
            return with_threshold(predictor, cut_at(tally, position, predictor.sign), "capacity")
        key, tie_share = float(tally.keys[position - 1]), spare / tally.weight[position - 1]
        return replace(with_threshold(predictor, key * predictor.sign, "capacity", tie_share=tie_share), cut=key)

    def cost_by_position(self, extra: Array, weight: Array) -> Array:
        """What flagging from each position up adds to the cost; infinite where that is beyond the capacity."""
        flagged = from_top(weight)
        return np.where(flagged <= (self.capacity or 1) * flagged[0] * (1 + 1e-12), from_top(extra), np.inf)

    def cheapest(self, tally: Tally, sign: int) -> float:
        return cut_at(tally, int(np.argmin(self.cost_by_position(tally["extra_cost"], tally.weight))), sign)


def with_threshold(
    predictor: Predictor, value: float, source: ThresholdSource, *, fitted: bool = False, tie_share: float = 1.0
) -> Predictor:
    direction: Literal["higher", "lower"] = "higher" if predictor.sign > 0 else "lower"
    threshold = Threshold(value=value, source=source, direction=direction, fitted=fitted, tie_share=tie_share)
    return replace(predictor, threshold=threshold, cut=stored_cut(value, predictor.sign))
