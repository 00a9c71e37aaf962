"""Selection and adverse-impact ratios between the groups of a protected column."""

from audit.core.estimate import Estimate
from audit.result.slices import Impact, Slice, Slicing
from audit.stats.intervals import ratio_interval

_Share = tuple[float, float, float]  # with the ends of its interval
_REFERENCE_ROWS = 0.02  # the least share of the rows in a group that is chosen as the reference


def with_impact(slicing: Slicing, reference: str | None, favourable: str | None) -> Slicing:
    """Compare each group's decisions with those of the reference, which by default is the group favoured most.

    Unless the spec says otherwise, the positive class is taken to be the adverse decision.
    """
    shares = {part.name: found for part in slicing.slices if not part.is_pool and (found := _shares(part))}
    side = 0 if favourable == "positive" else 1
    least_rows = _REFERENCE_ROWS * sum(part.rows for part in slicing.slices)
    large = [part.name for part in slicing.slices if part.name in shares and part.rows >= least_rows]
    reference = reference or max(large or shares, key=lambda name: shares[name][side][0], default=None)
    if reference not in shares:
        return slicing

    def compared(part: Slice) -> Slice:
        if part.name not in shares or part.name == reference:
            return part
        ratios = [_ratio(own, other, part) for own, other in zip(shares[part.name], shares[reference], strict=True)]
        impact = Impact(selection_ratio=ratios[0], negative_ratio=ratios[1], adverse_impact_ratio=ratios[side])
        return part.model_copy(update={"impact": impact})

    return slicing.model_copy(update={"reference": reference, "slices": list(map(compared, slicing.slices))})


def _shares(part: Slice) -> tuple[_Share, _Share] | None:
    """Return a group's shares of positive and of negative decisions."""
    flagged = part.metrics.get("flagged", Estimate())
    if flagged.value is None or flagged.low is None or flagged.high is None:
        return None
    return (flagged.value, flagged.low, flagged.high), (1 - flagged.value, 1 - flagged.high, 1 - flagged.low)


def _ratio(own: _Share, reference: _Share, part: Slice) -> Estimate:
    if reference[0] <= 0:
        return Estimate(why="nobody in the reference group gets that decision")
    low, high = ratio_interval(own, reference)
    return Estimate(value=own[0] / reference[0], low=low, high=high, reliable=part.metrics["flagged"].reliable)
