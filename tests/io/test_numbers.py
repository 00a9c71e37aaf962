"""Which mark is the decimal one, and what counts as missing."""

import numpy as np
import pandas as pd
import pytest

from tests.helpers import VALUE, differences, finding, refusal, run, saved, sound

RANDOM = np.random.default_rng(0)
Y = RANDOM.integers(20, 90, 400)
FRACTIONS = pd.DataFrame({"y": Y, "p": (Y + RANDOM.normal(0, 2, 400)).round(3)})
THOUSANDS = (FRACTIONS * 30).round().astype(int)
GROUPED = THOUSANDS.map(lambda value: f"{value:,}".replace(",", "."))


def error(table):
    return pytest.approx((table.y - table.p).abs().mean())


def mae(source, **read):
    return run(source, {"read": read}, VALUE).metrics["mae"].value


@pytest.mark.parametrize("separator", [",", "\t"])
@pytest.mark.parametrize("tags", [["1,2", "3", "2,5"], ["4,17", "see note", "x"], ["1.234.567", "none"]])
def test_a_text_column_does_not_set_the_decimal_mark(separator, tags):
    table = FRACTIONS.assign(tags=np.resize(tags, 400))
    assert mae(saved(table, sep=separator, float_format="%.3f")) == error(FRACTIONS)


@pytest.mark.parametrize("separator", [";", "\t", ","])
def test_points_beside_whole_numbers_are_ambiguous(separator):
    saved(GROUPED.assign(month=[f"{row % 12 + 1:02}.{2018 + row // 50}" for row in range(400)]), sep=separator)
    assert "dataset.read.decimal" in refusal("data.csv", model=VALUE)
    assert mae("data.csv", decimal=",") == error(THOUSANDS)


def test_a_column_that_surely_holds_numbers_settles_the_others():
    ratio = [f"{value:.4f}".replace(".", ",") for value in RANDOM.random(400)]
    assert mae(saved(GROUPED.assign(ratio=ratio), sep=";")) == error(THOUSANDS)
    for separator in ",;":
        saved(FRACTIONS.assign(ratio=ratio), sep=separator, float_format="%.3f")
        assert "dataset.read.decimal" in refusal("data.csv", model=VALUE)


@pytest.mark.parametrize(("separator", "mark", "typed"), [(",", ".", "52,5"), (";", ".", "52,5"), (";", ",", "52.5")])
def test_one_mistyped_cell_does_not_turn_fractions_into_thousands(separator, mark, typed):
    table = FRACTIONS.assign(p=[typed, *(f"{p:.3f}".replace(".", mark) for p in FRACTIONS.p[1:])])
    assert "dataset.read.decimal" in refusal(saved(table, sep=separator), model=VALUE)


def test_one_countrys_file_does_not_settle_anothers():
    source = {"train": saved(THOUSANDS + 0.25, "us.csv"), "test": saved(GROUPED, "de.csv", sep=";")}
    assert "dataset.read.decimal" in refusal(source, model=VALUE)


def test_the_dash_of_excels_accounting_format_is_zero():
    assert mae(saved("y,p\n -   , $2.00 \n $-   , $4.00 \n-, $9.00 \n")) == 3


def test_one_late_cell_or_another_file_settles_the_whole_column():
    table = pd.concat([GROUPED] * 10 + [pd.DataFrame({"y": ["1.000"], "p": ["999,5"]})], ignore_index=True)
    expected = (10 * (THOUSANDS.y - THOUSANDS.p).abs().sum() + 0.5) / 4001
    assert mae(saved(table, sep=";")) == pytest.approx(expected)
    saved(table[:3000], "parts/0.csv", sep=";"), saved(table[3000:], "parts/1.csv", sep=";")
    assert mae("parts") == pytest.approx(expected)


def test_an_ambiguous_feature_stops_the_audit_and_an_ambiguous_id_does_not():
    table = sound(400).assign(p=lambda rows: rows.p > 0.2, a=GROUPED.y, b=[f"1.{row:03}" for row in range(400)])
    saved(table, sep=";")
    model = {"score": None, "predicted": "p"}
    assert "Column 'a'" in refusal("data.csv", {"id": "b"}, model)
    assert run("data.csv", {"id": "b", "ignore": "a"}, model).rows.evaluated == 400


@pytest.mark.parametrize("code", [".", ".a", ".Z", "._", "#NULL!", "#N/A", "#DIV/0!", "#NV", "NA", " "])
@pytest.mark.parametrize("share", [0.12, 0.9])
def test_a_missing_code_is_missing_at_any_share(code, share):
    table = sound(600).round(4).assign(g=np.arange(600) % 3)
    gaps = np.random.default_rng(1).random((600, 5)) < [share, 0, 0.05, 0.05, 0.2]
    clean = run(table.mask(gaps), {"segments": "g"})
    assert differences(run(saved(table.mask(gaps), na_rep=code), {"segments": "g"}), clean) == []


def test_a_few_unknown_codes_leave_many_numbers_numeric():
    table = sound().round(4).astype({"a": object})
    table.loc[:1999, "a"] = np.resize(["A", "R", "k.A."], 2000)
    result = run(saved(table))
    assert (result.features[0].kind, finding(result, "data.stray-text", "a").evidence) == ("number", {"rows": 2000})


@pytest.mark.parametrize(
    ("name", "is_missing"), [(str, True), ("C-{}".format, True), (lambda n: "D" + chr(65 + n), False)]
)
def test_na_in_an_entity_column_is_nobody_unless_it_is_namibia(name, is_missing):
    who = [name(row % 20) if row >= 100 else "NA" for row in range(600)]
    assert run(saved(sound(600).assign(who=who)), {"entity": "who"}).data.entities == (120 if is_missing else 21)
