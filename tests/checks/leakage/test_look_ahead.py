"""Each feature is built with pandas, once reading the future and once not."""

import numpy as np
import pandas as pd
import pytest

import audit
from tests.checks.leakage.tables import PANEL, by_shop, panel, panel_spec
from tests.helpers import finding, problems, run, saved, status

RULE = "leakage.look-ahead"
# A formula, the shift that makes it honest, and the words for it.
FORMULAS = {
    "lead": (lambda y: y.shift(-2), 3, "“y” from 2 months after"),
    "centred": (lambda y: y.rolling(5, center=True).mean(), 3, "mean of “y” from 2 months before to 2 months after"),
    "unshifted": (lambda y: y.rolling(12).mean(), 1, "mean of “y” from 11 months before to the same month"),
    "sum": (lambda y: y.rolling(3, min_periods=1).sum(), 1, "sum of “y” from 2 months before to the same month"),
    "maximum": (lambda y: y.rolling(6).max(), 1, "maximum of “y” from 5 months before to the same month"),
    "median": (lambda y: y.rolling(7).median(), 1, "median of “y” from 6 months before to the same month"),
    "std": (lambda y: y.rolling(4).std(), 1, "standard deviation of “y” from 3 months before to the same month"),
    "season": (lambda y: (y + y.shift(12) + y.shift(24)) / 3, 12, "to the same month, taken every 12 months"),
    "difference": (lambda y: y.diff(), 1, "the change in “y” from 1 month before to the same month"),
    "growth": (lambda y: y.pct_change(12), 1, "relative change in “y” from 12 months before to the same month"),
    "total": (lambda y: y.cumsum(), 1, "sum of “y” from the start of the series to the same month"),
    "expanding": (lambda y: y.expanding().mean(), 1, "mean of “y”"),
    "exponential": (
        lambda y: y.ewm(span=6).mean(),
        1,
        "exponential mean of “y” up to the same month, with a span of 6",
    ),
    "logarithm": (lambda y: np.log(y).rolling(3).mean(), 1, "“y”) from 2 months before to the same month"),
}

# These are found where they read the row's own outcome, and are left alone where they do not.
OTHERS = {
    "75th percentile of “y” from 5 months before": lambda y: y.rolling(6).quantile(0.75),
    "range of “y” from 4 months before": lambda y: y.rolling(5).max() - y.rolling(5).min(),
    "divided by its mean from 4 months before to 1 month before": lambda y: y / y.shift().rolling(4).mean(),
    "z-score of “y” from the same month": lambda y: (y - y.rolling(6).mean()) / y.rolling(6).std(),
    "logarithm of 1 plus the mean": lambda y: np.log1p(y.rolling(4).mean()),
}


def audited(table, *arguments, **dataset):
    return audit.run(panel_spec(table, *arguments, **dataset))


def timing(result, name="f"):
    return next(feature.timing for feature in result.features if feature.name == name)


@pytest.mark.parametrize("name", FORMULAS)
def test_a_formula_that_reads_the_future_is_named(name):
    formula, _, words = FORMULAS[name]
    table = by_shop(panel(), formula)
    found = finding(audited(table), RULE, "f")
    assert found.status == "fail" and words in found.message
    assert found.evidence["rows"] == table.query("split == 'test'").f.count()


@pytest.mark.parametrize("name", FORMULAS)
def test_the_same_formula_shifted_is_verified(name):
    formula, shift, _ = FORMULAS[name]
    result = audited(by_shop(panel(), lambda y: formula(y.shift(shift))))
    assert (status(result, RULE), timing(result), timing(result, "price")) == ("pass", "verified", "declared")


@pytest.mark.parametrize("words", OTHERS)
def test_rarer_formulas(words):
    table = by_shop(panel(), OTHERS[words])
    result = audited(table.assign(honest=table.groupby("shop").f.shift()))
    assert words in finding(result, RULE, "f").message and timing(result, "honest") != "late"


def test_the_same_day_s_return_of_a_random_walk():
    table = panel(1, 900).assign(t=pd.date_range("2020", periods=900))
    table["y"] = 100 * np.exp(np.random.default_rng(0).normal(0, 0.01, 900).cumsum())
    assert timing(audited(table.assign(f=table.y.pct_change()))) == "late"


@pytest.mark.parametrize("formula", [lambda y: y.shift(-1), lambda y: y.max()], ids=["next month", "ever"])
def test_a_rare_event(formula):
    table = panel(500, 40).drop(columns="p").assign(y=np.random.default_rng(0).binomial(1, 0.03, 20_000))
    assert timing(run(by_shop(table, formula), PANEL, False)) == "late"


def test_a_flag_that_allows_an_event_is_not_whether_there_ever_was_one():
    table = panel(2000, 40).drop(columns="p").assign(f=lambda t: t.shop % 2)
    table["y"] = table.f * np.random.default_rng(0).binomial(1, 0.07, len(table))
    assert timing(run(table, PANEL, False)) != "late"


@pytest.mark.parametrize("statistic", ["min", "median"])
def test_on_a_smooth_series_an_earlier_window_often_gives_the_same_value(statistic):
    hours, random = np.arange(1500), np.random.default_rng(0)
    table = panel(1, 1500).assign(t=pd.date_range("2020", periods=1500, freq="h"))
    table["y"] = (hours + 300 * np.sin(hours * np.pi / 12) + random.normal(0, 6, 1500)).round()
    features = {f"f{width}": table.y.shift().rolling(width).agg(statistic) for width in (5, 14, 40)}
    assert status(audited(table.assign(**features)), RULE) == "pass"


def test_the_finding_gives_the_shift_and_the_worth():
    result = audited(by_shop(panel(), FORMULAS["centred"][0]), {"known_before": ["f", "price"]})
    assert (result.verdict, "by 3" in finding(result, RULE, "f").remedy) == ("fail", True)
    worth = result.features[-1].worth
    assert worth.features == ["f"] and worth.with_leaks.value > worth.without.value + 0.5


def test_the_empty_last_rows_of_a_lead_do_not_hide_its_worth():
    table = by_shop(panel(), FORMULAS["centred"][0])
    table["lag"] = table.groupby("shop").y.shift(6)
    worth = next(feature.worth for feature in audited(table).features if feature.name == "f")
    assert table[table.split == "test"].f.isna().mean() > 0.1
    assert worth.drop.low > 0


def test_a_feature_that_the_model_does_not_use_is_a_note():
    table = by_shop(panel(), FORMULAS["lead"][0])
    result = run(table, PANEL, {"score": None, "value": "p", "features": ["price"]})
    assert (status(result, RULE, "f"), result.is_overstated) == ("note", False)


def test_a_file_that_is_shuffled_scaled_and_rounded():
    table = by_shop(panel(), FORMULAS["unshifted"][0])
    table["f"] = ((table.f - 90) / 30).round(4)
    found = finding(audited(saved(table.sample(frac=1, random_state=0))), RULE, "f")
    assert found.status == "fail" and "up to a scale and an offset" in found.message


@pytest.mark.parametrize(("lag", "expected"), [(1, "late"), (2, "late"), (3, "verified")])
def test_a_lag_must_be_as_long_as_the_horizon(lag, expected):
    table = by_shop(panel(), lambda y: y.shift(lag))
    assert timing(audited(table, {"horizon": "3 months", "as_of": "2030-01-01"})) == expected


@pytest.mark.parametrize(("shift", "expected"), [(0, "late"), (1, "verified")])
def test_one_series_with_no_entity(shift, expected):
    table = panel(1, 900).drop(columns="shop").assign(t=pd.date_range("2020", periods=900))
    result = audited(table.assign(f=table.y.shift(shift).rolling(28).mean()), entity=None)
    assert timing(result) == expected and "days" in result.features[-1].formula.words


@pytest.mark.parametrize(("shift", "expected"), [(0, "late"), (1, "verified")])
@pytest.mark.parametrize("classes", [2, 3])
def test_a_share_of_a_class(classes, shift, expected):
    table = panel().drop(columns="p")
    table["y"] = np.array(list("xyz"))[table.y.astype(int) % classes]
    table["f"] = (table.y == "y").groupby(table.shop).transform(lambda y: y.astype(int).shift(shift).rolling(6).mean())
    assert (
        timing(run(table, PANEL | ({"positive": "y"} if classes == 2 else {"task": "multiclass"}), False)) == expected
    )


@pytest.mark.parametrize(("closed", "expected"), [("right", "late"), ("left", "verified")])
def test_a_window_of_days_over_irregular_times(closed, expected):
    table = panel()
    table["t"] = pd.Timestamp("2024") + pd.to_timedelta(np.random.default_rng(0).uniform(0, 300, len(table)), "D")
    table = table.assign(t=table.t.dt.round("s")).sort_values(["shop", "t"])
    table["f"] = table.groupby("shop").rolling("30D", on="t", closed=closed).y.mean().to_numpy()
    assert timing(audited(table)) == expected


@pytest.mark.parametrize(
    ("keys", "column", "words"),
    [
        (lambda t: t.shop, "y", "mean of “y” over all rows with the same “shop”, later ones included"),
        (lambda t: t.shop, "price", "mean of “price” over all rows with the same “shop”, later ones included"),
        (lambda t: t.t, "y", "mean of “y” over all rows at the same time"),
        (lambda t: [t.shop, t.t.dt.year], "y", "mean of “y” over all rows with the same “shop” in the same year"),
    ],
)
def test_an_aggregate_over_a_lifetime_or_a_period(keys, column, words):
    table = panel()
    found = finding(audited(table.assign(f=table.groupby(keys(table))[column].transform("mean"))), RULE, "f")
    assert found.status == "fail" and words in found.message


def test_a_mean_over_the_training_rows_is_verified():
    table = panel()
    assert (
        timing(audited(table.assign(f=table.shop.map(table.query("split == 'train'").groupby("shop").y.mean()))))
        == "verified"
    )


@pytest.mark.parametrize(
    "build",
    [
        pytest.param(lambda t: t.assign(f=t.p), id="a good forecast"),
        pytest.param(
            lambda t: t.assign(f=t.index % 60, y=9 * (t.index % 60) + t.price, split="test"), id="the month's number"
        ),
        pytest.param(lambda t: t.assign(f=t.groupby("shop").price.shift(-1)), id="next month's price, as planned"),
        pytest.param(lambda t: t.assign(f=t.groupby("shop").y.transform("first")), id="the first outcome"),
        pytest.param(
            lambda t: by_shop(t.assign(y=t.shop * 7.0 + t.index % 60 * 2), lambda y: y.shift()), id="a steady trend"
        ),
        pytest.param(
            lambda t: by_shop(t.assign(y=t.y[t.index - t.index % 60 + t.index % 12].to_numpy()), lambda y: y.shift(11)),
            id="an exact cycle",
        ),
    ],
)
def test_what_only_resembles_the_future_is_not_accused(build):
    assert RULE not in {rule for rule, _ in problems(audited(build(panel())))}


def test_a_formula_that_fails_on_some_evaluated_rows_is_not_verified():
    table = by_shop(panel(200), lambda y: y.shift())
    table.loc[table.index[-3:], "f"] = table.y
    assert timing(audited(table)) == "declared"


def test_a_verified_feature_is_no_suspect_however_strong():
    table = panel(200).assign(y=lambda t: t.y + 500 * t.shop)
    lagged = by_shop(table, lambda y: y.shift())
    assert ("leakage.suspect", "f") not in problems(audited(lagged))
    assert status(audited(lagged.assign(f=lagged.f + lagged.price)), "leakage.suspect", "f") == "warn"


def test_without_a_time_nothing_is_claimed():
    assert status(audited(by_shop(panel(), lambda y: y.shift(-1)), time=None), RULE) == "unchecked"
