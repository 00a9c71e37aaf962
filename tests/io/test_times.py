"""Placeholders, short years, epochs and periods."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import audit
from tests.helpers import command, dated, differences, refusal, run, saved, sound, status, write_spec

YEAR = dated(6000).drop(columns="split").round({"a": 4, "b": 4, "p": 6})
COLLAPSING = YEAR.assign(p=YEAR.p.where(YEAR.t.dt.month < 12, YEAR.p[::-1].to_numpy()))
TIMED = {"time": "t"}
PLACEHOLDERS = [
    "1900-01-01",
    "1899-12-30",
    "1970-01-01 00:00:00",
    "0001-01-01",
    "9999-12-31 23:59:59.999999",
    "infinity",
]


def with_times(table, text, rows):
    return table.assign(t=table.t.astype(str).mask(table.index.isin(rows), text))


@pytest.mark.parametrize("placeholder", [*PLACEHOLDERS, "0000-00-00 00:00:00"])
@pytest.mark.parametrize("zone", [None, "America/New_York"])
def test_a_placeholder_for_the_time_of_a_prediction_is_no_time(placeholder, zone):
    dataset, rows = TIMED | {"read": {"timezone": zone}}, range(0, 6000, 5)
    result = run(saved(with_times(COLLAPSING, placeholder, rows)), dataset)
    assert differences(result, run(with_times(COLLAPSING, None, rows), dataset)) == []
    assert (status(result, "stability.periods"), len(result.periods.slices)) == ("warn", 12)


@pytest.mark.parametrize(("typo", "name"), [("2015-03-04", "before 2025-01-01"), ("2052-03-04", "from 2026-01-01")])
def test_a_mistyped_year_gets_a_period_of_its_own(typo, name):
    result = run(with_times(COLLAPSING, typo, [5]), TIMED)
    rows = {each.name: each.rows for each in result.periods.slices}
    assert (status(result, "stability.periods"), len(rows), rows[name]) == ("warn", 13, 1)


def test_1970_is_a_real_date_in_a_long_series():
    table = sound(600).assign(t=pd.date_range("1950", periods=600, freq="MS"))
    assert sum(each.rows for each in run(table, TIMED).periods.slices) == 600


@pytest.mark.parametrize("placeholder", PLACEHOLDERS)
@pytest.mark.parametrize("zone", [None, "Pacific/Auckland"])
def test_a_placeholder_keeps_its_side_as_a_timestamp_or_a_feature(placeholder, zone):
    odd = np.where(YEAR.y, placeholder, YEAR.t.astype(str))
    table, dataset = YEAR.assign(known=odd, ends=odd, ended=odd), TIMED | {"read": {"timezone": zone}}
    result = run(saved(table), dataset, timing={"known_at": {"a": "known"}, "outcome_at": "ended"})
    assert result.features[0].timestamps.rows == (YEAR.y.sum() if placeholder > "9" else 0)
    assert result.features[0].timestamps.unknown == (YEAR.y.sum() if "1" < placeholder < "2" else 0)
    assert (result.features[-1].kind, result.leakage.outcome_first.rows) == ("date", 0)
    result.save("out", "html")


@pytest.mark.parametrize(
    ("far", "options"),
    [
        (pa.array([253402214400] * 6000, pa.timestamp("s")), {"use_deprecated_int96_timestamps": True}),
        (pa.array([2**63 - 1] * 6000, pa.timestamp("us")), {}),
        (pa.array([2**31 - 1] * 6000, pa.date32()), {}),
    ],
)
def test_the_far_future_in_parquet_does_not_wrap(far, options):
    pq.write_table(pa.table(YEAR).append_column("known", far), "data.parquet", **options)
    assert run("data.parquet", TIMED, timing={"known_at": {"a": "known"}}).features[0].timestamps.rows == 6000


@pytest.mark.parametrize("pattern", ["%y-%m-%d", "%d/%m/%y", "%d.%m.%y %H:%M"])
def test_two_digit_years_are_ambiguous(pattern):
    saved(YEAR, date_format=pattern)
    for dataset in (TIMED, {}):  # as a feature too
        assert "dataset.read.date_format" in refusal("data.csv", dataset)
    assert run("data.csv", TIMED | {"read": {"date_format": pattern}}).data.period == ("2025-01-01", "2025-12-27")


def test_two_digit_years_of_birth_are_in_the_past():
    born = pd.Series(pd.date_range("1935", "2005", periods=6000)).dt.strftime("%m/%d/%y")
    assert run(YEAR.assign(born=born), TIMED).features[-1].suspicion is None


def test_other_dates_show_the_order_of_day_and_month_for_a_feature_but_not_for_the_time():
    saved(YEAR.assign(t=YEAR.t.dt.strftime("%d/%m/%Y"), month=YEAR.t.dt.strftime("01/%m/%Y")))
    assert run("data.csv", TIMED).features[-1].kind == "date"
    assert "dataset.read.date_format" in refusal("data.csv", {"time": "month"})


def test_versions_are_no_dates():
    assert run(YEAR.assign(version=["2.1.10", "2.1.11", "2.2.10"] * 2000)).features[-1].kind == "category"


def test_a_placeholder_of_the_owners_own_on_many_rows_leaves_the_periods():
    assert status(run(with_times(COLLAPSING, "2049-12-31", range(0, 6000, 4)), TIMED), "stability.periods") == "warn"


def test_the_year_9999_in_seconds_is_a_placeholder_too():
    table = YEAR.assign(t=YEAR.t.dt.as_unit("s").astype("int64").mask(YEAR.index == 3, 253402300799))
    assert run(table, TIMED | {"read": {"date_format": "unix"}}).data.period == ("2025-01-01", "2025-12-27")


def test_seconds_beside_milliseconds():
    seconds = YEAR.t.dt.as_unit("s").astype("int64")
    table = YEAR.assign(t=seconds, known=np.where(YEAR.index % 3, seconds * 1000, seconds + 60))
    result = run(table, TIMED | {"read": {"date_format": "unix"}}, timing={"known_at": {"a": "known"}})
    assert result.features[0].timestamps.rows == 2000


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_an_epoch_has_one_unit_for_the_whole_column(unit):
    times = pd.Series(pd.date_range("1955", periods=600, freq="MS", tz="UTC"))
    table = sound(600).assign(t=times.dt.as_unit(unit).astype("int64"))
    for source in (table, saved(table)):
        assert (
            differences(run(source, TIMED | {"read": {"date_format": "unix"}}), run(table.assign(t=times), TIMED)) == []
        )
    assert "unix" in refusal(table, TIMED)


@pytest.mark.parametrize("frequency", ["D", "W", "M", "Q", "Q-MAR", "Y"])
def test_a_period_reads_alike_in_a_process_that_has_never_seen_one(frequency):
    table = sound(600).assign(t=pd.period_range("2001", periods=12, freq=frequency).repeat(50))
    table.to_parquet("data.parquet")
    settings = ["--set", "dataset.source=data.parquet", "--set", "dataset.time=t"]
    command("run", write_spec(), "--out", "out", "--format", "json", *settings)
    starts = tuple(str(table.t[row].start_time.date()) for row in (0, 599))
    assert audit.load("out").data.period == run(table, TIMED).data.period == starts
