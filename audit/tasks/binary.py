"""Two classes. Every sum has the actual class on its last axis but one."""

from dataclasses import dataclass, replace

import numpy as np

from audit.result.performance import Threshold, ThresholdSource
from audit.spec.models import Model
from audit.stats.arrays import Array, Sums, from_top, ratio, roundest, sum_by, total
from audit.stats.calibration import EPSILON
from audit.stats.tally import Tally
from audit.tasks.base import MAIN, Groups, Predictor, Rows, Tallies, Task
from audit.tasks.classification import FINE_BINS, binned, class_edges, outcome_columns, row_ranks, weigh

AT_CAPACITY = "capacity"


def confusion_view(tp: Array, fp: Array, fn: Array, tn: Array) -> Sums:
    by_class = {"actual": [tn + fp, tp + fn], "chosen": [tn + fn, tp + fp], "hits": [tn, tp]}
    cells = {"tp": tp, "fp": fp, "fn": fn, "tn": tn, "total": tp + fp + fn + tn}
    return cells | {name: np.stack(pair, -1) for name, pair in by_class.items()}


def sweep(ranks: Array, at: Array | slice = slice(None)) -> Sums:
    """The view when everything from each position up is flagged. The last position flags nobody."""
    fp, tp = from_top(ranks)[:, at]
    tn, fn = from_top(ranks[:, ::-1])[:, ::-1][:, at]
    return confusion_view(tp, fp, fn, tn)


def cuts_at(tally: Tally, positions: Array, sign: int) -> Array:
    """In the score's own units, round thresholds that flag everything from each position up."""
    keys = tally.keys
    margin = max(float(keys[-1] - keys[0]), abs(float(keys[-1])) * 1e-6, 1e-300) / 100
    padded = np.r_[keys[0] - margin, keys, keys[-1] + margin]
    below, at = padded[positions], padded[positions + 1]
    if "moved" in tally.columns:  # a merged key stands for scores that reach up to the next one
        below = np.where(np.r_[0, tally["moved"]][positions] > 0, np.nextafter(at, -np.inf), below)
    return roundest(below, at) if sign > 0 else roundest(-at, -below)


def stored_cut(threshold: float, sign: int) -> float:
    """`score >= threshold` for a high score, and `score < threshold` for a low one."""
    return threshold if sign > 0 else float(np.nextafter(-threshold, np.inf))


def at_prevalence(sums: Sums, prevalence: float, weights: Array) -> Sums:
    """As if the classes, whose `weights` are given, occurred at this prevalence."""
    factor = np.nan_to_num(ratio(np.array([1 - prevalence, prevalence]) * total(weights)[..., None], weights))
    return {name: values if name == "rows" else values * factor[..., None] for name, values in sums.items()}


@dataclass(frozen=True)
class Binary(Task):
    capacity: float | None = None  # as a share of the evaluated rows
    odds: float | None = None  # the harm of a false positive against the gain of a true one, for net benefit

    kind = "binary"
    slice_metrics = (
        "accuracy",
        "balanced_accuracy",
        "precision",
        "recall",
        "false_positive_rate",
        "flagged",
        "roc_auc",
        "cost",
    )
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
        return (
            score >= predictor.cut if tie_share == 1 else (score > predictor.cut) + tie_share * (score == predictor.cut)
        )

    def score(self, rows: Rows, predictor: Predictor) -> Array:
        return rows[f"output:{MAIN if predictor.key == AT_CAPACITY else predictor.key}:0"]

    def tallies(self, rows: Rows, predictor: Predictor, *, brief: bool = False) -> Tallies:
        if not predictor.scored:
            return {}
        columns = outcome_columns(rows["y"] == 1, rows.get("weight"))
        if self.decision.costs and predictor.key.isdigit():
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
            predictor = self._with_threshold(predictor, model.threshold, "declared")
        elif model and not predictor.decided:
            predictor = self._implied(predictor, tally, validation.get("score"))
        cuts = [predictor.cut] if predictor.cut is not None else []
        if self.decision.costs and "score" in validation:
            cuts.append(stored_cut(self.cheapest(validation["score"], predictor.sign), predictor.sign))
        # With the lowest score as an edge, flagging everyone is a threshold like any other.
        edges = np.unique(np.r_[tally.keys[0], class_edges(tally, FINE_BINS), cuts])
        return replace(predictor, edges={"score": edges})

    def _with_threshold(
        self, predictor: Predictor, value: float, source: ThresholdSource, fitted: bool = False
    ) -> Predictor:
        threshold = Threshold(
            value=value, source=source, direction="higher" if predictor.sign > 0 else "lower", fitted=fitted
        )
        return replace(predictor, threshold=threshold, cut=stored_cut(value, predictor.sign))

    def _implied(self, predictor: Predictor, tally: Tally, validation: Tally | None) -> Predictor:
        if self.capacity is not None:
            return self.flagging(predictor, tally, self.capacity)
        if self.decision.costs and predictor.probability and (odds := self.cost_odds):
            return self._with_threshold(predictor, odds / (1 + odds), "costs")
        if self.decision.costs:
            return self._with_threshold(
                predictor, self.cheapest(validation or tally, predictor.sign), "costs", not validation
            )
        return self._with_threshold(predictor, 0.5, "default") if predictor.probability else predictor

    @property
    def cost_odds(self) -> float | None:
        """The harm of flagging a negative over the gain of flagging a positive, where costs are fixed."""
        costs = {key: cost for key, cost in self.decision.costs.items() if isinstance(cost, float)}
        if not costs or len(costs) < len(self.decision.costs):
            return None
        harm = costs.get("false_positive", 0) - costs.get("true_negative", 0)
        return harm / (costs.get("false_negative", 0) - costs.get("true_positive", 0))

    def flagging(self, predictor: Predictor, tally: Tally, share: float) -> Predictor:
        """Flags the top share exactly. Where that cuts through tied scores, each of them counts in part."""
        flagged = from_top(tally.weight)
        room = share * flagged[0]
        position = int(np.argmax(flagged <= room * (1 + 1e-12)))
        spare = room - flagged[position]
        merged = "moved" in tally.columns and tally["moved"][position - 1] > 0
        tied = position > 0 and row_ranks(tally)[:, position - 1].sum() > 1 and not merged
        if not tied or spare <= room * 1e-12:
            return self._with_threshold(
                predictor, float(cuts_at(tally, np.array([position]), predictor.sign)[0]), "capacity"
            )
        key = float(tally.keys[position - 1])
        partly = self._with_threshold(predictor, key * predictor.sign, "capacity").threshold
        assert partly
        return replace(
            predictor, cut=key, threshold=partly.model_copy(update={"tie_share": spare / tally.weight[position - 1]})
        )

    def cost_by_position(self, extra: Array, weight: Array) -> Array:
        """What flagging from each position up adds to the cost; infinite where that is beyond the capacity."""
        flagged = from_top(weight)
        return np.where(flagged <= (self.capacity or 1) * flagged[0] * (1 + 1e-12), from_top(extra), np.inf)

    def cheapest(self, tally: Tally, sign: int) -> float:
        cost = self.cost_by_position(tally["extra_cost"], tally.weight)
        return float(cuts_at(tally, np.array([np.argmin(cost)]), sign)[0])

    def extra_predictors(self, tallies: Tallies, model: Predictor) -> list[tuple[Predictor, Tallies]]:
        if self.capacity is None or not model.scored:
            return []
        ranked = replace(model, key=AT_CAPACITY, decided=False)
        return [(self.flagging(ranked, tallies["score"], self.capacity), tallies)]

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
        rate, most = ratio(positives, view["total"]), self.capacity or 1.0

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
        overruns = self.capacity is not None and (flagged.ndim > 0 or flagged > most + 1e-9)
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
