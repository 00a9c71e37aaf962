"""A quantity. The chief tally is of the size of each error."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from audit.core.metrics import spread_of_target
from audit.core.task import MAIN, Groups, Predictor, Rows, Tallies, Task, shares_of
from audit.spec.models import Model
from audit.stats import ranking
from audit.stats.arrays import Array, Sums, bin_of, ratio, sum_by
from audit.stats.tally import Tally

_ERROR_BINS = 400


@dataclass(frozen=True)
class Regression(Task):
    centre: float = 0.0  # a typical target; sums of squares about it keep their precision

    name = "regression"
    has_classes = False
    check_titles: ClassVar = {"imbalance": "Shape of the target", "threshold": "Tolerance", "calibration": "Bias"}
    trend_metrics = ("mae", "rmse")
    headline_metrics = ("mae", "r2", "bias", "rmse")
    scoreboard_metrics = ("mae", "rmse", "median_absolute_error")
    slice_metrics = segment_columns = period_columns = ("mae", "rmse", "r2", "bias", "cost")
    gap_metrics = ("mae",)
    skill_metrics = ("rmse",)

    def _predicted(self, rows: Rows, predictor: Predictor) -> Array:
        if predictor.constant is not None:
            return np.full(len(rows["y"]), predictor.constant)
        return rows[f"output:{predictor.key}:0"]

    def tallies(self, rows: Rows, predictor: Predictor, *, brief: bool = False) -> Tallies:
        y = rows["y"]
        weight = {"weight": rows.get("weight", np.ones(len(y)))}
        tallies, by_target = {}, weight
        if predictor.scored and predictor.key == MAIN:
            tallies["predicted"] = Tally.of(self._predicted(rows, predictor), weight, predictor.grid)
        if brief:
            return tallies
        if predictor.scored:
            size = np.abs(self._predicted(rows, predictor) - y)
            tallies["score"] = Tally.of(size, weight, predictor.grid)
            by_target = weight | {"relative": weight["weight"] * np.nan_to_num(ratio(size, np.abs(y)))}
        if predictor.key == MAIN:
            tallies["target"] = Tally.of(y, by_target, predictor.grid)
        return tallies

    def settle(self, predictor: Predictor, model: Model | None, tallies: Tallies, validation: Tallies) -> Predictor:
        bins = {"score": _ERROR_BINS, "predicted": 10}
        edges = {name: np.unique(tallies[name].quantiles(shares_of(bins[name]))) for name in bins.keys() & tallies}
        if "target" in tallies:
            low, high = tallies["target"].quantiles(np.array([0.005, 0.995]))
            edges["target"] = np.linspace(low, high if high > low else low + max(abs(low), 1), 25)
        return replace(predictor, edges=edges)

    def extra_predictors(self, tallies: Tallies, model: Predictor) -> list[tuple[Predictor, Tallies]]:
        target, costs = tallies["target"], self.decision.costs
        constants = {
            "the mean": np.average(target.keys, weights=target.weight),
            "the median": ranking.weighted_median(target.keys, target.weight),
        }
        if costs and all(isinstance(cost, float) for cost in costs.values()):
            constants["the cheapest constant"] = target.quantiles(np.array(costs["under"] / sum(costs.values())))
        extras = []
        for name, value in constants.items():
            errors = {"score": Tally.of(np.abs(target.keys - value), {"weight": target.weight})}
            rule = Predictor(f"trivial:{name}", f"always {name}", scored=True, constant=float(value))
            extras.append((self.settle(rule, None, errors, {}), errors))
        return extras

    def sums(self, rows: Rows, predictor: Predictor, groups: Groups) -> Sums:
        y = rows["y"]
        weight, centred = rows.get("weight", np.ones(len(y))), y - self.centre
        values = {"total": np.ones(len(y)), "centred": centred, "centred_squares": centred**2}
        sums = {"rows": sum_by(groups.codes, (groups.count, 1))}

        def by_bin(name: str, of: Array, weights: Array) -> Array:
            size = len(predictor.edges[name]) + 1
            return sum_by(groups.codes * size + bin_of(predictor.edges[name], of), (groups.count, size), weights)

        if predictor.scored:
            error = self._predicted(rows, predictor) - y
            size = np.abs(error)
            values |= {"signed": error, "absolute": size, "squared": error**2}
            if self.decision.costs:
                values["cost"] = size * np.where(error > 0, self.row_cost(rows, "over"), self.row_cost(rows, "under"))
            if not groups.brief:
                values |= {"relative": np.nan_to_num(ratio(size, np.abs(y))), "zeros": y == 0, "cross": error * centred}
                sums["error_weights"] = by_bin("score", size, weight)
            if not groups.brief and "predicted" in predictor.edges:
                parts = (weight, weight * centred, weight * error)
                sums["by_prediction"] = np.stack([by_bin("predicted", y + error, part) for part in parts], 1)
        return sums | {name: sum_by(groups.codes, (groups.count,), weight * each) for name, each in values.items()}

    def tables(self, rows: Rows, model: Predictor, unlabelled: Rows) -> Sums:
        if not model.scored:
            return {}
        inner = model.edges["target"][1:-1]
        actual, predicted, size = bin_of(inner, rows["y"]), bin_of(inner, self._predicted(rows, model)), len(inner) + 1
        return {"matrix": sum_by(actual * size + predicted, (size, size))}

    def view(self, sums: Sums, predictor: Predictor, tallies: Tallies | None = None) -> Sums:
        if "error_weights" not in sums:
            return sums
        if tallies:
            return sums | {"error_sizes": tallies["score"].keys, "error_weights": tallies["score"].weight}
        return sums | {"error_sizes": np.r_[0, predictor.edges["score"]]}

    def trivial(self, view: Sums) -> dict[str, Sums]:
        """For slices. The whole table's constants are predictors of their own, since most metrics need their errors."""
        spread = {name: view[name] for name in ("total", "centred", "centred_squares")}
        return {"always the mean": spread | {"squared": spread_of_target(view)}}

    def class_rows(self, sums: Sums) -> Array:
        return sums["rows"]

    def lacks(self, predictor: Predictor, need: str) -> str:
        return "no costs are declared"
