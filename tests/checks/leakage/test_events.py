"""Aggregates are computed by joining every decision with every record, and filtering."""

import numpy as np
import pandas as pd
import pytest

import audit
from tests.checks.leakage.tables import aggregate, customers, events_spec
from tests.helpers import differences, finding, saved, status

RULE, SUM = "leakage.events", {"sum": "amount", "window": "30d"}
TABLE, PAYMENTS = customers()
EVALUATED = TABLE.split == "test"


def audited(feature, *arguments, table=TABLE, payments=PAYMENTS, **events):
    return audit.run(events_spec(table.assign(f=feature), payments, *arguments, **events))


def window(statistic, start, end):
    return aggregate(TABLE, PAYMENTS, statistic, start, end)


@pytest.mark.parametrize("statistic", ["count", "sum", "mean", "min", "max", "median", "std"])
def test_a_declared_aggregate_is_verified_or_shown_to_be_late(statistic):
    definition = {statistic: "amount", "window": "60d"}
    honest = audited(window(statistic, -60, 0), definition)
    assert (status(honest, RULE, "f"), honest.features[0].timing) == ("pass", "verified")
    found = finding(audited(window(statistic, -60, 14), definition), RULE, "f")
    assert found.status == "fail" and "That window ends 14 days late." in found.message


def test_only_the_rows_that_are_late_are_counted():
    honest, late = window("sum", -30, 0), window("sum", 0, 30)
    is_backfilled = TABLE.who % 5 == 0
    found = finding(audited(honest.mask(is_backfilled, late), SUM), RULE, "f")
    assert found.evidence["rows"] == (EVALUATED & is_backfilled & (honest != late)).sum()
    assert "That window ends 30 days late." in found.message


@pytest.mark.parametrize(
    ("statistic", "start", "end", "words"),
    [
        ("sum", -np.inf, np.inf, "the sum of “amount” at any time"),
        ("count", -45, 45, "the number of records from 45 days before the decision to 45 days after"),
        ("max", -np.inf, 10, "the maximum of “amount” up to 10 days after"),
    ],
)
def test_an_undeclared_aggregate_is_found(statistic, start, end, words):
    found = finding(audited(window(statistic, start, end)), RULE, "f")
    assert found.status == "fail" and words in found.message
    honest = audited(window(statistic, start, 0))
    assert (status(honest, RULE), honest.features[0].timing) == ("pass", "verified")


def test_an_undeclared_count_of_one_kind_of_record():
    feature = aggregate(TABLE, PAYMENTS.query("kind == 'cash'"), "count", -np.inf, np.inf)
    assert "records where “kind” is “cash”" in finding(audited(feature), RULE, "f").message


def test_a_value_that_is_like_an_identifier_is_not_named():
    payments = PAYMENTS.assign(kind=PAYMENTS.kind + "@example.com")
    feature = aggregate(TABLE, payments.query("kind == 'cash@example.com'"), "count", -np.inf, np.inf)
    result = audited(feature, payments=payments)
    assert status(result, RULE, "f") == "fail" and "example.com" not in result.model_dump_json()


def test_records_that_were_loaded_after_the_decision():
    payments = PAYMENTS.assign(loaded=PAYMENTS.paid + pd.to_timedelta(PAYMENTS.index % 20, "D"))
    as_known, with_all = aggregate(TABLE, payments, "sum", -30, 0, known_by="loaded"), window("sum", -30, 0)
    assert status(audited(as_known, SUM, payments=payments, recorded="loaded"), RULE, "f") == "pass"
    found = finding(audited(with_all, SUM, payments=payments, recorded="loaded"), RULE, "f")
    assert (found.status, found.evidence["rows"]) == ("fail", (EVALUATED & (as_known != with_all)).sum())


def test_days_since_the_last_record():
    pairs = TABLE.reset_index().merge(PAYMENTS, on="who")
    definition = {"days_since": "last"}
    honest = (TABLE.t - pairs.query("paid < t").groupby("index").paid.max()).dt.days
    assert status(audited(honest, definition), RULE, "f") == "pass"
    assert status(audited((TABLE.t - pairs.groupby("index").paid.max()).dt.days, definition), RULE, "f") == "fail"


def test_a_definition_that_does_not_reproduce_warns_and_names_the_window_that_does():
    found = finding(audited(window("sum", -90, 0), SUM), RULE, "f")
    assert found.status == "warn" and "They match the sum of “amount” from 90 days before" in found.message
    assert status(audited(TABLE.p * 100, SUM), RULE, "f") == "warn"


@pytest.mark.parametrize(("end", "expected"), [(0, "pass"), (1, "warn"), (2, "fail")])
def test_dates_leave_the_day_of_the_decision_open(end, expected):
    table, payments = TABLE.assign(t=TABLE.t.dt.normalize()), PAYMENTS.assign(paid=PAYMENTS.paid.dt.normalize())
    result = audited(aggregate(table, payments, "sum", -30, end), SUM, table=table, payments=payments)
    assert status(result, RULE, "f") == expected


def test_records_in_another_time_zone():
    table = TABLE.assign(t=TABLE.t.dt.tz_localize("Asia/Tokyo").dt.tz_convert("UTC"))
    assert (
        status(audited(window("sum", -30, 0), SUM, table=table, read={"timezone": "Asia/Tokyo"}), RULE, "f") == "pass"
    )


def test_a_saved_file_gives_the_result_of_the_frame():
    late, file = window("sum", -30, 7), saved(PAYMENTS.sample(frac=1, random_state=0), sep=";", decimal=",")
    assert differences(audited(late, SUM, payments=file), audited(late, SUM)) == []


@pytest.mark.parametrize(
    ("definition", "options", "words"),
    [
        ({"sum": "amount", "mean": "amount"}, {}, "give one statistic"),
        ({"sum": "amount", "window": "0d"}, {}, "longer than nothing"),
        ({"sum": "amonut"}, {}, "amount"),
        ({"sum": "kind"}, {}, "kind"),
        (None, {"features": {"g": SUM}}, "'g'"),
        (None, {"time": "when"}, "'when'"),
        (None, {"payments": PAYMENTS.drop(columns="who")}, "'who'"),
        (None, {"payments": PAYMENTS[:0]}, "no rows"),
        (None, {"payments": PAYMENTS.assign(who=PAYMENTS.who + 10_000)}, "no dated record belongs to an entity"),
    ],
)
def test_bad_input_is_refused_by_name(definition, options, words):
    with pytest.raises(audit.InputError, match=words):
        audited(TABLE.p, definition, **options)
