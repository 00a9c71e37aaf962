"""`audit init` and `audit.evaluate`."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import audit
from audit.cli.drafting.draft import draft
from tests.helpers import CLASS_SCORES, VALUE, command, dated, quantity, run, sound, status, three_classes, values


def test_init_writes_a_spec_that_runs_declares_no_timing_and_never_overwrites():
    table = dated().assign(customer_id=range(4000), y=lambda rows: np.where(rows.y, "left", "stayed"))
    table["exit: note #1"] = np.where(table.y == "left", "called", "")
    table.drop(columns="p").rename(columns={"y": "Churned"}).to_csv("data.csv", index=False)
    table.assign(p_stayed=1 - table.p, p_left=table.p)[["customer_id", "p_stayed", "p_left"]][::-1].to_parquet(
        "scores.parquet"
    )
    assert command("init", "data.csv", "scores.parquet", "--out", "specs/churn.yaml").returncode == 0
    text, result = Path("specs/churn.yaml").read_text(), audit.run("specs/churn.yaml")
    assert values(result) == values(run(table, {"positive": "left", "split": "split"}))
    assert (result.spec["dataset"]["time"], text.count("# guess:")) == ("t", 6)
    assert [feature.basis for feature in result.features] == ["unknown"] * 3
    assert text.index("exit: note") < text.index("# - a")
    again = command("init", "data.csv", "--out", "specs/churn.yaml")
    assert (again.returncode, Path("specs/churn.yaml").read_text()) == (2, text)
    Path("specs/churn.yaml").write_text(text.replace("# - ", "- "))
    assert status(audit.run("specs/churn.yaml"), "leakage.known-after", "exit: note #1") == "fail"


@pytest.mark.parametrize(
    ("table", "model", "names"),
    [
        (three_classes(), CLASS_SCORES, {"px": "p_x", "py": "p_y", "pz": "p_z"}),
        (quantity(), VALUE, {"p": "prediction"}),
        (sound(), {}, {"p": "score"}),
    ],
)
def test_init_drafts_each_task(table, model, names):
    table.rename(columns=names).to_parquet("data.parquet")
    assert values(audit.run(draft("data.parquet", None, None, None, {})[0])) == values(run(table, model=model))


TABLE = sound(500)
BOTH = np.c_[1 - TABLE.p, TABLE.p]


@pytest.mark.parametrize(
    "arguments",
    [
        {"y_true": list(TABLE.y), "scores": list(TABLE.p)},
        {"y_true": TABLE.y.to_numpy()[:, None], "scores": TABLE.p.to_numpy()[:, None]},
        {
            "y_true": pl.Series(TABLE.y.to_numpy()),
            "scores": pl.Series(TABLE.p.to_numpy()),
            "features": pl.from_pandas(TABLE[["a"]]),
        },
        {
            "y_true": TABLE.y.set_axis(TABLE.index + 900),
            "scores": TABLE.p,
            "features": TABLE[["a"]].rename(columns={"a": "score"}),
        },
        {"y_true": TABLE.y, "scores": BOTH, "classes": [0, 1]},
        {
            "y_true": TABLE.y.map({0: "ok", 1: "bad"}),
            "scores": BOTH[:, ::-1],
            "classes": ["bad", "ok"],
            "positive": "bad",
        },
    ],
)
def test_evaluate_takes_what_notebooks_hold(arguments):
    assert values(audit.evaluate(**arguments)) == values(run(TABLE))


def test_evaluate_says_which_column_it_took_and_shows_itself():
    result = audit.evaluate(TABLE.y, BOTH, classes=[0, 1], threshold=0.3, held_out=True)
    assert "column 1, for class “1”" in repr(result) and "column 1, for class “1”" in result._repr_html_()
    assert (result.threshold.value, list(Path().iterdir())) == (0.3, [])


def test_evaluate_tells_the_task_from_the_arrays():
    many, amounts = three_classes(), quantity()
    assert values(audit.evaluate(many.y, many[["pz", "px", "py"]].to_numpy(), classes=list("zxy"))) == pytest.approx(
        values(run(many, model=CLASS_SCORES))
    )
    assert audit.evaluate(many.y, many.y[::-1].to_numpy()).task == "multiclass"
    assert values(audit.evaluate(amounts.y, amounts.p)) == values(run(amounts, model=VALUE))
    assert not audit.evaluate(TABLE.y, TABLE.p > 0.5).model.scored


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"scores": BOTH}, "classes=model.classes_"),
        ({"scores": TABLE.p[1:]}, "differ in length"),
        ({"scores": TABLE.p[::-1]}, "different orders"),
        ({"scores": TABLE.p, "treshold": 0.3}, "Did you mean 'threshold'"),
        ({"scores": TABLE.p, "y_true": pd.Series([0, 1, 2, 0] * 125)}, "more than two labels"),
    ],
)
def test_evaluate_refuses_what_is_ambiguous(arguments, cause):
    with pytest.raises(audit.InputError, match=cause):
        audit.evaluate(**{"y_true": TABLE.y} | arguments)


@pytest.mark.parametrize(
    ("table", "target"),
    [
        (
            sound().rename(columns={"y": "Attrition"}).assign(high=lambda rows: rows.a > 0, last=[3, 4] * 2000),
            "Attrition",
        ),
        (quantity().rename(columns={"y": "sales", "p": "y_pred"}).assign(last=[3, 4] * 1500), "sales"),
        (quantity().rename(columns={"y": "weight", "p": "predicted_weight"}).assign(label=list("ab") * 1500), "weight"),
    ],
)
def test_init_finds_the_target_that_the_predictions_follow(table, target):
    table.to_csv("data.csv", index=False)
    assert draft("data.csv", None, None, None, {})[1]["dataset"]["target"] == target


def test_init_takes_unscored_earlier_rows_for_training_and_offers_a_challenger_and_an_entity():
    table = dated().assign(id=range(4000), tail=[f"N{row % 700}" for row in range(4000)], old_pred=lambda t: t.p**2)
    table[["id", "t", "tail", "a", "y"]].to_csv("data.csv", index=False)
    table[["id", "p", "old_pred"]][2000:].to_csv("scores.csv", index=False)
    path, spec = draft("data.csv", "scores.csv", None, None, {})
    assert spec["dataset"]["split"] == {"test_from": str(table.t[2000].date())}
    path.write_text(path.read_text().replace("# challengers", "challengers").replace("# entity", "entity"))
    result = audit.run(path)
    assert (result.rows.evaluated, result.data.entities, len(result.challengers)) == (2000, 700, 1)


def test_init_reads_one_column_of_scores_beside_a_saved_index():
    sound(300).drop(columns="p").to_csv("data.csv")
    sound(300)[["p"]].to_csv("scores.csv")
    assert values(audit.run(draft("data.csv", "scores.csv", None, None, {})[0])) == values(run(sound(300)))


def test_evaluate_keeps_names_masks_and_zones_and_takes_folds_as_an_array():
    table = dated(400)
    result = audit.evaluate(table.y.rename("bought"), table.p, fold=np.arange(400) % 4)
    assert (result.spec["dataset"]["target"], len(result.folds.slices)) == ("bought", 4)
    assert audit.evaluate(np.ma.array(table.y, mask=table.index < 9), table.p).rows.left_out == {"missing_label": 9}
    zoned, keys = table.t.dt.tz_localize("Asia/Tokyo"), {"read": {"timezone": "Asia/Tokyo"}}
    results = [audit.evaluate(table.y, table.p, time=time, **keys) for time in (zoned, pl.from_pandas(zoned))]
    assert results[0].provenance.fingerprint == results[1].provenance.fingerprint


def test_evaluate_matches_named_columns_to_classes_and_refuses_logits():
    table = three_classes(300)
    named = pd.DataFrame({"x": table.px, "z": table.pz, "y": table.py})
    result = audit.evaluate(
        table.y, named, classes=["x", "y", "z"], features=table[["a"]], known_before=table.columns[:1]
    )
    assert result.metrics["accuracy"].value == pytest.approx((named.idxmax(axis=1) == table.y).mean())
    with pytest.raises(audit.InputError, match="softmax"):
        audit.evaluate(table.y == "x", table[["a", "b"]].to_numpy(), classes=[False, True])
    with pytest.raises(audit.InputError, match="Swap them"):
        audit.evaluate(table.px, table.y == "x")
    with pytest.raises(audit.InputError, match="weight must be a list"):
        audit.evaluate(table.y == "x", table.px, weight=1)
