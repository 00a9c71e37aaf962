"""Refusals of the spec loader, the stated limits, and fuzzing: any input ends in a result or a clear refusal."""

import gzip
import resource
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook
from sklearn.metrics import log_loss

import audit
from audit.spec.dataset import Dataset, Read, Timing
from audit.spec.decision import Decision
from audit.spec.loading import load_spec
from audit.spec.models import Model, Report
from audit.spec.overrides import parse_overrides
from tests.helpers import (
    CLASS_SCORES,
    VALUE,
    command,
    dated,
    quantity,
    refusal,
    run,
    sound,
    spec_of,
    status,
    three_classes,
    write_spec,
)


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ("decision:\n  metrik: accuracy", "line 5: decision.metrik: unknown key. Did you mean 'metric'?"),
        ("decision: {metric: acuracy}", "Did you mean 'accuracy'?"),
        ("decision: {capacity: 0.1}", "Write a share as 10%"),
        ("decision: {requirements: {recall: {min: 90}}}", "Write 0.91 or 91%"),
        ("decision: {costs: {false_postive: 1}}", "Did you mean 'false_positive'?"),
        ("decision: {costs: {false_positive: 1}}", "false_negative must cost more"),
        ("decision: {metric: rmse}", "not a metric of a binary audit"),
        ("rules: {baseline.trival: {}}", "Did you mean 'baseline.trivial'?"),
        ("rules: {baseline.trivial: {auc: 0.6}}", "no limit 'auc'"),
        ("waivers: [{rule: baseline.trivial, reason: x, by: y}]", "waivers.0.until: this key is required"),
        ("challengers: [{value: p}]", "mixes tasks"),
        ("model: {score: q}", "line 4: not valid YAML"),
        ("about:\n\towner: x", "not tabs"),
        ("title: !!python/object/apply:os.mkdir [ran]", "not valid YAML"),
        ("report: {logo: absent.png}", "report.logo"),
        ("decision: {requirements: {test_auc: {min: 0.99}, roc_auc: {min: 0.6}}}", "are both roc_auc"),
        ("challengers: [{score: p, claims: {sensitivity: 0.9, Recall: 0.2}}]", "are both recall"),
        ("decision: {requirements: {neg_log_loss: {min: 0.35}}}", "with its minus sign"),
    ],
)
def test_a_spec_error_names_its_cause(extra, message):
    with pytest.raises(audit.InputError) as caught:
        audit.run(write_spec(extra=extra))
    assert message in str(caught.value)
    assert not Path("ran").exists()


def test_a_negated_score_keeps_its_meaning():
    table = sound()
    score = -log_loss(table.y, table.p)
    for least, expected in ((score - 0.1, "pass"), (score + 0.1, "fail")):
        required = {"requirements": {"neg_log_loss": {"min": least}}}
        result = run(table, model={"claims": {"test_neg_log_loss": round(score, 3)}}, decision=required)
        assert status(result, "metric.claim", "log_loss") == "pass"
        assert status(result, "metric.requirement", "log_loss") == expected


def test_a_key_that_the_task_would_ignore_is_refused():
    assert "does not apply" in refusal(quantity(), model=VALUE, decision={"capacity": "10%"})
    assert "need a 'score'" in refusal(three_classes(), model={**CLASS_SCORES, "threshold": 0.5})
    assert "needs dataset.time" in refusal(sound(), timing={"horizon": "30d"})


def test_any_key_can_be_overridden():
    settings = [
        "model.threshold=0.3",
        "rules.imbalance.few-events.min_events=5",
        "challengers.0.name=old",
        "dataset.segments=[a, b]",
    ]
    spec = load_spec(write_spec(extra="challengers: [{score: p}]"), parse_overrides(settings)).spec
    assert (spec.model.threshold, spec.rules, spec.challengers[0].name) == (
        0.3,
        {"imbalance.few-events": {"min_events": 5}},
        "old",
    )
    assert spec.dataset.segments == ["a", "b"]


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def in_place_of_the_csv(name, write, content):
    write(Path(name), content)
    spec = write_spec()
    spec.write_text(spec.read_text().replace("model.csv", name))
    return spec


def save_with_a_cell_at(path, cell):
    book = Workbook()
    for row in (["y", "p"], [1, 0.5]):
        book.active.append(row)
    book.active[cell] = "x"
    book.save(path)


PAST_LIMITS = {
    "a long spec": lambda: write_spec(extra="#" * 600_000),
    "a deep spec": lambda: write_spec(extra="title: " + "[" * 3000),
    "aliases": lambda: write_spec(
        extra="x0: &x0 [1, 1]\n" + "".join(f"x{n + 1}: &x{n + 1} [{f'*x{n}, ' * 9}]\n" for n in range(12))
    ),
    "columns": lambda: write_spec(table=pd.DataFrame(0, [0], ["y", "p", *range(26_000)])),
    "JSON keys": lambda: in_place_of_the_csv(
        "data.jsonl", Path.write_text, "".join(map('{{"k{}":1}}\n'.format, range(26_000)))
    ),
    "sparse JSON": lambda: in_place_of_the_csv(
        "data.jsonl", Path.write_text, "".join(map('{{"k{}":1}}\n'.format, range(20_000)))
    ),
    "a far cell": lambda: in_place_of_the_csv("data.xlsx", save_with_a_cell_at, "Z1048576"),
    "a far column": lambda: in_place_of_the_csv("data.xlsx", save_with_a_cell_at, "XFD5000"),
    "classes": lambda: write_spec(table=sound().assign(y=range(4000))),
}


@pytest.mark.parametrize("what", [*PAST_LIMITS, "unpacked size", "segment values"])
def test_past_a_limit_the_refusal_is_quick_and_small(what):
    settings = []
    if what == "unpacked size":
        Path("bomb.csv.gz").write_bytes(gzip.compress(b"0" * 2**24) * 400)
        settings = ["--set", "dataset.source=bomb.csv.gz"]
    elif what == "segment values":
        settings = ["--set", "dataset.segments=a"]
    spec = PAST_LIMITS.get(what, lambda: write_spec(table=sound(6000)))()
    done = command("run", spec, "--format", "json", *settings, preexec_fn=capped)
    assert (done.returncode, "limit" in done.stderr) == (2, True), done.stderr


def test_data_too_large_for_memory_is_refused_with_the_flag(monkeypatch):
    sound().to_parquet("data.parquet")
    monkeypatch.setattr("audit.limits.memory", lambda: 100_000)
    assert "--cluster local" in refusal("data.parquet")


def result_or_refusal(spec):
    with suppress(audit.InputError):
        result = audit.run(spec)
        assert result.rows.read == result.rows.evaluated + sum(result.rows.left_out.values())
        assert audit.AuditResult.from_json(result.to_json().encode(), "") == result
        result.save("out", "html,md,junit,rows")


SMALL = dated(60).assign(who=list("abc") * 20, d=lambda rows: rows.p > 0.2, id=range(60))
WORDS = st.sampled_from(
    [
        *SMALL.columns,
        "*",
        "10%",
        "30d",
        "last month",
        "2025-06-01",
        "recall",
        "cost",
        "lower",
        "yes",
        "",
        "UTC",
        "%",
        "multiclass",
        "regression",
    ]
)
KEYS = st.sampled_from(
    [
        "column",
        "false_positive",
        "false_negative",
        "recall",
        "min",
        "count",
        "per",
        "test_from",
        "a",
        "1",
        "over",
        "under",
    ]
)
VALUES = st.recursive(
    WORDS | st.sampled_from([0, 1, -1, 0.3, 1e300, True]) | st.floats(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=3,
)
SECTIONS = {
    "dataset": Dataset,
    "dataset.read": Read,
    "model": Model,
    "timing": Timing,
    "decision": Decision,
    "report": Report,
}
PLACES = st.sampled_from(
    [f"{name}.{key}" for name, section in SECTIONS.items() for key in section.model_fields if key != "source"]
)


@given(st.dictionaries(PLACES, VALUES, min_size=1, max_size=2))
def test_any_values_in_a_spec(overrides):
    with suppress(audit.InputError):
        result = audit.run(spec_of(SMALL, {"time": "t"}), overrides=overrides)
        assert result.rows.read == 60
        result.save("out", "html")


@given(st.binary(max_size=60) | st.text("ab:-[]{}&*!|>'\"#%,? \n\t01<", max_size=40).map(str.encode))
def test_any_bytes_as_a_spec(content):
    Path("spec.yaml").write_bytes(content)
    with pytest.raises(audit.InputError):
        audit.run("spec.yaml")


CELLS = st.sampled_from(
    [
        "0",
        "1",
        "0.5",
        "",
        " ",
        "NA",
        "x",
        '"',
        "1,5",
        "-1e308",
        "1e-320",
        "inf",
        "2025-01-31",
        "31/01/25",
        "9999-12-31",
        "Total",
        "\0",
        "é",
        "50%",
    ]
)


@given(
    st.lists(st.tuples(st.sampled_from("01"), CELLS, CELLS, CELLS), max_size=6),
    st.sampled_from(["segments", "time", "weight", "id", "entity", "fold", "ignore"]),
    st.sampled_from([{}, VALUE]),
)
def test_any_cells_in_a_table(rows, role, model):
    Path("data.csv").write_text("y;p;a;b\n1;0.5;1;1\n" + "\n".join(map(";".join, rows)))
    result_or_refusal(spec_of("data.csv", {role: "a"}, model))


@given(
    st.sampled_from(["csv", "csv.gz", "csv.zip", "parquet", "feather", "jsonl", "xlsx"]),
    st.floats(0, 1),
    st.binary(max_size=4),
)
def test_any_damage_to_a_file(kind, place, damage):
    path = Path(f"data.{kind}")
    writers = {"parquet": SMALL.to_parquet, "feather": SMALL.to_feather, "xlsx": SMALL.to_excel}
    writers["jsonl"] = lambda path: SMALL.to_json(path, orient="records", lines=True, date_format="iso")
    writers.get(kind, SMALL.to_csv)(path)
    content = path.read_bytes()
    at = int(place * len(content))
    path.write_bytes(content[:at] + (damage and damage + content[at + len(damage) :]))
    result_or_refusal(spec_of(path))


def test_set_keeps_text_as_typed_and_is_named_in_its_errors():
    spec = write_spec(extra="decision: {metric: f1}")
    loaded = load_spec(
        spec, parse_overrides(["title=Q3: model #3", "model.threshold=.3", "dataset.segments=[a, b]"])
    ).spec
    assert (loaded.title, loaded.model.threshold, loaded.dataset.segments) == ("Q3: model #3", 0.3, ["a", "b"])
    with pytest.raises(audit.InputError, match=r"^--set: decision.metric"):
        load_spec(spec, {"decision.metric": "f9"})


@pytest.mark.parametrize(
    ("costs", "fixed", "columns", "matrix"),
    [
        ({}, None, {}, {}),
        ({"over": 0, "under": "50%"}, {"over": 0.0, "under": 0.5}, {}, {}),
        ({"over": 1, "under": {"column": "margin"}}, None, {"under": "margin"}, {}),
        ({"cat": {"dog": 2}, 1: {0: 3}}, None, {}, {"cat": {"dog": 2.0}, "1": {"0": 3.0}}),
    ],
)
def test_each_form_of_costs_has_its_accessor(costs, fixed, columns, matrix):
    decision = Decision(costs=costs)
    assert (decision.fixed_costs, decision.cost_columns, decision.cost_matrix) == (fixed, columns, matrix)
    assert Decision(**decision.model_dump(mode="json", exclude_unset=True, warnings="error")) == decision
