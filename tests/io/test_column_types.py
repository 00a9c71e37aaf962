"""What Arrow, pandas and polars would do to a value, if left to their defaults."""

from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from tests.helpers import VALUE, finding, refusal, run, sound, values

TABLE = sound(400, level=0).assign(id=range(400))


def test_an_entity_that_one_file_holds_as_a_float_is_the_same_entity():
    train = TABLE.assign(who=10**11 + TABLE.id)
    test = sound(400, seed=1).assign(id=range(400), who=np.r_[np.nan, train.who[1:]])
    train.to_csv("train.csv", index=False)
    for source in (train, "train.csv"):
        result = run({"train": source, "test": test}, {"entity": "who"})
        assert finding(result, "leakage.overlap", "entities").evidence["rows"] == 399


def test_ids_that_a_spreadsheet_rounded_are_refused():
    assert "digits may have been lost" in refusal(TABLE.assign(who="1.23457E+17"), {"entity": "who"})


def test_a_decimal_comma_holds_in_a_frame_and_in_parquet():
    table = TABLE.assign(p=[f"{p:.4f}".replace(".", ",") for p in TABLE.p], w=["1.250", "750"] * 200)
    table.to_parquet("data.parquet")
    for source in (table, "data.parquet"):
        assert sum(run(source, {"weight": "w"}).confusion_weighted.values()) == 200 * (1250 + 750)


def test_real_numbers_among_typed_ones_keep_their_value():
    table = pd.DataFrame({"y": [7.801, 3.125, 2.5], "p": [7.801, 3.125, "2,5"]})
    assert run(table, model=VALUE).metrics["mae"].value == 0


@pytest.mark.parametrize("store", [np.float16, np.float32, lambda p: pd.arrays.SparseArray(np.float32(p))])
@pytest.mark.parametrize("threshold", [0.1, 0.7])
def test_a_narrow_float_meets_the_threshold_that_it_prints_as(store, threshold):
    table = TABLE.assign(p=store(np.where(TABLE.y, threshold, 0.02)))
    assert run(table, model={"threshold": threshold}).metrics["recall"].value == 1


def test_a_year_of_daily_folders():
    for day, rows in TABLE.groupby(TABLE.id // 2):
        Path(f"lake/day=d{day}").mkdir(parents=True)
        rows.to_csv(f"lake/day=d{day}/0.csv", index=False)
    assert values(run("lake")) == values(run(TABLE))


def test_durations_in_two_units_do_not_drift():
    wait = pd.to_timedelta(TABLE.id, "D")
    result = run({"train": TABLE.assign(wait=wait.dt.as_unit("ns")), "test": TABLE.assign(wait=wait.dt.as_unit("s"))})
    assert result.features[-1].drift.psi == 0


@pytest.mark.parametrize(
    ("column", "names"),
    [
        (pd.period_range("2024-01", periods=2, freq="M").repeat(200), ["2024-01", "2024-02"]),
        (pd.cut(TABLE.id, [-1, 199, 399]), ["(-1, 199]", "(199, 399]"]),
        ([Decimal("0E-9"), Decimal("1.000000000")] * 200, ["0", "1"]),
        ([UUID(int=1), UUID(int=2)] * 200, [str(UUID(int=1)), str(UUID(int=2))]),
    ],
)
def test_a_segment_is_named_as_it_prints(column, names):
    assert [each.name for each in run(TABLE.assign(g=column), {"segments": "g"}).segments[0].slices] == names


def test_a_null_among_a_dictionarys_values_is_empty():
    chunks = [pa.DictionaryArray.from_arrays([0, 1] * 100, words) for words in (["a", None], ["c", "a"])]
    result = run(pa.table(TABLE).append_column("g", pa.chunked_array(chunks)), {"segments": "g"})
    assert {each.name: each.rows for each in result.segments[0].slices} == {"a": 200, "c": 100, "(empty)": 100}


def test_a_date_among_times_leaves_them_their_clocks_and_zones():
    times = pd.Series([date(2024, 1, 1), *[datetime(2024, 1, 1, 18)] * 399], dtype=object)
    dataset = {"time": "t", "split": {"test_from": "2024-01-01T12:00"}}
    assert run(TABLE.assign(t=times), dataset).rows.evaluated == 399
    times[0] = pd.Timestamp("2024-01-01", tz="Asia/Tokyo")
    assert "read.timezone" in refusal(TABLE.assign(t=times), dataset)


def test_an_index_that_parquet_keeps_as_a_note_is_a_column():
    TABLE.drop(columns=["p", "id"]).rename_axis("id").to_parquet("data.parquet")
    assert values(run("data.parquet", {"id": "id"}, {"source": TABLE[::-1]})) == values(run(TABLE))


def test_polars_lists_are_read_and_a_lazy_frame_is_refused():
    table = pl.from_pandas(TABLE).with_columns(tags=pl.Series([["a"]] * 400))
    assert values(run(table)) == values(run(TABLE))
    assert "Collect it" in refusal(table.lazy())
