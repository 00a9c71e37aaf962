"""The sums of the model and of each naive rule, on the rows where that rule has a value."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from audit.checks.forecast.naive import HORIZON_STARTS, NaiveForecasts
from audit.core.predictor import Prediction, Predictor, PredictorKey, ScoredRows
from audit.scoring.evaluator import Evaluator
from audit.stats.arrays import Array, Sums, weigh
from audit.utils.threads import thread_map


@dataclass(frozen=True, eq=False)
class RuleSums:
    """The sums are by horizon, then bucket."""

    rule: Sums
    model: Sums
    series: int  # that have such rows
    won: Array  # the series in which the model has the lower absolute error, and the lower squared error


def rule_predictor(name: str) -> Predictor:
    return Predictor(PredictorKey("baseline", name), name, scored=True, coarse=True, trivial=True)


def sum_rules(rows: ScoredRows, naive: NaiveForecasts, evaluator: Evaluator, by_horizon: bool) -> dict[str, RuleSums]:
    """Sum a partition's evaluated rows. It must hold whole series."""
    horizons, (series, _) = len(HORIZON_STARTS) if by_horizon else 1, pd.factorize(naive.series)

    def sum_rule(name: str) -> RuleSums:
        kept = np.flatnonzero(np.isfinite(naive.by_rule[name]))
        of_model, codes = rows.take(kept), naive.horizon[kept]
        of_rule = replace(of_model, prediction=Prediction([naive.by_rule[name][kept]]))
        return RuleSums(
            rule=evaluator.sums_by_slice(of_rule, rule_predictor(name), codes, horizons),
            model=evaluator.sums_by_slice(of_model, evaluator.model, codes, horizons),
            series=int(np.count_nonzero(np.bincount(series[kept]))),
            won=_series_won(of_model, of_rule, series[kept]) if evaluator.model.scored else np.zeros(2),
        )

    return dict(zip(naive.by_rule, thread_map(sum_rule, list(naive.by_rule), len(rows)), strict=True))


def _series_won(model: ScoredRows, rule: ScoredRows, series: Array) -> Array:
    own, other = np.abs(model.prediction.score - model.y), np.abs(rule.prediction.score - rule.y)
    leads = [np.bincount(series, weigh(other**power - own**power, model.weight)) for power in (1, 2)]
    return np.array([np.count_nonzero(lead > 0) for lead in leads])
