"""Balances and payments that pile up after the decision, and the honest amounts that resemble them."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from audit.dataset.binning.amounts import amount_ratio, choose_ratios
from tests.helpers import finding, run

ROWS = 3000
RANDOM = np.random.default_rng(0)
LOAN = np.round(RANDOM.lognormal(9, 0.8, ROWS), -2) + 100
BAD = RANDOM.random(ROWS) < 0.2
PROGRESS, CHANCE = RANDOM.uniform(0.2, 0.95, ROWS), RANDOM.random(ROWS)
# Honest and strong, so that no feature is far ahead.
RIVALS = {name: 1.5 * BAD + RANDOM.normal(size=ROWS) for name in ("grade", "rate")}

PAID = LOAN * np.where(BAD, PROGRESS, 0.9 + 0.4 * CHANCE)
PRINCIPAL = LOAN * np.where(~BAD & (CHANCE < 0.4), 1, PROGRESS)  # the other good loans are still running
BALANCE = LOAN * np.where(np.where(BAD, 0.2, 0.97) > CHANCE, 0, PROGRESS)


def audited(columns, y=BAD, timing=None, **cutoffs):
    table = pd.DataFrame({"lent": LOAN, **columns, **RIVALS, "y": y.astype(int)})
    return run(table, model=False, timing=timing, rules={"leakage.suspect": cutoffs})


def shapes(*arguments, **options):
    features = audited(*arguments, **options).features
    return {feature.name: feature.suspicion.shape for feature in features if feature.suspicion}


@pytest.mark.parametrize(
    ("values", "shape", "words"),
    [
        (PAID, "ratio", "its ratio to “lent”"),
        (PRINCIPAL, "settled", "equals “lent”"),
        (BALANCE, "settled", "exactly 0"),
    ],
    ids=["paid", "principal", "balance"],
)
def test_the_running_amount_is_suspected_and_its_loan_is_not(values, shape, words):
    assert shapes({"x": values}) == shapes({"x": values}, ~BAD) == {"x": shape}
    assert words in finding(audited({"x": values}), "leakage.suspect", "x").message


def test_a_ratio_is_pictured_in_multiples_of_its_base():
    (suspicion,) = [feature.suspicion for feature in audited({"x": PAID}).features if feature.suspicion]
    assert all(label.count("times") for label in suspicion.labels)


def test_a_ratio_to_what_may_be_an_identifier_is_pictured_without_values():
    result = audited({"lent": LOAN[::-1], "loan": LOAN, "x": PAID})
    (suspicion,) = [feature.suspicion for feature in result.features if feature.suspicion]
    assert all(label.startswith("range") for label in suspicion.labels)


@pytest.mark.parametrize("cents", [0, 1])
def test_the_loan_is_not_accused_where_bad_loans_are_larger(cents):
    loan = LOAN * np.where(BAD, 1.3, 1) + cents * CHANCE[::-1]
    assert shapes({"lent": loan, "x": PRINCIPAL / LOAN * loan}) == {"x": "settled"}


def test_empty_values_zeros_and_few_loan_sizes_do_not_hide_a_payment():
    loan = np.random.default_rng(1).choice([0, 2000, 5000, 10_000, 20_000, 35_000], ROWS, p=[0.02, *[0.196] * 5])
    paid = np.where(np.arange(ROWS) % 30, PAID / LOAN * loan, np.nan)
    assert shapes({"lent": loan, "x": paid}) == {"x": "ratio"}


def test_a_ratio_to_a_late_amount_does_not_accuse_the_other():
    assert shapes({"x": PAID}, timing={"known_after": ["lent"]}) == {}


def test_an_honest_ratio_is_not_suspected():
    random = np.random.default_rng(1)
    burden = random.normal(0, 0.4, ROWS)
    assert shapes({"income": LOAN * np.exp(1 - burden)}, random.random(ROWS) < expit(4 * burden - 1.5)) == {}


def test_the_proportions_of_a_body_are_not_suspected():
    random = np.random.default_rng(1)
    length = random.normal(30, 5, ROWS)
    assert shapes({"length": length, "width": length * random.normal(0.4 + 0.04 * BAD, 0.01)}) == {}


def test_amounts_that_are_often_equal_or_zero_for_both_classes_are_not_suspected():
    funded = np.where(np.where(BAD, 0.7, 0.9) > CHANCE, LOAN, LOAN * PROGRESS)
    savings = np.where(CHANCE[::-1] < np.where(BAD, 0.8, 0.3), 0, LOAN[::-1])
    assert shapes({"funded": funded, "savings": savings}) == {}


@pytest.mark.parametrize(
    ("values", "cutoffs"),
    [
        (PAID, {"ratio_auc": 1}),
        (PAID, {"lead": 50}),
        (PRINCIPAL, {"common_coverage_beside_leak": 0.6}),
        (BALANCE, {"settled_share": 0.99}),
        (BALANCE, {"unsettled_share": 0.1}),
    ],
)
def test_a_stricter_cutoff_clears_a_running_amount(values, cutoffs):
    assert shapes({"x": values}, **cutoffs) == {}


def test_only_a_few_ratios_are_counted_however_many_are_related():
    payments = {f"paid {number}": PAID * (1 + number) for number in range(30)}
    chosen = choose_ratios({"lent": LOAN, **payments}, BAD.astype(int))
    assert [base for _, base in chosen] == ["lent"] * 6


def test_a_ratio_is_empty_where_it_has_no_meaning():
    quotient = amount_ratio(np.array([1, 0, np.inf, 1, 5999.99]), np.array([0, 0, 1, np.inf, 6000]))
    np.testing.assert_array_equal(quotient, [np.nan, np.nan, np.nan, np.nan, 1])
