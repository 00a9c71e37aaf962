"""However a text file is cut into blocks or files, the result is the same."""

import shutil
from itertools import pairwise
from unittest.mock import patch

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from hypothesis import given, settings
from hypothesis import strategies as st

import audit
from tests.helpers import VALUE, dated, differences, quantity, saved, spec_of, status

ROWS = 240
# Each column has a usual form, and a run of rows whose form decides how all the others are read.
FORMS = {
    "t": [
        ("{t:%Y-%m-%d} 00:00:00", "{t:%Y-%m-%d %H:%M:%S}"),
        ("01/{t:%m/%Y}", "13/{t:%m/%Y}"),
        ("01/{t:%m/%Y}", "02/{t:%m/%Y}"),
        ("{t:%Y-%m-%d}", "1900-01-01"),
        ("{t:%Y-%m-%d %H:%M}", "{t:%Y-%m-%d %H:%M}Z"),
    ],
    "a": [("{n}", "{a}"), ("1.{n:03}", "{n},5"), ("{a}", ".a"), ("{a}", "unknown"), ("", "{a}"), ("{n}", "n{n}")],
    "g": [("north", "North "), ("{k}", "NA"), ("x{k}", "NA")],
    "note": [("plain", 'two\nlines, "quoted"'), ('27" wide', "a\nb"), ("", "Total")],
    "who": [("{n}", "NA"), ("{n}", "00{n}")],
}


@st.composite
def tables(draw):
    numbers = quantity(ROWS).round(2).assign(t=dated(ROWS).t, n=np.arange(ROWS) % 90, k=np.arange(ROWS) % 3)
    table = numbers[["y", "p"]].assign(known=numbers.t.dt.strftime("%Y-%m-%d 06:00"))
    for name, forms in FORMS.items():
        usual, odd = draw(st.sampled_from(forms))
        run = range(start := draw(st.integers(0, ROWS - 1)), start + draw(st.sampled_from([1, 30, 150])))
        table[name] = [(odd if at in run else usual).format(**row) for at, row in enumerate(numbers.to_dict("records"))]
    size = draw(st.sampled_from([None, ROWS, 60]))
    groups = [table[start : start + size] for start in range(0, ROWS, size)] if size else []
    with_totals = [part for rows in groups for part in (rows, rows[["y", "p"]].sum().round(2).to_frame().T)]
    return pd.concat(with_totals or [table])


def outcome(source, **options):
    dataset = {"time": "t", "segments": "g", "entity": "who"}
    try:
        return audit.run(spec_of(source, dataset, VALUE, {"known_at": {"a": "known"}}), **options)
    except audit.InputError as error:
        return str(error)


def assert_same(cut, whole):
    if isinstance(cut, str) or isinstance(whole, str):
        assert cut == whole
    else:
        assert differences(cut, whole) == []


@given(tables(), st.sets(st.integers(1, ROWS - 1), min_size=1, max_size=5), st.sampled_from(",;"))
def test_any_cut_into_files(table, cuts, separator):
    shutil.rmtree("parts", ignore_errors=True)
    for start, end in pairwise([0, *sorted(cuts), len(table)]):
        saved(table[start:end], f"parts/{start}.csv", sep=separator)
    assert_same(outcome("parts"), outcome(saved(table, sep=separator)))


@settings(max_examples=settings().max_examples // 2)
@given(tables(), st.integers(1_000, 8_000), st.sampled_from(",;"))
def test_any_cut_into_blocks_on_a_cluster(client, table, size, separator):
    saved("Forecasts\n\n" + table.to_csv(index=False, sep=separator) + "\nSource: the warehouse\n")
    with patch("audit.io.cluster.PIECE_BYTES", size):
        assert_same(outcome("data.csv", cluster=client.scheduler.address), outcome("data.csv"))


def test_a_leak_fails_on_a_cluster_though_a_partition_holds_only_midnights(client):
    table = dated(400).assign(t=lambda rows: rows.t.dt.normalize(), known=lambda rows: rows.t + pd.Timedelta("6h"))
    table.loc[399, ["t", "known"]] = pd.Timestamp("2025-12-31 09:30")
    for start in (0, 200):
        saved(table[start : start + 200], f"parts/{start}.csv", date_format="%Y-%m-%d %H:%M")
        table[start : start + 200].to_parquet(f"parts/{start}.parquet")
    for source in ("parts/*.csv", "parts/*.parquet"):
        spec = spec_of(source, {"time": "t"}, timing={"known_at": {"a": "known"}})
        result = audit.run(spec, cluster=client.scheduler.address)
        assert (status(result, "leakage.timestamp", "a"), result.features[0].timestamps.rows) == ("fail", 399)


def test_columns_whose_types_differ_between_files(client):
    table, endless = dated(400).assign(flag=lambda rows: rows.y), pa.array([2**63 - 1] * 200, pa.timestamp("us"))
    pq.write_table(pa.table(table[:200].astype({"flag": bool})).append_column("known", endless), "0.parquet")
    table[200:].assign(known=table.t.dt.date - pd.Timedelta("1D")).to_parquet("1.parquet", index=False)
    spec = spec_of("*.parquet", {"time": "t", "segments": "flag"}, timing={"known_at": {"a": "known"}})
    whole = audit.run(spec)
    assert (whole.features[0].timestamps.rows, whole.features[-1].strength, whole.features[-1].stray) == (200, 1, 0)
    assert differences(audit.run(spec, cluster=client.scheduler.address), whole) == []


def test_a_copy_is_found_though_only_one_of_the_two_is_cut_into_blocks(client):
    saved(dated(600), "parts/a.csv")
    dated(600).to_csv("parts/a.csv.gz", index=False)
    with patch("audit.io.cluster.PIECE_BYTES", 10_000):
        result = audit.run(spec_of("parts"), cluster=client.scheduler.address)
    assert (result.rows.read, status(result, "data.repeated-file", "a.csv.gz")) == (600, "warn")
