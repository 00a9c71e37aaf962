"""A total is told by its arithmetic, and a case is never taken for one."""

import numpy as np
import pandas as pd
import pytest

from audit.io.sums import condense, find_totals
from tests.helpers import VALUE, differences, refusal, run, saved, sound


def sales(sizes=(150, 100, 150), seed=0):
    random = np.random.default_rng(seed)
    y = random.integers(20, 90, sum(sizes))
    store = np.repeat([f"store {at:03}" for at in range(len(sizes))], sizes)
    return pd.DataFrame({"store": store, "y": y, "p": (y + random.normal(0, 9, len(y))).round(2)})


def total(rows, label="Итого"):
    return pd.DataFrame({"store": [label], "y": [rows.y.sum()], "p": [round(rows.p.sum(), 2)]})


def by_store(table, above=False):
    groups = [[rows, total(rows, f"{name} 集計")] for name, rows in table.groupby("store", sort=False)]
    return pd.concat([part for group in groups for part in group[:: -1 if above else 1]])


def in_halves(table):
    halves = [table[table.store < "store 002"], table[table.store >= "store 002"]]
    return pd.concat([part for half in halves for part in (by_store(half), total(half))])


LAYOUTS = {
    "at the foot": lambda table: pd.concat([table, total(table)]),
    "with no label": lambda table: pd.concat([table, total(table, None)]),
    "on top": lambda table: pd.concat([total(table), table]),
    "sorted into the middle": lambda table: pd.concat([table[:77], total(table), table[77:]]),
    "with rows added below": lambda table: pd.concat([table[:300], total(table[:300]), table[300:]]),
    "of the outcome alone": lambda table: pd.concat([table, total(table).assign(p=None)]),
    "beside a mean": lambda table: pd.concat([table, total(table).assign(p=round(table.p.mean(), 1))]),
    "rounded": lambda table: pd.concat([table, total(table).round()]),
    "subtotals": by_store,
    "subtotals above": lambda table: by_store(table, above=True),
    "subtotals and a total": lambda table: pd.concat([by_store(table), total(table)]),
    "a total on top of subtotals": lambda table: pd.concat([total(table), by_store(table)]),
    "a summary by store": lambda table: pd.concat([table, *(total(rows) for _, rows in table.groupby("store"))]),
    "three levels": lambda table: pd.concat([in_halves(table), total(table)]),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("sizes", [(150, 100, 150), (1, 2, 3, 5, 1, 8) * 20])
def test_totals_give_the_clean_result(layout, sizes):
    table = sales(sizes)
    written = LAYOUTS[layout](table)
    result = run(saved(written), model=VALUE)
    assert differences(result, run(table, model=VALUE)) == []
    assert result.provenance.inputs[0].skipped == len(written) - len(table)


def test_the_data_section_tells_which_rows_of_a_workbook_were_totals():
    by_store(sales()).to_excel("data.xlsx", index=False)
    page = run("data.xlsx", model=VALUE).save("out", "html")[0].read_text()
    assert "totals stand in rows 151, 252 and 403" in page.split('<section id="data"')[1].split("</section>")[0]


def test_a_count_of_positives_and_a_total_of_another_column():
    table = sound(400).round(4).assign(a=lambda rows: (100 * rows.a.abs()).round(2))
    for cells in ({"y": table.y.sum()}, {"a": table.a.sum(), "b": "合计"}):
        assert differences(run(saved(pd.concat([table, pd.DataFrame([cells])]))), run(table)) == []


def test_each_file_may_have_its_own_total_or_none():
    table = sales()
    for at, (_, rows) in enumerate(table.groupby("store")):
        saved(pd.concat([rows, total(rows)]) if at else rows, f"parts/{at}.csv")
    assert differences(run("parts", model=VALUE), run(table, model=VALUE)) == []


UNCLEAR = {
    "subtotals sorted away from their rows": lambda table: pd.concat([by_store(table), total(table)]).sample(
        frac=1, random_state=0
    ),
    "a total of rows that are gone": lambda table: pd.concat([table[30:], total(table)]),
    "a count below the total": lambda table: pd.concat([table, total(table), total(table).assign(y=400, p=400)]),
}


@pytest.mark.parametrize("layout", UNCLEAR)
def test_totals_that_cannot_all_be_told_stop_the_audit_and_the_spec_can_keep_them(layout):
    written = UNCLEAR[layout](sales())
    assert "dataset.read.totals" in refusal(saved(written), model=VALUE)
    assert run("data.csv", {"read": {"totals": "keep"}}, VALUE).rows.read == len(written)


def test_a_frame_loses_its_totals_as_its_file_does():
    assert differences(run(by_store(sales()).reset_index(drop=True), model=VALUE), run(sales(), model=VALUE)) == []


@pytest.mark.parametrize("name", ["Total", "Sum", "TOTAL SA", "SUM-0400"])
def test_a_complete_row_is_never_dropped_for_its_first_word(name):
    table = sales()
    table.loc[399, "store"] = name
    assert run(saved(table), model=VALUE).rows.read == 400


CASES = {
    "counts": lambda random, n: random.poisson(1.5, n),
    "rare counts": lambda random, n: random.poisson(0.05, n),
    "signed": lambda random, n: random.integers(-3, 4, n),
    "heavy tails": lambda random, n: random.pareto(0.8, n).round(),
    "changes": lambda random, n: random.standard_t(2, n).round(1),
    "rising": lambda random, n: np.arange(n) / 7,
    "rows in pairs": lambda random, n: random.random(n).repeat(2)[:n],
}


@pytest.mark.parametrize("kind", CASES)
def test_cases_are_not_taken_for_totals(kind):
    for seed in range(100):
        random, rows = np.random.default_rng(seed), (5, 12, 60, 500)[seed % 4]
        y, other = (CASES[kind](random, rows).astype(float) for _ in range(2))
        values = np.c_[y, y if seed % 3 else other]
        assert find_totals(values, np.ones(rows, int), 2, "").tolist() == []


def test_among_more_rows_than_are_tried_the_totals_are_still_found():
    values = by_store(sales((4000, 3000, 5000)))[["y", "p"]].to_numpy(float)
    starts, kept = condense(values, 500)
    assert len(kept) <= 501
    assert starts[find_totals(kept, np.diff(np.r_[starts, len(values)]), 2, "")].tolist() == [4000, 7001, 12002]
