"""Whole audits: leakage through the split, and labels that have not settled."""

import numpy as np
import pandas as pd

from tests.helpers import (
    dated,
    finding,
    problems,
    refusal,
    run,
    sound,
    status,
)

TIMED = {"time": "t", "split": "split"}
RANDOM = np.random.default_rng(3).random(4000)


def test_a_random_split_fails_only_where_the_outcome_shifts_over_time():
    table = dated().assign(split=np.where(RANDOM < 0.7, "train", "test"))
    found = finding(run(table, TIMED), "leakage.split-order")
    assert (found.status, found.evidence["rows"]) == (
        "warn",
        ((table.split == "test") & (table.t < table.t[table.split == "train"].max())).sum(),
    )
    assert status(run(table.query("y == 1 or index < 2000 or a > 1"), TIMED), "leakage.split-order") == "fail"
    assert (
        "settled only after" in finding(run(dated(), TIMED, timing={"horizon": "30d"}), "leakage.split-order").message
    )
    for until, expected in (("2024-12-31", "pass"), ("2025-01-01", "warn")):
        assert (
            status(run(dated().drop(columns="split"), {"time": "t"}, {"trained_until": until}), "leakage.split-order")
            == expected
        )


def test_unsettled_rows_are_left_out_whatever_their_label():
    table = dated()
    result = run(table, TIMED, timing={"horizon": "2mo", "as_of": "2025-12-31"})
    assert result.rows.left_out["immature_label"] == (table.t + pd.DateOffset(months=2) > "2025-12-31").sum()
    result = run(
        table.assign(due=table.t.dt.normalize()), TIMED, timing={"horizon": {"column": "due"}, "as_of": "2025-12-01"}
    )
    assert result.rows.left_out["immature_label"] == (table.t >= "2025-12-02").sum()


def test_copies_fail_and_ids_that_restart_or_chance_twins_do_not():
    train, test = sound(seed=1).assign(id=range(4000)), sound(seed=2).assign(id=range(4000))
    copied = pd.concat([train[:3], test[3:]])
    found = finding(run({"train": train, "test": copied}, {"id": "id"}), "leakage.overlap")
    assert (found.status, found.evidence["rows"]) == ("fail", 3)
    assert status(run({"train": train, "test": test}, {"id": "id"}), "leakage.overlap") == "pass"
    assert (
        status(
            run({"train": train.round({"a": 0, "b": 0}), "test": test.round({"a": 0, "b": 0})}, {"id": "id"}),
            "leakage.overlap",
        )
        == "pass"
    )
    twins = run({"train": train, "test": pd.concat([train[:400], test[400:]])}, {"ignore": "id"})
    assert [part.rows for part in twins.leakage.overlap["rows"].slices] == [3600, 400]
    assert problems(twins) == {("leakage.overlap", "rows"): "warn"}


def test_entities_shared_between_folds():
    table = sound().assign(who=np.arange(4000) // 4)
    assert status(run(table.assign(f=table.who % 5), {"fold": "f", "entity": "who"}), "leakage.overlap") == "pass"
    assert (
        finding(
            run(table.assign(f=table.index % 5), {"fold": "f", "entity": "who"}), "leakage.overlap", "entities"
        ).evidence["rows"]
        == 4000
    )


def test_what_cannot_be_told_earns_no_pass():
    assert status(run(dated().assign(t="2025-01-01"), TIMED), "leakage.split-order") == "warn"
    undated = dated().assign(t=lambda rows: rows.t.where(rows.index < 2010))
    assert finding(run(undated, TIMED), "leakage.split-order").evidence["undecided"] == 1990
    late = run(dated().drop(columns="split"), {"time": "t", "held_out": False}, {"trained_until": "2026-06-01"})
    assert status(late, "leakage.held-out") == "warn"
    assert "one value" in refusal(sound().assign(f=1), {"fold": "f"})
    assert "both the target and the prediction" in refusal(sound(), model={"score": "y"})


def test_a_labelled_row_with_no_time_of_settling_is_a_gap_and_not_immature():
    result = run(
        dated().assign(due=lambda rows: rows.t.where(rows.y == 1)), TIMED, timing={"horizon": {"column": "due"}}
    )
    assert (status(result, "data.left-out"), "immature_label" in result.rows.left_out) == ("fail", False)


def test_a_source_for_each_split_shows_that_the_rows_were_held_out():
    rows = dated()
    result = run({"train": rows[:2000], "test": rows[2000:]}, {"held_out": False, "ignore": ["t", "split"]})
    assert (result.data.held_out, status(result, "leakage.held-out")) == ("as the test split", "pass")
