"""Three classes or more. The chief tally is of the model's confidence, by whether it was right."""

from dataclasses import dataclass, replace

import numpy as np

from audit.core.task import Groups, Pairs, Predictor, Rows, Tallies, Task, shares_of
from audit.spec.models import Model
from audit.stats import ranking
from audit.stats.arrays import Array, Sums, ratio, sum_by, total, weigh
from audit.stats.calibration import EPSILON
from audit.stats.tally import Tally
from audit.tasks.classification import FINE_BINS, binned, class_edges, discordant, outcome_columns
from audit.utils.threads import thread_map

_CLASS_BINS = 3_000  # shared among the classes


@dataclass(frozen=True)
class Multiclass(Task):
    cost_matrix: Array | None = None  # actual, then predicted

    name = "multiclass"
    has_classes = True
    trend_metrics = ("accuracy", "f1_macro")
    headline_metrics = ("accuracy", "balanced_accuracy", "f1_macro")
    scoreboard_metrics = ("accuracy", "f1_weighted", "f1_macro", "balanced_accuracy", "roc_auc_macro")
    slice_metrics = segment_columns = period_columns = ("accuracy", "balanced_accuracy", "f1_macro", "cost")
    gap_metrics = ("accuracy",)
    skill_metrics = ("accuracy",)

    def derive(self, rows: Rows, predictor: Predictor) -> Rows:
        if not predictor.scored:
            return {}
        key, y = predictor.key, rows["y"]
        top, choice = np.full(len(y), -np.inf), np.zeros(len(y), np.int16)
        given, squares, confidence = np.zeros(len(y)), np.zeros(len(y)), np.zeros(len(y))
        for code in range(len(self.classes)):
            score = rows[f"output:{key}:{code}"]
            choice[score > top] = code
            np.maximum(top, score, out=top)
            np.copyto(given, score, where=y == code)
            squares += score**2
            if predictor.decided:
                np.copyto(confidence, score, where=rows[f"decision:{key}"] == code)
        derived = {f"given:{key}": given, f"brier:{key}": squares - 2 * given + 1}
        if predictor.decided:
            return derived | {f"confidence:{key}": confidence, f"overruled:{key}": confidence < top}
        return derived | {f"confidence:{key}": top, f"decision:{key}": choice}

    def tallies(self, rows: Rows, predictor: Predictor, *, brief: bool = False) -> Tallies:
        if not predictor.scored:
            return {}
        key, y, weight = predictor.key, rows["y"], rows.get("weight")
        columns = outcome_columns(rows[f"decision:{key}"] == y, weight)
        if predictor.decided:
            columns["overruled"] = rows[f"overruled:{key}"]
        tallies = {"score": Tally.of(rows[f"confidence:{key}"], columns, predictor.grid)}

        def against_rest(code: int) -> Tally:
            tally = Tally.of(rows[f"output:{key}:{code}"], outcome_columns(y == code, weight), predictor.grid)
            return tally if predictor.grid is not None else _compact(tally)

        by_class = thread_map(against_rest, () if brief else range(len(self.classes)), len(y))
        return tallies | {f"class:{code}": tally for code, tally in enumerate(by_class)}

    def settle(self, predictor: Predictor, model: Model | None, tallies: Tallies, validation: Tallies) -> Predictor:
        bins = min(max(_CLASS_BINS // len(self.classes), 4), 80)
        edges = {"score": class_edges(tallies["score"], FINE_BINS)} if tallies else {}
        for name in tallies.keys() - {"score"}:
            own = Tally(tallies[name].keys, {"weight": tallies[name]["positive"]})
            # One length for all classes, so that their bins stack.
            edges[name] = own.quantiles(np.r_[1e-12, shares_of(bins)]) if own.weight.any() else np.zeros(bins)
        return replace(predictor, edges=edges)

    def sums(self, rows: Rows, predictor: Predictor, groups: Groups) -> Sums:
        key, y, weight, size = predictor.key, rows["y"], rows.get("weight"), len(self.classes)
        chosen = rows.get(f"decision:{key}", np.zeros_like(y))
        right = chosen == y

        def margins(weights: Array | None) -> Array:
            parts = ((y, weights), (chosen, weights), (y, weigh(right, weights)))
            return np.stack([sum_by(groups.codes * size + code, (groups.count, size), each) for code, each in parts], 1)

        def by_group(values: Array) -> Array:
            return sum_by(groups.codes, (groups.count,), weigh(values, weight))

        sums = {"rows": margins(None)}
        sums["confusion"] = sums["rows"] if weight is None else margins(weight)
        if self.cost_matrix is not None:
            sums["cost"] = by_group(self.cost_matrix[y, chosen])
        if groups.brief or not predictor.scored:
            return sums
        bins = {"ranks": weight}
        if predictor.probability:
            loss = weigh(-np.log(np.clip(rows[f"given:{key}"], EPSILON, 1 - EPSILON)), weight)
            sums["class_loss"] = sum_by(groups.codes * size + y, (groups.count, size), loss)
            sums["brier"] = by_group(rows[f"brier:{key}"])
            bins["expected"] = weigh(rows[f"confidence:{key}"], weight)

        def against_rest(code: int) -> Array:
            edges = predictor.edges[f"class:{code}"]
            return binned(rows[f"output:{key}:{code}"], y == code, edges, groups, {"ranks": weight})["ranks"]

        sums["class_ranks"] = np.stack(thread_map(against_rest, range(size), len(y)), 1)
        return sums | binned(rows[f"confidence:{key}"], right, predictor.edges["score"], groups, bins)

    def tables(self, rows: Rows, model: Predictor, unlabelled: Rows) -> Sums:
        if f"decision:{model.key}" not in rows:
            return {}
        size = len(self.classes)
        return {"matrix": sum_by(rows["y"].astype(np.intp) * size + rows[f"decision:{model.key}"], (size, size))}

    def paired(self, rows: Rows, model: Predictor, others: list[Predictor], exact: dict[str, Tallies]) -> Pairs:
        y = rows["y"]
        return {each.key: discordant(y, rows[f"decision:{model.key}"], rows[f"decision:{each.key}"]) for each in others}

    def view(self, sums: Sums, predictor: Predictor, tallies: Tallies | None = None) -> Sums:
        actual, chosen, hits = np.moveaxis(sums["confusion"], -2, 0)
        view = {"actual": actual, "total": total(actual)}
        if predictor.scored or predictor.decided:
            view |= {"chosen": chosen, "hits": hits}
            view |= {name: sums[name] for name in ("cost", "brier") if name in sums}
        if "class_loss" in sums:
            view["log_loss"] = total(sums["class_loss"])
        if "class_ranks" in sums:
            for name, metric in (("class_auc", ranking.roc_auc), ("class_precision", ranking.average_precision)):
                exact = [metric(tally.ranks) for key, tally in (tallies or {}).items() if key != "score"]
                view[name] = np.array(exact) if exact else metric(sums["class_ranks"])
        return view

    def trivial(self, view: Sums) -> dict[str, Sums]:
        actual, whole = view["actual"], view["total"]
        rates = ratio(actual, whole[..., None])
        ranks: Sums = {"total": whole, "class_auc": np.where((rates > 0) & (rates < 1), 0.5, np.nan)}
        ranks["class_precision"] = np.where(rates > 0, rates, np.nan)

        def choosing(shares: Array) -> Sums:
            rule = ranks | {"actual": actual, "chosen": shares * whole[..., None], "hits": shares * actual}
            return rule if self.cost_matrix is None else rule | {"cost": total(actual @ self.cost_matrix * shares)}

        def always(best: Array) -> Sums:
            return choosing((np.arange(len(self.classes)) == np.asarray(best)[..., None]).astype(float))

        rules = {"always the commonest class": always(actual.argmax(-1)), "random at the base rates": choosing(rates)}
        if self.cost_matrix is not None:
            rules["always the cheapest class"] = always((actual @ self.cost_matrix).argmin(-1))
        losses = {"log_loss": -total(actual * np.log(np.clip(rates, EPSILON, 1))), "brier": total(actual * (1 - rates))}
        return rules | {"the base rates as probabilities": ranks | losses}

    def class_rows(self, sums: Sums) -> Array:
        return sums["rows"][..., 0, :]

    def lacks(self, predictor: Predictor, need: str) -> str:
        if need == "cost":
            return "no costs are declared"
        if not predictor.scored:
            return "there are only hard decisions, and no scores"
        return "the scores are not probabilities that add up to 1"


def _compact(tally: Tally) -> Tally:
    """Pools each run of negatives. That changes neither ROC-AUC nor average precision, but it no longer adds up."""
    positive = tally["positive"] > 0
    starts = np.flatnonzero(positive | np.r_[True, positive[:-1]])
    return Tally(tally.keys[starts], {side: np.add.reduceat(tally[side], starts) for side in ("negative", "positive")})
