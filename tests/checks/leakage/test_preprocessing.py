"""Each step is fitted with scikit-learn, once on all rows and once on the training rows."""

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import MinMaxScaler, QuantileTransformer, RobustScaler, StandardScaler

from tests.checks.leakage.tables import measured, towns
from tests.helpers import finding, run, status

RULE, SPLIT, COLUMNS = "leakage.preprocessing", {"split": "split"}, list("abcde")
STEPS = {
    "standardised": StandardScaler(),
    "centred": StandardScaler(with_std=False),
    "range": MinMaxScaler(),
    "quartiles": RobustScaler(),
    "components": PCA(5),
    "ranks": QuantileTransformer(n_quantiles=500),
    "mean": SimpleImputer(),
    "median": SimpleImputer(strategy="median"),
}


def transformed(step, rows):
    table = measured()
    if isinstance(STEPS[step], SimpleImputer):
        table.loc[::12, COLUMNS] = np.nan
    table[COLUMNS] = STEPS[step].fit(table.query(rows)[COLUMNS]).transform(table[COLUMNS])
    return table


@pytest.mark.parametrize("step", STEPS)
def test_a_step_fitted_on_all_rows_is_one_note(step):
    result = run(transformed(step, "y >= 0"), SPLIT, False)
    found = [each for each in result.findings if each.rule == RULE]
    assert {(each.status, each.evidence["step"]) for each in found} == {("note", step)}
    assert len({each.message for each in found}) == 1


@pytest.mark.parametrize("step", STEPS)
def test_a_step_fitted_on_the_training_rows_passes(step):
    assert status(run(transformed(step, "split == 'train'"), SPLIT, False), RULE) == "pass"


def test_under_a_split_by_time_it_warns_and_the_report_says_it_once():
    table = transformed("standardised", "y >= 0").sort_values("split", ascending=False)
    result = run(table.assign(t=pd.date_range("2020", periods=len(table))), SPLIT | {"time": "t"}, False)
    assert [status(result, RULE, name) for name in COLUMNS] == ["warn"] * 5
    (page,) = result.save("out", "md")
    assert page.read_text().count(f"`{RULE}`") == 1


def test_counts_of_a_category():
    table = towns()
    assert finding(run(table.assign(f=table.town.map(table.town.value_counts())), SPLIT), RULE, "f").status == "note"
    training = table.query("split == 'train'").town.value_counts()
    assert status(run(table.assign(f=table.town.map(training)), SPLIT), RULE) == "pass"


def test_columns_that_are_centred_ranked_or_bounded_by_nature():
    table = measured(1200)
    table = table.assign(number=table.index + 1, season=np.sin(table.index * np.pi / 6), dose=table.index % 5 - 2.0)
    table["trend"] = table.number / (len(table) + 1)
    table["share"] = np.random.default_rng(0).binomial(table.index % 30 + 1, 0.5) / (table.index % 30 + 1)
    assert status(run(table, SPLIT, False), RULE) == "pass"


def test_with_no_training_rows_nothing_is_claimed():
    assert status(run(transformed("standardised", "y >= 0").drop(columns="split"), model=False), RULE) == "unchecked"
