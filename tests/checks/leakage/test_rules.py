import pytest

from audit.checks.leakage.result import Overlap, Proof, SplitOrder, Suspicion
from tests.checks.parts import CHANCE, CLEAR, estimate, feature, group, own_metric, shift
from tests.helpers import CLASS_SCORES, run, status, three_classes


@pytest.mark.parametrize(
    ("fields", "changes", "expected"),
    [
        ({}, {}, "pass"),
        ({"known": "after"}, {}, "fail"),
        ({"known": "after"}, {"spec.model": None}, "note"),
        ({"known": "after", "used": False}, {}, "note"),
        ({"known": "after", "used": False}, {"spec.model.excludes": ["a"]}, "pass"),
        ({"known": None, "basis": "unknown"}, {"spec.timing.known_before": []}, "unchecked"),
    ],
)
def test_a_feature_that_is_declared_late(binary, fields, changes, expected):
    assert binary.but({"features": [feature(**fields)]} | changes).status("leakage.known-after") == expected


def test_undeclared_features_are_named_strongest_first(binary):
    assert binary.status("leakage.undeclared") == "pass"
    strengths = {"new": None, "weak": 0.55, "strong": 0.9}
    features = [feature(name, basis="unknown", strength=strength) for name, strength in strengths.items()]
    found = binary.but({"features": [*features, feature("unused", basis="unknown", used=False)]})
    message = found.finding("leakage.undeclared").message
    assert found.status("leakage.undeclared") == "warn"
    assert message.endswith("Strongest first: “strong” (AUC 0.90), “weak” (AUC 0.55) and “new”.")


@pytest.mark.parametrize(("columns", "expected"), [([], "pass"), (["notes"], "note")])
def test_ignored_columns(binary, columns, expected):
    assert binary.but({"leakage.ignored": columns}).status("leakage.ignored") == expected


PROOFS = [
    (Proof(rows=0), "pass"),
    (Proof(rows=1, typical_seconds=60, longest_seconds=60), "fail"),
    (Proof(rows=0, undecided=1), "warn"),
    (Proof(rows=0, unknown=1), "warn"),
    (Proof(rows=0, training_rows=1), "warn"),
]
DECLARED = {"spec.timing.known_at": {"a": "at"}, "spec.timing.history": ["a table"]}


@pytest.mark.parametrize(("rule", "field"), [("leakage.timestamp", "timestamps"), ("leakage.history", "history")])
@pytest.mark.parametrize(("proof", "expected"), PROOFS)
def test_one_row_decides_a_proof_of_a_used_feature(binary, rule, field, proof, expected):
    assert binary.but(DECLARED | {"features": [feature(**{field: proof})]}).status(rule) == expected
    unused = binary.but(DECLARED | {"features": [feature(used=False, **{field: proof})]})
    assert unused.status(rule) == ("pass" if expected == "pass" else "note")


@pytest.mark.parametrize(("proof", "expected"), [*PROOFS, (None, "unchecked")])
def test_one_row_decides_whether_the_outcome_came_first(binary, proof, expected):
    assert binary.but({"leakage.outcome_first": proof}).status("leakage.outcome-first") == expected


def test_a_delay_that_is_unknown_is_not_called_under_a_second(binary):
    audited = binary.but(DECLARED | {"leakage.outcome_first": Proof(rows=20)})
    audited = audited.but({"features": [feature(timestamps=Proof(rows=20))]})
    assert audited.finding("leakage.outcome-first").message.endswith("known before the prediction.")
    assert "too late on 20 evaluated rows (2.0%). " in audited.finding("leakage.timestamp").message


@pytest.mark.parametrize("order", [1, -1])
def test_performance_on_late_rows_is_given_in_the_primary_metric(binary, order):
    slices = [group("the other rows", metrics={"gain": estimate(2)}), group("late rows", metrics={"gain": estimate(9)})]
    changes = {"leakage.outcome_first": Proof(rows=20, slices=slices[::order])}
    audited = binary.but(changes | {"yardstick": "gain", "extra_metrics": [own_metric("gain")]})
    message = audited.finding("leakage.outcome-first").message
    assert message.endswith("The model’s house metric is 9.00 on those rows and 2.00 on the rest.")


@pytest.mark.parametrize(
    ("fields", "decisive", "expected"),
    [
        ({}, False, "warn"),
        ({"basis": "name"}, False, "note"),
        ({"basis": "name"}, True, "warn"),
        ({"used": False}, True, "note"),
        ({"known": "after"}, True, "pass"),  # it has a finding of its own
    ],
)
def test_a_suspect(binary, fields, decisive, expected):
    suspicion = Suspicion(shape="pocket", description="it is odd", decisive=decisive, labels=[], rows=[], outcome=[])
    assert binary.but({"features": [feature(suspicion=suspicion, **fields)]}).status("leakage.suspect") == expected


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"rows.evaluated": 100}, "warn"),
        ({"rows.evaluated": 99}, "note"),
        ({"model.score_quantiles": [0.1, 0.2, 0.9]}, "note"),
        ({"metrics.roc_auc.value": 0.9999}, "pass"),
        ({"data.class_rows": [1000, 0]}, "unchecked"),
    ],
)
def test_flawless_predictions(binary, changes, expected):
    flawless = binary.but({"metrics.roc_auc.value": 1, "model.score_quantiles": [0, 0, 1]})
    assert flawless.but(changes).status("leakage.perfect") == expected


@pytest.mark.parametrize("absent", ["x", "y", "z"])
def test_copied_labels_are_caught_whichever_of_three_classes_is_absent(absent):
    table = three_classes(600).assign(split=lambda rows: (rows.y == absent).map({True: "train", False: "test"}))
    table = table.assign(**{f"p{name}": (table.y == name) * 1.0 for name in "xyz"})
    assert status(run(table, {"split": "split"}, CLASS_SCORES), "leakage.perfect") == "warn"


@pytest.mark.parametrize(
    ("strength", "time", "expected"), [(0.76, None, "note"), (0.75, None, "pass"), (1, "t", "unchecked")]
)
def test_an_order_that_gives_the_outcome_away(binary, strength, time, expected):
    audited = binary.but({"leakage.row_order": {"the row’s number": strength}, "spec.dataset.time": time})
    assert audited.status("leakage.row-order") == expected


@pytest.mark.parametrize(("how", "expected"), [("as the test split", "pass"), (None, "warn")])
def test_rows_that_were_held_out(binary, how, expected):
    assert binary.but({"data.held_out": how}).status("leakage.held-out") == expected


@pytest.mark.parametrize(
    ("counts", "over_time", "expected"),
    [
        ({}, shift(3), "pass"),
        ({"basis": "rolling"}, shift(3), "pass"),
        ({"basis": "folds", "rows": 1}, shift(3), "fail"),
        ({"undecided": 100}, None, "note"),
        ({"undecided": 101}, None, "warn"),
        ({"rows": 1}, shift(1.49), "warn"),
        ({"rows": 1}, shift(1.51, CLEAR), "fail"),
        ({"rows": 1}, shift(3, CHANCE), "warn"),
        ({"unsettled": 1}, shift(3), "fail"),
    ],
)
def test_the_order_of_the_split(binary, counts, over_time, expected):
    fields = {"basis": "rows", "rows": 0, "unsettled": 0} | counts
    order = SplitOrder(trained_until="2025-06-29", tested_from="2025-06-30", **fields)
    assert binary.but({"leakage.order": order, "timeline.shift": over_time}).status("leakage.split-order") == expected


@pytest.mark.parametrize(
    ("overlaps", "expected"),
    [
        ({"ids": Overlap(rows=9), "copies": Overlap(rows=1, p=CLEAR)}, ("fail", None)),
        ({"ids": Overlap(rows=9), "copies": Overlap(rows=1, p=CHANCE)}, ("pass", None)),
        ({"rows": Overlap(rows=10)}, ("warn", "rows")),
        ({"rows": Overlap(rows=9)}, ("pass", None)),
        ({"rows": Overlap(rows=30, by_chance=10)}, ("warn", "rows")),
        ({"rows": Overlap(rows=29, by_chance=10)}, ("pass", None)),
        ({"entities": Overlap(rows=1)}, ("warn", "entities")),
        ({kind: Overlap(rows=50) for kind in ("copies", "rows", "entities")}, ("fail", None)),
        ({}, ("unchecked", None)),
    ],
)
def test_rows_on_both_sides_have_one_finding_for_one_cause(binary, overlaps, expected):
    found = binary.but({"leakage.overlap": overlaps, "leakage.order": None}).finding("leakage.overlap")
    assert (found.status, found.subject) == expected


@pytest.mark.parametrize(
    ("horizon", "as_of", "rows", "expected"),
    [("30d", "2026", 0, "pass"), ("30d", None, 0, "unchecked"), ("30d", None, 1, "note"), (None, None, 0, "unchecked")],
)
def test_labels_that_have_not_settled(binary, horizon, as_of, rows, expected):
    changes = {"spec.timing.horizon": horizon, "spec.timing.as_of": as_of, "rows.left_out.immature_label": rows}
    assert binary.but(changes).status("leakage.immature-labels") == expected
