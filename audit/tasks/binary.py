"""Two classes. Every sum has the actual class on its last axis but one."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from audit.core.task import MAIN, Groups, Pairs, Predictor, Rows, Tallies, Task
from audit.spec.models import Model
from audit.stats import ranking
from audit.stats.arrays import Array, Sums, bin_of, ratio, sum_by, total, weigh
from audit.stats.calibration import EPSILON
from audit.stats.confusion import confusion_view, stored_cut
from audit.stats.tally import Tally
from audit.tasks.classification import FINE_BINS, binned, class_edges, discordant, outcome_columns
from audit.tasks.policy import Policy, with_threshold

AT_CAPACITY = "capacity"


@dataclass(frozen=True)
class Binary(Task):
    policy: Policy
    days: int = 0  # of the calendar, where the capacity is per day
    odds: float | None = None  # the harm of a false positive against the gain of a true one, for net benefit

    name = "binary"
    has_classes = has_positive_class = True
    trend_metrics = ("roc_auc", "precision", "recall", "balanced_accuracy")
    headline_metrics = ("accuracy", "recall", "precision", "roc_auc")
    scoreboard_metrics = ("accuracy", "recall", "f1", "balanced_accuracy", "average_precision", "roc_auc")
    segment_columns = ("recall", "false_positive_rate", "precision", "flagged", "roc_auc")
    period_columns = ("roc_auc", "recall", "precision", "flagged")
    slice_metrics = ("accuracy", "balanced_accuracy", "precision", "recall", "false_positive_rate", "flagged",
                     "roc_auc", "cost")  # fmt: skip
    gap_metrics = ("recall", "false_positive_rate", "flagged")
    skill_metrics = ("roc_auc", "balanced_accuracy")

    def costs(self, rows: Rows) -> tuple[Array, Array]:
        """Each row's weighted cost if it is passed over, and if it is flagged."""
        passed, flagged = (
            np.where(rows["y"] == 1, self.row_cost(rows, if_positive), self.row_cost(rows, if_negative))
            for if_positive, if_negative in (("false_negative", "true_negative"), ("true_positive", "false_positive"))
        )
        return weigh(passed, rows.get("weight")), weigh(flagged, rows.get("weight"))

    def flags(self, rows: Rows, predictor: Predictor) -> Array:
        if predictor.decided:
            return np.asarray(rows[f"decision:{predictor.key}"] == 1)
        if predictor.cut is None or predictor.threshold is None:
            return np.zeros(len(rows["y"]), bool)
        score, tie_share = self.score(rows, predictor), predictor.threshold.tie_share
        if tie_share == 1:
            return score >= predictor.cut
        return np.asarray((score > predictor.cut) + tie_share * (score == predictor.cut))

    def score(self, rows: Rows, predictor: Predictor) -> Array:
        return rows[f"output:{MAIN if predictor.key == AT_CAPACITY else predictor.key}:0"]

    def sort_key(self, rows: Rows, model: Predictor) -> Array | None:
        return self.score(rows, model) if model.scored else None

    def tallies(self, rows: Rows, predictor: Predictor, *, brief: bool = False) -> Tallies:
        if not predictor.scored:
            return {}
        columns = outcome_columns(rows["y"] == 1, rows.get("weight"))
        if self.decision.costs and predictor.is_declared:
            passed, flagged = self.costs(rows)
            columns["extra_cost"] = flagged - passed
        if predictor.decided:
            columns["decided"] = self.flags(rows, predictor)
        return {"score": Tally.of(self.score(rows, predictor), columns, predictor.grid)}

    def settle(self, predictor: Predictor, model: Model | None, tallies: Tallies, validation: Tallies) -> Predictor:
        if not predictor.scored:
            return predictor
        tally = tallies["score"]
        if model and model.threshold is not None:
            predictor = with_threshold(predictor, model.threshold, "declared")
        elif model and not predictor.decided:
            predictor = self.policy.implied(predictor, tally, validation.get("score"))
        cuts = [predictor.cut] if predictor.cut is not None else []
        if self.decision.costs and "score" in validation:
            cuts.append(stored_cut(self.policy.cheapest(validation["score"], predictor.sign), predictor.sign))
        # With the lowest score as an edge, flagging everyone is a threshold like any other.
        edges = np.unique(np.r_[tally.keys[0], class_edges(tally, FINE_BINS), cuts])
        return replace(predictor, edges={"score": edges})

    def operated_as(self, model: Predictor) -> Self:
        at = model.threshold.value if model.threshold and model.probability else 0
        return replace(self, odds=at / (1 - at) if 0 < at < 1 else self.policy.cost_odds)

    def extra_predictors(self, tallies: Tallies, model: Predictor) -> list[tuple[Predictor, Tallies]]:
        if self.policy.capacity is None or not model.scored:
            return []
        ranked = replace(model, key=AT_CAPACITY, decided=False, brief=True)
        return [(self.policy.at_capacity(ranked, tallies["score"]), tallies)]

    def sums(self, rows: Rows, predictor: Predictor, groups: Groups) -> Sums:
        y, weight, flags = rows["y"], rows.get("weight"), self.flags(rows, predictor)
        codes = groups.codes * 2 + y

        def by_class(*columns: Array) -> Array:
            return np.stack([sum_by(codes, (groups.count, 2), column) for column in columns], -1)

        def by_cell(values: Array | None) -> Array:
            if flags.dtype == bool:
                return sum_by(codes * 2 + flags, (groups.count, 2, 2), values)
            return by_class(weigh(1 - flags, values), weigh(flags, values))

        sums = {"rows": by_cell(None)}
        sums["confusion"] = sums["rows"] if weight is None else by_cell(weight)
        bins = {"ranks": weight}
        if self.decision.costs:
            passed, flagged = self.costs(rows)
            sums |= {"passed": by_cell(passed), "flagged": by_cell(flagged)}
            if not groups.brief:
                bins["extra_cost"] = flagged - passed
        if predictor.probability and not groups.brief:
            score = self.score(rows, predictor)
            given = np.clip(np.where(y == 1, score, 1 - score), EPSILON, 1 - EPSILON)
            sums["losses"] = by_class(weigh(-np.log(given), weight), weigh((score - y) ** 2, weight))
            bins["expected"] = weigh(score, weight)
        if predictor.scored:
            sums |= binned(self.score(rows, predictor), y, predictor.edges["score"], groups, bins)
        return sums

    def tables(self, rows: Rows, model: Predictor, unlabelled: Rows) -> Sums:
        flags = self.flags(rows, model)
        sides = sum_by((flags > 0) * 2 + rows.get("absent", False), (2, 2))
        sides[:, 1] += sum_by(self.flags(unlabelled, model) > 0, (2,))
        if "day" not in rows:
            return {"labels_by_side": sides}
        dated = rows["day"] >= 0
        return {"labels_by_side": sides, "flagged_by_day": sum_by(rows["day"][dated], (self.days,), flags[dated])}

    def paired(self, rows: Rows, model: Predictor, others: list[Predictor], exact: dict[str, Tallies]) -> Pairs:
        """For DeLong's test too: the squared gaps between the two models' placements of each row, by class."""

        def placements(predictor: Predictor) -> Array:
            tally = exact[predictor.key]["score"]
            at = bin_of(tally.keys, self.score(rows, predictor)) - 1
            below = ranking.placements(tally.ranks)
            return np.asarray(np.where(rows["y"] == 1, below[0, at], 1 - below[1, at]))

        if not others:
            return {}
        flags = self.flags(rows, model)
        pairs = {each.key: discordant(rows["y"], flags, self.flags(rows, each)) for each in others}
        if model.scored and (ranked := [each for each in others if each.scored]):
            own = placements(model)
            for each in ranked:
                pairs[each.key]["placement_gaps"] = sum_by(rows["y"], (2,), (own - placements(each)) ** 2)
        return pairs

    def view(self, sums: Sums, predictor: Predictor, tallies: Tallies | None = None) -> Sums:
        (tn, fp), (fn, tp) = np.moveaxis(sums["confusion"], (-2, -1), (0, 1))
        view = confusion_view(tp, fp, fn, tn)
        decides = predictor.decided or predictor.cut is not None
        if not decides:
            view = {name: view[name] for name in ("actual", "total")}
        elif self.odds is not None:
            view["odds"] = np.asarray(self.odds)
        if "passed" in sums:
            view |= {f"all_{name}": sums[name].sum((-2, -1)) for name in ("passed", "flagged")}
            if decides:
                view["cost"] = total(sums["passed"][..., 0] + sums["flagged"][..., 1])
        if "losses" in sums:
            view["log_loss"], view["brier"] = np.moveaxis(sums["losses"].sum(-2), -1, 0)
        if "ranks" in sums:
            view["ranks"] = tallies["score"].ranks if tallies else sums["ranks"]
        return view

    def trivial(self, view: Sums) -> dict[str, Sums]:
        negatives, positives = np.moveaxis(view["actual"], -1, 0)
        rate, most = ratio(positives, view["total"]), self.policy.capacity or 1.0

        def flagging(share: Array | float) -> Sums:
            rule = confusion_view(
                positives * share, negatives * share, positives * (1 - share), negatives * (1 - share)
            )
            rule |= {"ranks": view["actual"][..., None], "brier": rule["fp"] + rule["fn"]}
            if "all_passed" in view:
                rule["cost"] = view["all_passed"] * (1 - share) + view["all_flagged"] * share
            return rule if self.odds is None else rule | {"odds": np.asarray(self.odds)}

        given = np.clip(ratio(view["actual"], view["total"][..., None]), EPSILON, 1)
        losses = {"log_loss": -total(view["actual"] * np.log(given)), "brier": positives * (1 - rate)}
        no, yes = self.classes
        flagged = ratio(view["chosen"][..., 1], view["total"]) if "chosen" in view else np.zeros(())
        # A model that overruns the capacity must beat a rule that does too. Resamples follow the rows' own answer.
        overruns = self.policy.capacity is not None and (flagged.ndim > 0 or flagged > most + 1e-9)
        return {
            f"always “{no}”": flagging(0.0),
            f"always “{yes}”" if most >= 1 else "random, up to the capacity": flagging(most),
            "random at the base rate": flagging(np.minimum(rate, most)),
            **({"random, as many as the model": flagging(flagged)} if overruns else {}),
            "the base rate as a probability": {"total": view["total"], "ranks": view["actual"][..., None], **losses},
        }

    def class_rows(self, sums: Sums) -> Array:
        return total(sums["rows"])

    def lacks(self, predictor: Predictor, need: str) -> str:
        if need == "cost" and not self.decision.costs:
            return "no costs are declared"
        if need == "ranks" or (need in ("log_loss", "brier") and not predictor.scored):
            return "there are only hard decisions, and no scores"
        if need in ("log_loss", "brier"):
            return "the scores are not probabilities"
        if need == "odds" and (predictor.decided or predictor.cut is not None):
            return "it needs a threshold on probabilities, or fixed costs"
        return "there is no threshold: the scores are not probabilities, and model.threshold is not set"
