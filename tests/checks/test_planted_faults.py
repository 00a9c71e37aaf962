"""Every rule catches a fault planted for it, and keeps quiet on a sound model."""

import re
from html import unescape
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit, logit

import audit
from audit.checks.catalog import BUILT_IN_RULES
from tests.checks import samples
from tests.checks.leakage import tables
from tests.helpers import CLASS_SCORES, VALUE, dated, problems, quantity, run, sound, spec_of, statuses, three_classes

ROWS = np.arange(4000)
NOISE = np.random.default_rng(9).random(4000)
TIMED = {"time": "t", "split": "split"}
COSTS = {"costs": {"false_positive": 1, "false_negative": 10}}
WAIVER = {"rule": "baseline.trivial", "reason": "Known.", "by": "Risk", "until": "2001-01-01"}


def useless_where(table, where):
    return table.assign(p=np.where(where, table.p.sample(frac=1, random_state=1), table.p))


def delivered_twice():
    for name in ("march.csv", "march (1).csv"):
        sound().to_csv(name, index=False)
    return run("*.csv")


def after(first, second, damage=False):
    audit.run(spec_of(first), history="history")
    if damage:
        next(Path("history").glob("*/*/result.json")).write_text("{")
    return audit.run(spec_of(second), history="history")


def against_reference():
    run(sound()).save("reference", "json")
    return run(useless_where(sound(seed=1), ROWS % 2), reference="reference/result.json")


def with_history():
    table = dated().assign(who=ROWS)
    records = table[["who", "a"]].assign(since=table.t + np.timedelta64(1, "h"))
    return run(
        table, {**TIMED, "entity": "who"}, timing={"history": [{"source": records, "features": ["a"], "time": "since"}]}
    )


def with_misspelled_label_ids():
    table = sound().assign(id=ROWS)
    labels = table.query("y == 1").assign(id=lambda t: t.id.astype(str).where(t.id % 2 == 0, "C-" + t.id.astype(str)))
    return run(table.drop(columns="y"), {"id": "id", "labels": {"source": labels, "absent": "negative"}})


PLANTED = {
    ("imbalance.prevalence", "note"): lambda: run(sound(level=-4)),
    ("imbalance.few-events", "warn"): lambda: run(sound(200)),
    ("imbalance.split-shift", "warn"): lambda: run(dated().query("split == 'test' or y == 1 or a > 0"), TIMED),
    ("imbalance.never-predicted", "warn"): lambda: run(three_classes().assign(pz=0.0), model=CLASS_SCORES),
    ("imbalance.skew", "note"): lambda: run(quantity().assign(y=lambda t: np.exp(t.y - 20)), model=VALUE),
    ("baseline.trivial", "fail"): lambda: run(sound().assign(p=0.1)),
    ("baseline.reversed", "warn"): lambda: run(sound().assign(p=lambda t: 1 - t.p)),
    ("baseline.simple", "warn"): lambda: run(useless_where(sound(), ROWS % 2)),
    ("baseline.challenger", "warn"): lambda: run(
        sound().assign(q=lambda t: t.p, p=lambda t: expit(t.a)), challengers=[{"score": "q"}]
    ),
    ("threshold.default", "note"): lambda: run(sound()),
    ("threshold.trivial", "fail"): lambda: run(sound(), model={"threshold": 50}),
    ("threshold.trivial", "warn"): lambda: run(sound(), decision={"capacity": 5000}),
    ("threshold.sensitivity", "warn"): lambda: run(
        sound().assign(p=lambda t: 0.45 + t.p / 10), model={"threshold": 0.48}
    ),
    ("threshold.cost", "warn"): lambda: run(sound(), model={"threshold": 0.5}, decision=COSTS),
    ("threshold.capacity", "fail"): lambda: run(sound(), model={"threshold": 0.2}, decision={"capacity": "5%"}),
    ("threshold.capacity", "warn"): lambda: run(sound(), model={"threshold": 0.2}, decision={"capacity": "31%"}),
    ("leakage.ignored", "note"): lambda: run(sound(), {"ignore": "a"}),
    ("data.empty-feature", "warn"): lambda: run(dated().assign(a=lambda t: t.a.where(t.split == "train")), TIMED),
    ("threshold.feasible", "warn"): lambda: run(
        sound(), decision={"requirements": {"recall": {"min": 0.9}, "precision": {"min": 0.9}}}
    ),
    ("threshold.coverage", "note"): lambda: run(three_classes().assign(px=0.4, py=0.3, pz=0.3), model=CLASS_SCORES),
    ("threshold.tolerance", "note"): lambda: run(quantity().assign(p=lambda t: t.p + 3), model=VALUE),
    ("metric.misleading", "warn"): lambda: run(sound(level=-3), model={"tuned_on": "val_accuracy"}),
    ("metric.choice", "note"): lambda: run(sound()),
    ("metric.claim", "fail"): lambda: run(sound(), model={"claims": {"auc": 0.95}}),
    ("metric.requirement", "fail"): lambda: run(
        sound(), model={"threshold": 0.5}, decision={"requirements": {"recall": {"min": 0.9}}}
    ),
    ("leakage.known-after", "fail"): lambda: run(sound(), timing={"known_after": ["a"]}),
    ("leakage.undeclared", "warn"): lambda: run(sound(), timing={"known_before": ["a"]}),
    ("leakage.timestamp", "fail"): lambda: run(
        dated().assign(at=lambda t: t.t + np.timedelta64(1, "s")), TIMED, timing={"known_at": {"a": "at"}}
    ),
    ("leakage.history", "fail"): with_history,
    ("leakage.look-ahead", "fail"): lambda: audit.run(tables.panel_spec(tables.leading(tables.panel()))),
    ("leakage.target-encoding", "fail"): lambda: run(tables.mean_encoded(tables.towns()), {"split": "split"}),
    ("leakage.synthetic-rows", "fail"): lambda: run(tables.oversampled(tables.measured()), {"split": "split"}, False),
    ("leakage.preprocessing", "note"): lambda: run(tables.standardised(tables.measured()), {"split": "split"}, False),
    ("leakage.events", "fail"): lambda: audit.run(tables.late_events_spec()),
    ("leakage.outcome-first", "fail"): lambda: run(
        dated().assign(at=lambda t: t.t - np.timedelta64(1, "h")), TIMED, timing={"outcome_at": "at"}
    ),
    ("leakage.suspect", "warn"): lambda: run(sound().assign(refund=lambda t: t.y * (NOISE < 0.3))),
    ("leakage.perfect", "warn"): lambda: run(sound().assign(p=lambda t: 0.01 + 0.98 * t.y)),
    ("data.unmatched-labels", "warn"): with_misspelled_label_ids,
    ("leakage.row-order", "note"): lambda: run(sound().sort_values("y")),
    ("leakage.held-out", "warn"): lambda: run(sound(), {"held_out": False}),
    ("leakage.split-order", "warn"): lambda: run(dated().assign(split=np.where(NOISE < 0.5, "train", "test")), TIMED),
    ("leakage.overlap", "warn"): lambda: run(dated().assign(who=ROWS % 1000), {"split": "split", "entity": "who"}),
    ("leakage.immature-labels", "warn"): lambda: run(dated().assign(y=lambda t: t.y * (ROWS < 3700)), TIMED),
    ("leakage.beyond-horizon", "warn"): lambda: run(
        dated().assign(at=lambda t: t.t + np.timedelta64(40, "D")), TIMED, timing={"outcome_at": "at", "horizon": "30d"}
    ),
    ("baseline.horizons", "warn"): lambda: audit.run(samples.with_origins(samples.stale_forecasts())),
    ("calibration.grades", "warn"): lambda: run(samples.graded({0: 4}), model=samples.GRADED),
    ("calibration.grade-order", "warn"): lambda: run(samples.graded({1: 10}), model=samples.GRADED),
    ("calibration.concentration", "warn"): lambda: run(
        samples.graded(rows=[500, 500, 9000, 500]), model=samples.GRADED
    ),
    ("segments.calibration", "warn"): lambda: run(
        sound().assign(g=ROWS % 3, p=lambda t: t.p / (1 + (t.g == 0))), {"segments": "g"}
    ),
    ("segments.adverse-impact", "warn"): lambda: run(
        sound().assign(g=lambda t: t.a > 0.5), {"protected": {"g": {"favourable": "negative"}}}, {"threshold": 0.2}
    ),
    ("data.task", "warn"): lambda: run(quantity().assign(censored=lambda t: t.a > 1), model=VALUE),
    ("leakage.immature-labels", "note"): lambda: run(dated(), TIMED, timing={"horizon": "30d", "as_of": "2025-12-31"}),
    ("calibration.reliability", "warn"): lambda: run(sound().assign(p=lambda t: expit(2 * logit(t.p)))),
    ("calibration.shift", "note"): lambda: run(sound().assign(p=lambda t: expit(logit(t.p) + 2))),
    ("calibration.bias", "warn"): lambda: run(quantity().assign(p=lambda t: t.p + 0.5), model=VALUE),
    ("segments.gap", "warn"): lambda: run(
        sound().assign(g=ROWS % 3, p=lambda t: t.p / (1 + 3 * (t.g == 0))), {"segments": "g"}, {"threshold": 0.3}
    ),
    ("segments.trivial", "warn"): lambda: run(
        sound().assign(g=ROWS % 3, p=lambda t: t.p.where(t.g > 0, 1 - t.p)), {"segments": "g"}
    ),
    ("stability.periods", "warn"): lambda: run(useless_where(dated(), ROWS > 3400), TIMED),
    ("stability.folds", "warn"): lambda: run(useless_where(sound(), ROWS % 4 == 0).assign(f=ROWS % 4), {"fold": "f"}),
    ("stability.outcome", "note"): lambda: run(dated().query("y == 1 or index < 3000 or a > 1"), TIMED),
    ("stability.train-gap", "warn"): lambda: run(dated().assign(p=lambda t: t.p.where(t.split == "test", t.y)), TIMED),
    ("stability.drift", "warn"): lambda: run(dated().query("split == 'train' or p > 0.2"), TIMED),
    ("stability.since-last", "warn"): lambda: after(sound(), useless_where(sound(seed=1), ROWS % 2)),
    ("stability.reference", "warn"): against_reference,
    ("data.left-out", "fail"): lambda: run(sound().assign(p=lambda t: t.p.where(NOISE > 0.3))),
    ("data.one-sided-labels", "warn"): lambda: run(sound().assign(y=lambda t: t.y.where((t.p < 0.5) | (NOISE > 0.5)))),
    ("data.decisions", "warn"): lambda: run(
        sound().assign(d=lambda t: t.p > 0.3), model={"predicted": "d", "threshold": 0.5}
    ),
    ("data.stray-text", "note"): lambda: run(
        sound().assign(a=lambda t: t.a.astype(object).where(ROWS != 7, "unknown"))
    ),
    ("data.stale", "warn"): lambda: run(dated(), {**TIMED, "window": "last 90d"}, timing={"as_of": "2026-02-15"}),
    ("data.repeated-file", "warn"): delivered_twice,
    ("data.history", "note"): lambda: after(sound(), sound(seed=1), damage=True),
    ("data.waivers", "note"): lambda: run(sound(), waivers=[WAIVER]),
}


def visible_text(html):
    """Without the styles and scripts, which could hold a message that no reader sees."""
    body = re.sub(r"<(style|script)\b.*?</\1>", "", html, flags=re.DOTALL)
    return " ".join(unescape(re.sub(r"<[^>]*>", "", body)).split())


def test_every_rule_has_a_planted_fault():
    assert {rule for rule, _ in PLANTED} == {rule.id for rule in BUILT_IN_RULES}


@pytest.mark.parametrize(("rule", "expected"), PLANTED)
def test_the_rule_catches_its_fault_and_the_report_tells_it(rule, expected):
    result = PLANTED[rule, expected]()
    (found, *_) = [finding for finding in result.findings if (finding.rule, finding.status) == (rule, expected)]
    (page,) = result.save("out", "html")
    text = visible_text(page.read_text())
    assert len(found.message) > 20 and found.message in text
    assert len(found.remedy) > 20 and found.remedy in text


@pytest.mark.parametrize(
    ("table", "model"), [(sound(), {}), (three_classes(4000), CLASS_SCORES), (quantity(4000), VALUE)]
)
def test_a_sound_model_passes_and_every_rule_of_its_task_appears(table, model):
    table = table.assign(t=dated().t, split=dated().split, g=ROWS % 3, who=ROWS // 2, w=1 + NOISE, id=ROWS)
    result = run(table, {**TIMED, "segments": "g", "entity": "who", "weight": "w", "id": "id"}, model)
    assert (result.verdict, problems(result)) == ("pass", {})
    assert {rule for rule, _ in statuses(result)} == {rule.id for rule in BUILT_IN_RULES if result.task in rule.tasks}
    assert len(statuses(result)) == len(result.findings)
