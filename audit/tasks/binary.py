"""Two classes. Every sum has the actual class on its last axis but one, so that the classes can be reweighted."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self, get_args

import numpy as np
from scipy import special

from audit.core.baseline import Baseline
from audit.core.metric import Metric
from audit.core.metrics import RATIO
from audit.core.predictor import AT_CAPACITY, Prediction, Predictor, ScoredRows
from audit.core.task import Groups, PairedSums, Tallies, Task, TaskSetup
from audit.errors import InputError
from audit.spec.decision import Capacity, Decision, Outcome
from audit.spec.models import Model, Spec
from audit.stats import ranking
from audit.stats.arrays import Array, Sums, bin_of, from_top, ratio, sum_by, total, weigh
from audit.stats.calibration import EPSILON
from audit.stats.confusion import confusion_sums, cut_at, stored_cut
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
from audit.tasks.policy import Policy, with_threshold

_CANDIDATE_PROBABILITIES = special.expit(np.linspace(-16, 16, 641))


@dataclass(frozen=True)
class Binary(Task):
    policy: Policy
    odds: float | None = None  # the harm of a false positive against the gain of a true one, for net benefit

    name = "binary"
    has_classes = has_positive_class = True
    default_metrics = skill_metrics = ("roc_auc", "balanced_accuracy")
    worth_metric = "roc_auc"
    slice_metrics = ("accuracy", "balanced_accuracy", "precision", "recall", "false_positive_rate", "flagged",
                     "roc_auc", "cost")  # fmt: skip
    gap_metrics = ("recall", "false_positive_rate", "flagged")
    trend_metrics = ("roc_auc", "precision", "recall", "balanced_accuracy")
    headline_metrics = ("accuracy", "recall", "precision", "roc_auc")
    scoreboard_metrics = ("accuracy", "recall", "f1", "balanced_accuracy", "average_precision", "roc_auc")
    segment_columns = ("recall", "false_positive_rate", "precision", "flagged", "roc_auc", RATIO)
    period_columns = ("roc_auc", "recall", "precision", "flagged", RATIO)

    @classmethod
    def build(cls, setup: TaskSetup) -> Self:
        capacity = _capacity_share(setup.decision.capacity, setup.evaluated_rows, setup.days)
        return cls(setup.classes, setup.decision, setup.extra_metrics, Policy(setup.decision, capacity))

    @classmethod
    def unsupported_keys(cls, spec: Spec) -> list[str]:
        return spec_keys.regression_keys(spec)

    @classmethod
    def check_costs(cls, decision: Decision) -> None:
        spec_keys.check_flat_costs(decision, cls.name, get_args(Outcome))
        for wrong, right in (("false_positive", "true_negative"), ("false_negative", "true_positive")):
            if_wrong, if_right = decision.costs.get(wrong, 0.0), decision.costs.get(right, 0.0)
            if isinstance(if_wrong, float) and isinstance(if_right, float) and if_wrong <= if_right:
                raise InputError(
                    f"decision.costs: {wrong} must cost more than {right}, which is 0 unless given. "
                    "Costs are positive and benefits negative."
                )

    @classmethod
    def usual_outcome(cls, class_rows: Array) -> float:
        return 0.5  # it is used as a score, and so ranks between the two known outcomes

    @property
    def capacity(self) -> float | None:
        return self.policy.capacity

    def flags(self, rows: ScoredRows, predictor: Predictor) -> Array:
        """Return a mask or, where a capacity cuts through tied scores, each row's share."""
        if predictor.decided:
            return np.asarray(rows.prediction.decision == 1)
        if predictor.cut is None or predictor.threshold is None:
            return np.zeros(len(rows), bool)
        score, tie_share = rows.prediction.score, predictor.threshold.tie_share
        if tie_share == 1:
            return score >= predictor.cut
        return np.asarray((score > predictor.cut) + tie_share * (score == predictor.cut))

    def _costs(self, rows: ScoredRows) -> tuple[Array, Array]:
        """Compute each row's weighted cost if it is not flagged, and if it is."""
        cost, positive = partial(self.row_cost, rows), rows.y == 1
        passed = np.where(positive, cost("false_negative"), cost("true_negative"))
        flagged = np.where(positive, cost("true_positive"), cost("false_positive"))
        return weigh(passed, rows.weight), weigh(flagged, rows.weight)

    def sort_key(self, prediction: Prediction) -> Array | None:
        return prediction.score if prediction.outputs else None

    def tallies(self, rows: ScoredRows, predictor: Predictor, *, coarse: bool = False) -> Tallies:
        if not predictor.scored:
            return Tallies()
        columns = outcome_columns(rows.y == 1, rows.weight)
        if self.decision.costs and predictor.is_declared:
            passed, flagged = self._costs(rows)
            columns["extra_cost"] = flagged - passed
        if predictor.decided:
            columns["decided"] = self.flags(rows, predictor)
        return Tallies(score=Tally.of(rows.prediction.score, columns, predictor.grid))

    def settle(self, predictor: Predictor, model: Model | None, tallies: Tallies, validation: Tallies) -> Predictor:
        if not tallies.score:
            return predictor
        if model and model.threshold is not None:
            predictor = with_threshold(predictor, model.threshold, "declared")
        elif model and not predictor.decided:
            predictor = self.policy.implied(predictor, tallies.score, validation.score)
        cuts = [predictor.cut] if predictor.cut is not None else []
        if self.decision.costs and validation.score:
            cuts.append(stored_cut(self.policy.cheapest(validation.score, predictor.sign), predictor.sign))
        # With the lowest score as an edge, flagging everyone is a threshold like any other.
        edges = np.unique(np.r_[tallies.score.keys[0], class_edges(tallies.score, FINE_BINS), cuts])
        return replace(predictor, edges={"score": edges})

    def operated_as(self, model: Predictor) -> Self:
        if model.threshold and model.probability and 0 < model.threshold.value < 1:
            return replace(self, odds=model.threshold.value / (1 - model.threshold.value))
        return replace(self, odds=self.decision.cost_odds)

    def at_capacity(self, model: Predictor, tallies: Tallies) -> Predictor | None:
        if self.policy.capacity is None or not tallies.score:
            return None
        return self.policy.at_capacity(replace(model, key=AT_CAPACITY, decided=False, coarse=True), tallies.score)

    def sums(self, rows: ScoredRows, predictor: Predictor, groups: Groups) -> Sums:
        y, weight, flags = rows.y, rows.weight, self.flags(rows, predictor)
        codes = groups.codes * 2 + y

        def by_class(*columns: Array) -> Array:
            return np.stack([sum_by(codes, (groups.count, 2), column) for column in columns], -1)

        def by_cell(values: Array | None) -> Array:
            if flags.dtype == bool:
                return sum_by(codes * 2 + flags, (groups.count, 2, 2), values)
            return by_class(weigh(1 - flags, values), weigh(flags, values))

        sums = {"rows": by_cell(None)}
        sums["confusion"] = sums["rows"] if weight is None else by_cell(weight)
        by_bin = {"ranks": weight}
        if self.decision.costs:
            passed, flagged = self._costs(rows)
            sums |= {"passed": by_cell(passed), "flagged": by_cell(flagged)}
            if not groups.coarse:
                by_bin["extra_cost"] = flagged - passed
        if not predictor.scored:
            return sums
        score = rows.prediction.score
        if predictor.probability:
            sums["predicted"] = by_class(weigh(score, weight))
            sums |= {
                name: by_class(weigh(loss(y.astype(np.intp), score), weight)) for name, loss in self.row_losses.items()
            }
        if predictor.probability and not groups.coarse:
            of_actual = np.clip(np.where(y == 1, score, 1 - score), EPSILON, 1 - EPSILON)
            sums["losses"] = by_class(weigh(-np.log(of_actual), weight), weigh((score - y) ** 2, weight))
            by_bin["expected"] = weigh(score, weight)
        return sums | binned(score, y, predictor.edges["score"], groups, by_bin)

    def disagreements(self, predictor: Predictor, scores: Tally) -> int:
        """With no declared threshold, take the one that fits the decisions best."""
        decided = scores["decided"]
        by_position = decided.sum() + from_top(scores.row_ranks.sum(0) - 2 * decided)
        return int(
            by_position.min() if predictor.cut is None else by_position[np.searchsorted(scores.keys, predictor.cut)]
        )

    def best_threshold(self, predictor: Predictor, tallies: Tallies) -> float | None:
        """Go by cost, whatever the capacity, or else by balanced accuracy."""
        scores = tallies.score
        if scores is None:
            return None
        if self.decision.costs:
            return Policy(self.decision).cheapest(scores, predictor.sign)
        false_positive_rate, recall = ratio(from_top(scores.ranks), scores.ranks.sum(1, keepdims=True))
        return cut_at(scores, int(np.argmax(recall - false_positive_rate)), predictor.sign)

    def paired(
        self, rows: tuple[ScoredRows, ScoredRows], pair: tuple[Predictor, Predictor], tallies: tuple[Tallies, Tallies]
    ) -> PairedSums:
        y = rows[0].y
        counts = discordant(y, *map(self.flags, rows, pair))
        if not (tallies[0].score and tallies[1].score):
            return PairedSums(counts)
        gaps = _placements(rows[0], tallies[0].score) - _placements(rows[1], tallies[1].score)
        return PairedSums(counts, sum_by(y, (2,), gaps**2))

    def metric_inputs(self, sums: Sums, predictor: Predictor, tallies: Tallies | None = None) -> Sums:
        (tn, fp), (fn, tp) = np.moveaxis(sums["confusion"], (-2, -1), (0, 1))
        inputs = confusion_sums(tp, fp, fn, tn)
        if not predictor.decides:
            inputs = {name: inputs[name] for name in ("actual", "total")}
        elif self.odds is not None:
            inputs["odds"] = np.asarray(self.odds)
        if "passed" in sums:
            inputs |= {"all_passed": sums["passed"].sum((-2, -1)), "all_flagged": sums["flagged"].sum((-2, -1))}
            if predictor.decides:
                inputs["cost"] = total(sums["passed"][..., 0] + sums["flagged"][..., 1])
        if "predicted" in sums:
            inputs |= {"predicted": sums["predicted"].sum((-2, -1)), "observed": inputs["actual"][..., 1]}
        if "losses" in sums:
            inputs["log_loss"], inputs["brier"] = np.moveaxis(sums["losses"].sum(-2), -1, 0)
        if "ranks" in sums:
            inputs["ranks"] = tallies.score.ranks if tallies and tallies.score else sums["ranks"]
        return inputs | {name: sums[name].sum((-2, -1)) for name in self.row_losses if name in sums}

    def baselines(self, tallies: Tallies) -> list[Baseline]:
        no, yes = self.classes
        most = self.policy.most_flagged
        rules: dict[str, Callable[[Sums], Sums | None]] = {
            f"always “{no}”": partial(self._flagging, 0.0),
            f"always “{yes}”" if most >= 1 else "random, up to the capacity": partial(self._flagging, most),
            "random at the base rate": self._flagging_at_base_rate,
            "random, as many as the model": self._flagging_as_many,
            "the base rate as a probability": _predicting_base_rate,
            BEST_CONSTANT: self._predicting_best_constant,
        }
        return [Baseline(name, "trivial", expected=expected) for name, expected in rules.items()]

    def _flagging(self, share: Array | float, inputs: Sums) -> Sums:
        """Compute the expected sums of flagging a share of the rows at random."""
        negatives, positives = np.moveaxis(inputs["actual"], -1, 0)
        sums = confusion_sums(positives * share, negatives * share, positives * (1 - share), negatives * (1 - share))
        sums |= {"ranks": inputs["actual"][..., None], "brier": sums["fp"] + sums["fn"]}
        if "all_passed" in inputs:
            sums["cost"] = inputs["all_passed"] * (1 - share) + inputs["all_flagged"] * share
        return sums if self.odds is None else sums | {"odds": np.asarray(self.odds)}

    def _flagging_at_base_rate(self, inputs: Sums) -> Sums:
        rate = ratio(inputs["actual"][..., 1], inputs["total"])
        return self._flagging(np.minimum(rate, self.policy.most_flagged), inputs)

    def _flagging_as_many(self, inputs: Sums) -> Sums | None:
        """A model that overruns the capacity must beat a baseline that does too."""
        if self.policy.capacity is None or "chosen" not in inputs:
            return None
        flagged = ratio(inputs["chosen"][..., 1], inputs["total"])
        is_resampled = flagged.ndim > 0  # resamples are asked for only if the rows themselves overran
        return self._flagging(flagged, inputs) if is_resampled or flagged > self.policy.capacity + 1e-9 else None

    def _predicting_best_constant(self, inputs: Sums) -> Sums | None:
        """The base rate is the best constant only for a proper loss, so for a user's own it is searched for."""
        if not self.row_losses:
            return None
        candidates = np.r_[base_rates(inputs["actual"])[1], _CANDIDATE_PROBABILITIES]
        return least_losses(self.row_losses, np.arange(2), candidates, inputs)

    def class_rows(self, sums: Sums) -> Array:
        return total(sums["rows"])

    def why_undefined(self, predictor: Predictor, metric: Metric) -> str:
        needs_probability = metric.needs in ("log_loss", "brier", "predicted", *self.row_losses)
        if metric.needs == "cost" and not self.decision.costs:
            return "no costs are declared"
        if metric.needs == "ranks" or (needs_probability and not predictor.scored):
            return "there are only hard decisions, and no scores"
        if needs_probability:
            return "the scores are not probabilities"
        if metric.needs == "odds" and predictor.decides:
            return "it needs a threshold on probabilities, or fixed costs"
        return "there is no threshold: the scores are not probabilities, and model.threshold is not set"


def _capacity_share(capacity: Capacity | None, rows: int, days: int) -> float | None:
    if capacity is None or capacity.count is None:
        return capacity.share if capacity else None
    return min(capacity.count * max(days, 1) / rows, 1.0)


def _placements(rows: ScoredRows, tally: Tally) -> Array:
    """Compute DeLong's placements: for each row, the share of the other class that it is rightly ranked against."""
    position = bin_of(tally.keys, rows.prediction.score) - 1
    negatives_below, positives_below = ranking.placements(tally.ranks)
    return np.asarray(np.where(rows.y == 1, negatives_below[position], 1 - positives_below[position]))


def _predicting_base_rate(inputs: Sums) -> Sums:
    actual, weight = inputs["actual"], inputs["total"]
    rates = ratio(actual, weight[..., None])
    return {
        "total": weight,
        "ranks": actual[..., None],
        "log_loss": -total(actual * np.log(np.clip(rates, EPSILON, 1))),
        "brier": actual[..., 1] * (1 - rates[..., 1]),
    }
