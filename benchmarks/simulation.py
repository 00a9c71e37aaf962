"""The audit's own error rates, on seeded data whose truth is known: python -m benchmarks.simulation [TRIALS]"""

import sys
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit, softmax
from sklearn import metrics as sk

import audit

THRESHOLD = 0.2
DECISION = {"costs": {"false_positive": 1, "false_negative": 4}}
DESIGNS = {
    "plain": {},
    "weights": {"weight": "w"},
    "entities": {"entity": "who"},
    "both": {"weight": "w", "entity": "who"},
}


def calibrated(seed: int, rows: int, entities: int = 0) -> pd.DataFrame:
    """About one row in ten is positive. Rows of one entity share a part of their score, and an effect that it
    misses."""
    random = np.random.default_rng(seed)
    who = np.arange(rows) % (entities or rows)
    a, b = random.normal(size=(2, rows))
    shared, hidden = random.normal(size=(2, entities or rows))[:, who] * (0.5 if entities else 0)
    log_odds = -2.85 + a + b + shared
    y = random.random(rows) < expit(log_odds + hidden)
    return pd.DataFrame(
        {"a": a, "b": b, "y": y.astype(int), "p": expit(log_odds), "who": who, "w": random.lognormal(0, 0.5, rows)}
    )


def truth(clustered: bool) -> dict[str, float]:
    table = calibrated(10**6, 4_000_000, 4_000_000 if clustered else 0)
    y, p, flagged = table.y, table.p, table.p >= THRESHOLD
    by_decision = {
        "accuracy": sk.accuracy_score,
        "balanced_accuracy": sk.balanced_accuracy_score,
        "precision": sk.precision_score,
    }
    by_decision |= {"recall": sk.recall_score, "f1": sk.f1_score, "mcc": sk.matthews_corrcoef}
    by_score = {
        "roc_auc": sk.roc_auc_score,
        "average_precision": sk.average_precision_score,
        "log_loss": sk.log_loss,
        "brier": sk.brier_score_loss,
    }
    cost = np.where(flagged, 1 - y, 4 * y).mean()
    return (
        {name: f(y, flagged) for name, f in by_decision.items()}
        | {name: f(y, p) for name, f in by_score.items()}
        | {"cost": cost}
    )


def audited(table: pd.DataFrame, dataset: dict, **model: object) -> audit.AuditResult:
    spec = {"dataset": {"source": table, "target": "y", "held_out": True, **dataset}, "timing": {"known_before": ["*"]}}
    return audit.run(spec | {"model": {"score": "p", **model}, "decision": DECISION if model else {}})


def covered(design: dict, true: dict[str, float], seed: int) -> list[bool]:
    """At 1,000 rows: about 100 events, and 50 entities where there are any."""
    table = calibrated(seed, 1_000, 50 * ("entity" in design))[["y", "p", *design.values()]]
    metrics = audited(table, design, threshold=THRESHOLD).metrics
    return [metrics[name].low <= value <= metrics[name].high for name, value in true.items()]


def three_classes(seed: int, rows: int) -> pd.DataFrame:
    """The rarest holds about one row in ten."""
    random = np.random.default_rng(seed)
    chances = softmax(1.5 * random.normal(size=(rows, 3)) + [1.5, 0.5, -1], axis=1)
    y = (random.random((rows, 1)) > chances.cumsum(1)[:, :-1]).sum(1)
    return pd.DataFrame(chances, columns=["p0", "p1", "p2"]).assign(y=y)


def amounts(seed: int, rows: int) -> pd.DataFrame:
    """Skewed, with errors that grow with the value."""
    level, error = np.random.default_rng(seed).lognormal(0, [[0.5], [0.3]], (2, rows))
    return pd.DataFrame({"y": level * error, "p": level})


OTHER_TASKS = {
    three_classes: {"class_scores": {0: "p0", 1: "p1", 2: "p2"}},
    amounts: {"value": "p"},
}


def other_truths() -> dict[Callable, dict[str, float]]:
    classes, values = three_classes(10**6, 4_000_000), amounts(10**6, 4_000_000)
    chances = classes[["p0", "p1", "p2"]].to_numpy()
    errors = {"mae": sk.mean_absolute_error, "rmse": sk.root_mean_squared_error, "r2": sk.r2_score}
    errors |= {"median_absolute_error": sk.median_absolute_error, "mape": sk.mean_absolute_percentage_error}
    return {
        three_classes: {
            "accuracy": sk.accuracy_score(classes.y, chances.argmax(1)),
            "balanced_accuracy": sk.balanced_accuracy_score(classes.y, chances.argmax(1)),
            "f1_macro": sk.f1_score(classes.y, chances.argmax(1), average="macro"),
            "roc_auc_macro": sk.roc_auc_score(classes.y, chances, multi_class="ovr"),
            "log_loss": sk.log_loss(classes.y, chances),
        },
        amounts: {name: f(values.y, values.p) for name, f in errors.items()} | {"bias": (values.p - values.y).mean()},
    }


def covered_in(make: Callable, true: dict[str, float], seed: int) -> list[bool]:
    spec = {"dataset": {"source": make(seed, 1_000), "target": "y"}, "model": OTHER_TASKS[make]}
    metrics = audit.run(spec).metrics
    return [metrics[name].low <= value <= metrics[name].high for name, value in true.items()]


def noise_passes(model: dict, seed: int) -> bool:
    table = calibrated(seed, 1_000)[["y"]].assign(p=calibrated(seed + 10**5, 1_000).p)
    return any(
        (each.rule, each.status) == ("baseline.trivial", "pass") for each in audited(table, {}, **model).findings
    )


def false_alarms(rows: int, seed: int) -> list[str]:
    """`rows` are evaluated, in segments and periods, after as many training rows."""
    random, table = np.random.default_rng(seed + 10**5), calibrated(seed, 2 * rows)[["a", "b", "y", "p"]]
    table["t"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.sort(random.integers(6e7, size=2 * rows)), "s")
    table = table.assign(
        split=np.arange(2 * rows) // rows, g=random.integers(5, size=2 * rows), h=random.geometric(0.4, 2 * rows)
    )
    table["split"] = pd.Categorical.from_codes(table.split, ["train", "test"])
    result = audited(table, {"time": "t", "split": "split", "segments": ["g", "h"]}, threshold=THRESHOLD)
    return sorted({each.rule for each in result.findings if each.is_problem})


if __name__ == "__main__":
    trials = int(sys.argv[1]) if sys.argv[1:] else 2_000
    truths = {clustered: truth(clustered) for clustered in (False, True)}
    with ProcessPoolExecutor() as pool:
        coverage = {}
        for name, design in DESIGNS.items():
            true = truths["entity" in design]
            coverage[name] = pd.Series(
                np.mean(list(pool.map(partial(covered, design, true), range(trials))), 0), list(true)
            )
        print(f"Coverage of 95% intervals, in {trials:,} trials\n{(pd.DataFrame(coverage) * 100).round(1)}", flush=True)
        for make, true in other_truths().items():
            shares = np.mean(list(pool.map(partial(covered_in, make, true), range(trials))), 0)
            print(f"The same, for {make.__name__}\n{pd.Series(shares * 100, list(true)).round(1)}", flush=True)
        for name, model in {"ROC-AUC": {}, "cost": {"threshold": THRESHOLD}}.items():
            print(
                f"Noise passes baseline.trivial on {name}: "
                f"{np.mean(list(pool.map(partial(noise_passes, model), range(trials // 2)))):.1%}"
            )
        for rows, audits in ((2_000, trials // 4), (1_000_000, trials // 50)):
            alarms = list(pool.map(partial(false_alarms, rows), range(audits)))
            causes = dict(Counter(rule for rules in alarms for rule in rules))
            print(
                f"A sound model gets a warning at {rows:,} rows: {sum(map(bool, alarms))} of {audits} audits {causes}",
                flush=True,
            )
