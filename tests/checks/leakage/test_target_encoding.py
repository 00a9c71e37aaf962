"""Each encoder is fitted once on all rows and once on the training rows."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.preprocessing import TargetEncoder

from tests.checks.leakage.tables import mean_encoded, towns
from tests.helpers import finding, run, saved, status

RULE, SPLIT = "leakage.target-encoding", {"split": "split"}


def encoded(table, fitted_on, encoder):
    """`encoder` takes each town's rows and total, and the overall mean."""
    groups = fitted_on.groupby("town").y
    return table.assign(f=table.town.map(encoder(groups.size(), groups.sum(), fitted_on.y.mean())))


def sigmoid(rows, total, prior):
    return prior + expit((rows - 30) / 12) * (total / rows - prior)


def weight_of_evidence(rows, total, prior):
    return np.log((total + 0.5) / total.sum()) - np.log((rows - total + 0.5) / (rows - total).sum())


ENCODERS = {
    "the mean of “y” over": lambda rows, total, prior: total / rows,
    "shrunk as if by 17 more rows": lambda rows, total, prior: (total + 17 * prior) / (rows + 17),
    "shrunk by a sigmoid": sigmoid,
    "shrunk by the number of rows": lambda rows, total, prior: prior + np.log(rows) / 7 * (total / rows - prior),
    "weight of evidence": weight_of_evidence,
}


@pytest.mark.parametrize("dropped", [[], ["town"]])
@pytest.mark.parametrize("words", ENCODERS)
def test_an_encoder_fitted_on_all_rows_is_named(words, dropped):
    table = towns()
    found = finding(run(encoded(table, table, ENCODERS[words]).drop(columns=dropped), SPLIT), RULE, "f")
    assert found.status == "fail" and words in found.message
    assert 0.75 < found.evidence["rows"] / (table.split == "test").sum() <= 1


@pytest.mark.parametrize("dropped", [[], ["town"]])
@pytest.mark.parametrize("words", ENCODERS)
def test_an_encoder_fitted_on_the_training_rows_passes(words, dropped):
    table = towns()
    table = encoded(table, table.query("split == 'train'"), ENCODERS[words])
    assert status(run(table.drop(columns=dropped), SPLIT), RULE) == "pass"


@pytest.mark.parametrize("task", ["binary", "regression", "multiclass"])
def test_scikit_learn_on_each_task(task):
    table = towns()
    table["y"] = {"binary": table.y, "regression": table.y + 9 * table.p, "multiclass": table.y + (table.p > 0.3)}[task]
    table = table.drop(columns="p")

    def audited(fitted_on):
        encoder = TargetEncoder().fit(fitted_on[["town"]], fitted_on.y)
        return run(table.assign(f=encoder.transform(table[["town"]])[:, -1]), SPLIT | {"task": task}, False)

    assert "empirical Bayes" in finding(audited(table), RULE, "f").message
    assert status(audited(table.query("split == 'train'")), RULE) == "pass"


@pytest.mark.parametrize("dropped", [[], ["town"]])
@pytest.mark.parametrize("task", ["binary", "regression"])
def test_leave_one_out(task, dropped):
    table = towns().assign(y=lambda t: t.y + 9 * t.p * (task == "regression")).drop(columns="p")
    groups = table.groupby("town").y
    table["f"] = (groups.transform("sum") - table.y) / (groups.transform("size") - 1)
    found = finding(run(table.drop(columns=dropped), SPLIT | {"task": task}, False), RULE, "f")
    assert found.status == "fail" and "the other rows" in found.message


def test_under_folds_only_an_encoding_out_of_fold_passes():
    table = towns().drop(columns="split").assign(fold=lambda t: t.index % 5)
    assert status(run(mean_encoded(table), {"fold": "fold"}), RULE, "f") == "fail"
    for fold in range(5):
        table.loc[table.fold == fold, "f"] = table.town.map(table[table.fold != fold].groupby("town").y.mean())
    assert status(run(table, {"fold": "fold"}), RULE) == "pass"


def test_a_rounded_file_of_evaluated_rows_alone():
    table = mean_encoded(towns()).drop(columns="split").round(4)
    assert finding(run(saved(table)), RULE, "f").evidence["rows"] == len(table)


def test_the_true_rate_of_a_category_is_not_accused():
    table = towns(20_000)
    assert status(run(table.assign(f=table.groupby("town").p.transform("mean")), SPLIT), RULE) == "pass"


@pytest.mark.parametrize("words", ["shrunk as if by 17 more rows", "weight of evidence"])
def test_as_few_as_four_categories(words):
    table = towns(900).assign(town=lambda t: (t.p * 4).astype(int).astype(str))
    assert words in finding(run(encoded(table, table, ENCODERS[words]), SPLIT), RULE, "f").message
    assert status(run(encoded(table, table.query("split == 'train'"), ENCODERS[words]), SPLIT), RULE) == "pass"
