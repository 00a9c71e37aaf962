import numpy as np
import pandas as pd
import pytest

from tests.helpers import finding, refusal, run, saved, sound, status, values

TABLE = sound(400).assign(id=range(400))
DATA, SCORES = TABLE.drop(columns="p"), TABLE[["id", "p"]]
BY_ID = {"id": "id"}


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (lambda id: id, lambda id: id.astype(str)),
        (lambda id: id.map("{:03}".format), lambda id: id),
        (lambda id: id, lambda id: id.astype(float)),
        (lambda id: id + 2**53, lambda id: (id + 2**53).astype(str)),
        (lambda id: id + 2**62, lambda id: (id + 2**62).astype(str)),
        (lambda id: id.map("c-{}".format), lambda id: id.map(" c-{} ".format)),
        (lambda id: id.map(lambda each: "0" * (each % 2) + str(each // 2)),) * 2,  # 07 and 7 both occur, and differ
    ],
)
def test_ids_join_in_any_order_and_spelling(ours, theirs):
    scores = SCORES.assign(id=theirs(TABLE.id)).sample(frac=1, random_state=0)
    for source in (scores, saved(scores, "scores.csv")):
        assert values(run(DATA.assign(id=ours(TABLE.id)), BY_ID, {"source": source})) == values(run(TABLE, BY_ID))


@pytest.mark.parametrize(
    ("data", "scores", "cause"),
    [
        (DATA, pd.concat([SCORES, SCORES[7:8]]), "more than one prediction for the id '7'"),
        (DATA[1:], SCORES, "not in the dataset, such as '0'"),
        (pd.concat([DATA, DATA[7:8]]), SCORES, "The id '7' stands more than once"),
        (DATA, SCORES.assign(id=SCORES.id + 2.0**53), "too large to be exact"),
        (DATA.assign(id=DATA.id.where(DATA.id != 3)), SCORES, "Row 4 has no id"),
    ],
)
def test_ids_that_cannot_be_joined(data, scores, cause):
    assert cause in refusal(data, BY_ID, {"source": scores})


def test_only_evaluated_rows_need_a_prediction():
    data = DATA.assign(split=["train"] * 200 + ["test"] * 200)
    result = run(data, {**BY_ID, "split": "split"}, {"source": SCORES[202:]})
    assert result.rows.model_dump() == {
        "read": 400,
        "evaluated": 198,
        "left_out": {"not_test": 200, "missing_score": 2},
    }
    assert values(result) == values(run(TABLE[202:], BY_ID))


def test_by_position_the_row_counts_must_agree():
    data, scores = DATA.drop(columns="id"), SCORES[["p"]]
    assert values(run(data, model={"source": scores})) == values(run(TABLE, BY_ID))
    assert "Set dataset.id" in refusal(data, model={"source": scores[1:]})
    by_split = run({"train": data[:300], "test": data[300:]}, model={"source": scores[300:]})
    assert values(by_split) == values(run(TABLE[300:], BY_ID))
    gap = saved(scores.assign(p=scores.p.where(scores.index != 5)), "scores.csv")
    assert values(run(data, model={"source": gap})) == values(run(TABLE.drop(index=5), BY_ID))


def test_an_id_that_restarts_in_each_split_takes_its_prediction_to_the_test_row():
    test = TABLE[200:].assign(id=range(200))
    result = run({"train": DATA[:200], "test": test.drop(columns="p")}, BY_ID, {"source": test[["id", "p"]]})
    assert (values(result), result.training) == (values(run(test, BY_ID)), None)


def test_labels_in_a_table_of_their_own():
    table = sound().assign(id=range(4000))
    data, labels = table.drop(columns="y"), table[["id", "y"]]

    def joined(known, absent):
        return run(data, {**BY_ID, "labels": {"source": labels[known], "absent": absent}}, {"threshold": 0.3})

    assert values(joined(table.y == 1, "negative")) == values(run(table, BY_ID, {"threshold": 0.3}))
    approved_only = joined(table.p < 0.3, "unknown")
    assert approved_only.rows.left_out == {"label_absent": (table.p >= 0.3).sum()}
    assert (
        status(approved_only, "data.left-out"),
        finding(approved_only, "data.one-sided-labels").evidence["flagged"],
    ) == ("warn", 1)
    assert status(joined((table.y == 1) & (table.p >= 0.3), "negative"), "data.one-sided-labels") == "warn"
    at_random = joined(np.arange(4000) % 2 == 0, None)
    assert (status(at_random, "data.left-out"), status(at_random, "data.one-sided-labels")) == ("fail", "pass")


def test_predictions_that_show_another_order_are_not_joined_by_position():
    ranked = SCORES.sort_values("p")
    assert "its column 'id' does not follow" in refusal(DATA, model={"source": ranked})
    SCORES[["p"]][::-1].to_parquet("reversed.parquet")
    for source in (ranked[["p"]], "reversed.parquet"):
        assert "its column '(index)'" in refusal(DATA, model={"source": source})
    assert "its column '(index)'" in refusal(DATA[::2], model={"source": SCORES[["p"]][1::2]})
    DATA.to_csv("data.csv")
    ranked[["p"]].to_csv("scores.csv")
    assert "such as '(index)'" in refusal("data.csv", model={"source": "scores.csv"})
    by_index = run("data.csv", {"id": "(index)"}, {"source": "scores.csv"})
    assert values(by_index)["roc_auc"] == values(run(TABLE))["roc_auc"]


def test_a_fresh_index_beside_that_of_a_test_set_says_nothing_of_the_order():
    tested = TABLE.sample(300, random_state=0)
    tested.drop(columns="p").to_csv("data.csv")
    tested[["p"]].reset_index(drop=True).to_csv("scores.csv")
    result = run("data.csv", model={"source": "scores.csv"})
    from_one = tested[["p"]].set_axis(range(1, 301))  # as R numbers its rows
    assert values(run("data.csv", model={"source": from_one})) == values(result)
    assert values(result)["roc_auc"] == values(run(tested))["roc_auc"]
    assert "joined by position" in result.save("out", "html")[0].read_text()


def test_one_file_of_predictions_for_two_splits_must_not_leave_their_order_in_doubt():
    train, test = saved(DATA[:200], "train.csv"), saved(DATA[200:], "test.csv")
    assert "either split first" in refusal({"test": test, "train": train}, model={"source": SCORES[["p"]]})
    scores = saved(SCORES[["p"]].assign(split=["test"] * 200 + ["train"] * 200), "scores.csv")
    assert "its column 'split'" in refusal({"train": train, "test": test}, model={"source": scores})


def test_a_model_that_seems_useless_after_a_join_by_position_is_told_to_check_the_order():
    result = run(DATA, model={"source": saved(SCORES[["p"]].sort_values("p"), "scores.csv")})
    assert "joined by position" in finding(result, "baseline.trivial").remedy
