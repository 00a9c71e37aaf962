from openpyxl import Workbook

from tests.helpers import VALUE, refusal, run, sound, status

TABLE = sound(60, level=0)
ROWS = [list(TABLE.columns), *map(list, TABLE.itertuples(index=False))]


def saved(rows, hidden=()):
    book = Workbook()
    old = book.create_sheet("old")
    old.sheet_state = "hidden"
    for sheet, content in ((book.active, rows), (old, hidden)):
        for row in content:
            sheet.append(row)
    book.save("data.xlsx")
    return "data.xlsx"


def test_a_hidden_sheet_is_read_only_by_name():
    saved([["a", "b", "y", "new score"], *ROWS[1:]], hidden=ROWS[:21])
    assert "no column 'p'" in refusal("data.xlsx")
    assert run("data.xlsx", {"read": {"sheet": "old"}}).rows.read == 20


def test_one_typed_cell_does_not_change_the_numbers_around_it():
    for typed, decimal in (("2,5", None), ("NA", ",")):
        saved([["y", "p"], [2.5, typed], [7.801, 7.801], [3.125, 3.125]])
        assert run("data.xlsx", {"read": {"decimal": decimal}}, VALUE).metrics["mae"].value == 0


def test_an_error_is_not_an_empty_cell():
    assert "row 61 holds '#NAME?'" in refusal(saved([*ROWS, [0, 0, 1, "#NAME?"], ROWS[1]]))
    assert run(saved([ROWS[0], ["#N/A"] * 4, *ROWS[1:]])).rows.left_out == {"missing_label": 1}


def test_a_formula_that_was_never_calculated_is_reported():
    saved([[*ROWS[0], "copy"], *([*row, "=C2"] for row in ROWS[1:])])
    assert status(run("data.xlsx"), "data.empty-feature", "copy") == "note"


def test_a_merged_cell_stands_for_each_of_its_rows():
    TABLE.assign(g=["north"] * 20 + ["south"] * 40, n=range(60)).set_index(["g", "n"]).to_excel("data.xlsx", startrow=2)
    slices = run("data.xlsx", {"segments": "g"}).segments[0].slices
    assert {each.name: each.rows for each in slices} == {"north": 20, "south": 40}
