"""Values that pROC, yardstick, dcurves, ProPublica and Newcombe published, through the public API."""

import json

import pandas as pd
import pytest

import audit
from tests.helpers import values


@pytest.fixture(scope="module")
def published(public_data):
    listed = json.loads((public_data / "reference/expected.json").read_text())
    return lambda source: {each["quantity"]: each["expected"] for each in listed if source in each["data"]}


@pytest.fixture
def audited(public_data):
    def run(file, dataset, model, **sections):
        return audit.run(
            {"dataset": {"source": public_data / "reference" / file, **dataset}, "model": model, **sections}
        )

    return run


@pytest.mark.parametrize(("one", "other"), [("wfns", "s100b"), ("wfns", "ndka"), ("ndka", "s100b")])
def test_delongs_variances_and_paired_tests(published, audited, one, other):
    expected = published("aSAH")
    result = audited(
        "aSAH.csv", {"target": "outcome", "positive": "Poor"}, {"score": one}, challengers=[{"score": other}]
    )
    for name, area in ((one, result.metrics["roc_auc"]), (other, result.challengers[0].metrics["roc_auc"])):
        assert area.value == pytest.approx(expected[f"AUC {name}"], abs=5e-5)
        assert area.error**2 == pytest.approx(expected[f"DeLong variance {name}"])
    gap = result.challengers[0].differences["roc_auc"]
    assert [gap.value / gap.error, gap.p, gap.low, gap.high] == pytest.approx(
        expected[f"paired {one} - {other}: Z, p, CI low, CI high"]
    )


NAMES = {
    "ROC AUC": "roc_auc", "Brier": "brier", "accuracy": "accuracy", "precision": "precision", "recall": "recall",
    "F1": "f1", "MCC": "mcc", "log loss": "log_loss", "average precision": "average_precision",
}  # fmt: skip


@pytest.mark.parametrize(("suffix", "count"), [("", 9), (", weighted", 7)])
def test_yardsticks_two_classes(published, audited, suffix, count):
    dataset = {"target": "truth", "positive": "Class1", "weight": "weight" if suffix else None}
    result = audited("two_class_example.csv", dataset, {"score": "Class1", "predicted": "predicted"})
    listed = published("two_class")
    expected = {ours: listed[theirs + suffix] for theirs, ours in NAMES.items() if theirs + suffix in listed}
    assert len(expected) == count
    assert {name: result.metrics[name].value for name in expected} == pytest.approx(expected)
    assert "Class2" not in [each.name for each in result.features]


def test_yardsticks_four_classes(published, audited):
    model = {"class_scores": {name: name for name in ("L", "F", "VF", "M")}, "predicted": "pred"}
    found, expected = values(audited("hpc_cv.csv", {"target": "obs", "fold": "Resample"}, model)), published("hpc_cv")
    for name in expected.keys() - {name for name in expected if "Hand-Till" in name or name == "kappa"}:
        ours = {"AUC one-vs-rest macro": "roc_auc_macro"}.get(name, name.split(" (")[0].lower().replace(" ", "_"))
        assert found[ours] == pytest.approx(expected[name] * (2 if ours == "brier" else 1)), name


def test_yardsticks_regression(published, audited):
    found = values(
        audited("solubility_test.csv", {"target": "solubility", "weight": "weight"}, {"value": "prediction"})
    )
    assert {f"{name.upper()}, weighted": found[name] for name in ("rmse", "mae", "r2")} == pytest.approx(
        published("solubility")
    )


@pytest.mark.parametrize("threshold", [0.05, 0.1, 0.2, 0.3])
def test_dcurves_net_benefit(published, audited, threshold):
    expected, challenger = published("df_binary"), {"score": "famhistory", "threshold": threshold}
    result = audited(
        "df_binary.csv", {"target": "cancer"}, {"score": "risk_age", "threshold": threshold}, challengers=[challenger]
    )
    at = result.curve.thresholds.index(threshold)
    own = expected[f"net benefit age at {threshold} (column risk_age)"]
    assert [result.metrics["net_benefit"].value, result.curve.net_benefit[at]] == pytest.approx([own, own])
    assert result.curve.net_benefit_all[at] == pytest.approx(expected[f"net benefit all at {threshold}"])
    assert result.challengers[0].metrics["net_benefit"].value == pytest.approx(
        expected[f"net benefit famhistory at {threshold}"]
    )


def test_propublicas_tables_by_group(published, audited):
    for name, expected in published("compas").items():
        group, threshold = name.split(", decile_score >= ")
        result = audited(
            "compas_scores.csv",
            {"target": "two_year_recid", "segments": "race"},
            {"score": "decile_score", "threshold": threshold},
        )
        table = {each.name: each.confusion for each in result.segments[0].slices}.get(group, result.confusion)
        assert [table.tn, table.fp, table.fn, table.tp] == expected
        assert ("segments.gap", "race=African-American") in [
            each.key for each in result.findings if each.status == "warn"
        ]


def test_newcombes_wilson_intervals(published):
    for share, expected in published("Wilson").items():
        found, cases = map(int, share.split("/"))
        recall = audit.evaluate([1] * cases + [0], pd.Series([1] * found + [0] * (cases - found + 1))).metrics["recall"]
        assert [recall.low, recall.high] == pytest.approx(expected, abs=5e-5)
