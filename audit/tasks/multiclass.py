"""Three classes or more. The main tally is of the model's confidence, by whether it was right."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from audit.core.baseline import Baseline
from audit.core.metric import Metric
from audit.core.predictor import ClassScoreSummary, Prediction, Predictor, ScoredRows
from audit.core.task import Groups, PairedSums, Tallies, Task, TaskSetup, inner_quantiles
from audit.errors import InputError
from audit.spec.decision import Decision
from audit.spec.models import Model, Spec
from audit.stats import ranking
from audit.stats.arrays import Array, Sums, ratio, sum_by, total, weigh
from audit.stats.calibration import EPSILON
from audit.stats.tally import Tally
from audit.tasks import spec_keys
from audit.tasks.classification import (
    BEST_CONSTANT,
    FINE_BINS,
    base_rates,
    binned,
    class_edges,
    discordant,
    least_losses,
    outcome_columns,
)
from audit.utils.threads import thread_map

_CLASS_BINS = 3_000  # shared among the classes
_FAVOURED_CLASSES = 20  # the commonest, towards each of which the search for the best constant leans


@dataclass(frozen=True, eq=False)
class Multiclass(Task):
    cost_matrix: Array | None = None  # actual, then predicted

    name = "multiclass"
    has_classes = True
    default_metrics = ("roc_auc_macro", "balanced_accuracy")
    worth_metric = "accuracy"
    slice_metrics = segment_columns = period_columns = ("accuracy", "balanced_accuracy", "f1_macro", "cost")
    gap_metrics = skill_metrics = ("accuracy",)
    trend_metrics = ("accuracy", "f1_macro")
    headline_metrics = ("accuracy", "balanced_accuracy", "f1_macro")
    scoreboard_metrics = ("accuracy", "f1_weighted", "f1_macro", "balanced_accuracy", "roc_auc_macro")

    @classmethod
    def build(cls, setup: TaskSetup) -> Self:
        costs, codes = setup.decision.cost_matrix, setup.class_codes
        if not costs or not codes:
            return cls(setup.classes, setup.decision, setup.extra_metrics)
        matrix = np.zeros((len(setup.classes), len(setup.classes)))
        for actual, by_predicted in zip(codes(costs, "decision.costs"), costs.values(), strict=True):
            matrix[actual, codes(by_predicted, "decision.costs")] = list(by_predicted.values())
        return cls(setup.classes, setup.decision, setup.extra_metrics, matrix)

    @classmethod
    def unsupported_keys(cls, spec: Spec) -> list[str]:
        return [*spec_keys.binary_keys(spec), *spec_keys.regression_keys(spec)]

    @classmethod
    def check_costs(cls, decision: Decision) -> None:
        if not all(isinstance(cost, dict) for cost in decision.costs.values()):
            raise InputError(
                "In a multiclass audit, each of decision.costs is written as actual class: {predicted class: cost}."
            )

    def complete(self, rows: ScoredRows) -> Prediction:
        """Choose the class that scores highest, unless decisions are given, and summarise each row's scores."""
        prediction = rows.prediction
        if not prediction.outputs:
            return prediction
        top, top_class = np.full(len(rows), -np.inf), np.zeros(len(rows), np.int16)
        of_actual, of_decision, squares = np.zeros((3, len(rows)))
        for code, score in enumerate(prediction.outputs):
            top_class[score > top] = code
            np.maximum(top, score, out=top)
            np.copyto(of_actual, score, where=rows.y == code)
            squares += score**2
            if prediction.decision is not None:
                np.copyto(of_decision, score, where=prediction.decision == code)
        decision, confidence = (top_class, top) if prediction.decision is None else (prediction.decision, of_decision)
        summary = ClassScoreSummary(confidence, of_actual, squares - 2 * of_actual + 1, confidence < top)
        return Prediction(prediction.outputs, decision, summary)

    def tallies(self, rows: ScoredRows, predictor: Predictor, *, coarse: bool = False) -> Tallies:
        summary = rows.prediction.summary
        if summary is None:
            return Tallies()
        columns = outcome_columns(rows.y == rows.prediction.decision, rows.weight)
        if predictor.decided:
            columns["overruled"] = summary.overruled

        def against_rest(code: int) -> Tally:
            is_class = outcome_columns(rows.y == code, rows.weight)
            tally = Tally.of(rows.prediction.outputs[code], is_class, predictor.grid)
            return tally if predictor.grid is not None else _compact(tally)

        by_class = thread_map(against_rest, () if coarse else range(len(self.classes)), len(rows))
        return Tallies(score=Tally.of(summary.confidence, columns, predictor.grid), by_class=dict(enumerate(by_class)))

    def settle(self, predictor: Predictor, model: Model | None, tallies: Tallies, validation: Tallies) -> Predictor:
        if not tallies.score:
            return predictor
        bins = min(max(_CLASS_BINS // len(self.classes), 4), 80)  # the same for all classes, so that their sums stack

        def edges_of(tally: Tally) -> Array:
            own = Tally(tally.keys, {"weight": tally["positive"]})
            return own.quantiles(np.r_[1e-12, inner_quantiles(bins)]) if own.weight.any() else np.zeros(bins)

        edges = {"score": class_edges(tallies.score, FINE_BINS)}
        return replace(predictor, edges=edges, class_edges=list(map(edges_of, tallies.by_class.values())))

    def sums(self, rows: ScoredRows, predictor: Predictor, groups: Groups) -> Sums:
        y, weight, prediction, classes = rows.y, rows.weight, rows.prediction, len(self.classes)
        chosen = np.zeros_like(y) if prediction.decision is None else prediction.decision
        right = chosen == y

        def by_class(codes: Array, values: Array | None) -> Array:
            return sum_by(groups.codes * classes + codes, (groups.count, classes), values)

        def actual_chosen_and_hits(values: Array | None) -> Array:
            return np.stack([by_class(y, values), by_class(chosen, values), by_class(y, weigh(right, values))], 1)

        def by_group(values: Array) -> Array:
            return sum_by(groups.codes, (groups.count,), weigh(values, weight))

        def against_rest(code: int) -> Array:
            edges = predictor.class_edges[code]
            return binned(prediction.outputs[code], y == code, edges, groups, {"ranks": weight})["ranks"]

        sums = {"rows": actual_chosen_and_hits(None)}
        sums["confusion"] = sums["rows"] if weight is None else actual_chosen_and_hits(weight)
        if self.cost_matrix is not None:
            sums["cost"] = by_group(self.cost_matrix[y, chosen])
        if predictor.probability and self.row_losses:
            probabilities = np.stack(prediction.outputs, 1)
            sums |= {name: by_group(loss(y.astype(np.intp), probabilities)) for name, loss in self.row_losses.items()}
        if groups.coarse or prediction.summary is None:
            return sums
        summary, by_bin = prediction.summary, {"ranks": weight}
        if predictor.probability:
            log_losses = -np.log(np.clip(summary.of_actual, EPSILON, 1 - EPSILON))
            sums |= {"class_loss": by_class(y, weigh(log_losses, weight)), "brier": by_group(summary.brier)}
            by_bin["expected"] = weigh(summary.confidence, weight)
        sums["class_ranks"] = np.stack(thread_map(against_rest, range(classes), len(y)), 1)
        return sums | binned(summary.confidence, right, predictor.edges["score"], groups, by_bin)

    def disagreements(self, predictor: Predictor, scores: Tally) -> int:
        return int(scores["overruled"].sum())

    def matrix(self, rows: ScoredRows, model: Predictor) -> Array | None:
        if rows.prediction.decision is None:
            return None
        classes = len(self.classes)
        return sum_by(rows.y.astype(np.intp) * classes + rows.prediction.decision, (classes, classes))

    def paired(
        self, rows: tuple[ScoredRows, ScoredRows], pair: tuple[Predictor, Predictor], tallies: tuple[Tallies, Tallies]
    ) -> PairedSums | None:
        first, second = (scored.prediction.decision for scored in rows)
        return None if first is None or second is None else PairedSums(discordant(rows[0].y, first, second))

    def metric_inputs(self, sums: Sums, predictor: Predictor, tallies: Tallies | None = None) -> Sums:
        actual, chosen, hits = np.moveaxis(sums["confusion"], -2, 0)
        inputs = {"actual": actual, "total": total(actual)}
        if predictor.scored or predictor.decided:
            inputs |= {"chosen": chosen, "hits": hits}
            inputs |= {name: sums[name] for name in ("cost", "brier", *self.row_losses) if name in sums}
        if "class_loss" in sums:
            inputs["log_loss"] = total(sums["class_loss"])
        if "class_ranks" in sums:
            for name, statistic in (("class_auc", ranking.roc_auc), ("class_precision", ranking.average_precision)):
                if tallies and tallies.by_class:
                    inputs[name] = np.array([statistic(tally.ranks) for tally in tallies.by_class.values()])
                else:
                    inputs[name] = statistic(sums["class_ranks"])
        return inputs

    def baselines(self, tallies: Tallies) -> list[Baseline]:
        rules = {
            "always the commonest class": self._choosing_commonest,
            "random at the base rates": self._choosing_at_base_rates,
            "always the cheapest class": self._choosing_cheapest,
            "the base rates as probabilities": _predicting_base_rates,
            BEST_CONSTANT: self._predicting_best_constant,
        }
        return [Baseline(name, "trivial", expected=expected) for name, expected in rules.items()]

    def _choosing(self, shares: Array, inputs: Sums) -> Sums:
        """Compute the expected sums of choosing each class for a share of the rows, at random."""
        actual = inputs["actual"]
        sums = _without_ranking(inputs)
        sums |= {"actual": actual, "chosen": shares * inputs["total"][..., None], "hits": shares * actual}
        return sums if self.cost_matrix is None else sums | {"cost": total(actual @ self.cost_matrix * shares)}

    def _always(self, code: Array, inputs: Sums) -> Sums:
        return self._choosing((np.arange(len(self.classes)) == np.asarray(code)[..., None]).astype(float), inputs)

    def _choosing_commonest(self, inputs: Sums) -> Sums | None:
        return self._always(inputs["actual"].argmax(-1), inputs)

    def _choosing_at_base_rates(self, inputs: Sums) -> Sums | None:
        return self._choosing(_rates(inputs), inputs)

    def _choosing_cheapest(self, inputs: Sums) -> Sums | None:
        if self.cost_matrix is None:
            return None
        return self._always((inputs["actual"] @ self.cost_matrix).argmin(-1), inputs)

    def _predicting_best_constant(self, inputs: Sums) -> Sums | None:
        """For a user's own loss, try the base rates, equal chances, and leaning from the first towards one class."""
        if not self.row_losses:
            return None
        rates, classes = base_rates(inputs["actual"]), len(self.classes)
        certain = np.eye(classes)[np.argsort(-rates, kind="stable")[:_FAVOURED_CLASSES]]
        leaning = [lean * certain + (1 - lean) * rates for lean in (0.25, 0.5, 0.75, 1 - 1e-7)]
        candidates = np.vstack([rates, np.full(classes, 1 / classes), *leaning])
        return least_losses(self.row_losses, np.arange(classes), candidates, inputs)

    def class_rows(self, sums: Sums) -> Array:
        return sums["rows"][..., 0, :]

    def why_undefined(self, predictor: Predictor, metric: Metric) -> str:
        if metric.needs == "cost":
            return "no costs are declared"
        if not predictor.scored:
            return "there are only hard decisions, and no scores"
        return "the scores are not probabilities that add up to 1"


def _rates(inputs: Sums) -> Array:
    return ratio(inputs["actual"], inputs["total"][..., None])


def _without_ranking(inputs: Sums) -> Sums:
    """Compute the ranking metrics' inputs for a baseline that gives every row the same scores."""
    rates = _rates(inputs)
    return {
        "total": inputs["total"],
        "class_auc": np.where((rates > 0) & (rates < 1), 0.5, np.nan),
        "class_precision": np.where(rates > 0, rates, np.nan),
    }


def _predicting_base_rates(inputs: Sums) -> Sums | None:
    actual, rates = inputs["actual"], _rates(inputs)
    losses = {"log_loss": -total(actual * np.log(np.clip(rates, EPSILON, 1))), "brier": total(actual * (1 - rates))}
    return _without_ranking(inputs) | losses


def _compact(tally: Tally) -> Tally:
    """Pool each run of negatives. That changes neither ROC-AUC nor average precision, but it no longer adds up."""
    positive = tally["positive"] > 0
    starts = np.flatnonzero(positive | np.r_[True, positive[:-1]])
    return Tally(tally.keys[starts], {side: np.add.reduceat(tally[side], starts) for side in ("negative", "positive")})
