import struct
import zipfile

from openpyxl import Workbook, load_workbook

from tests.helpers import VALUE, refusal, run, sound, status, values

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


def test_a_far_cell_that_is_only_formatted_does_no_harm():
    book = load_workbook(saved(ROWS))
    book.active["XFD1048576"].number_format = "0.00"
    book.save("data.xlsx")
    assert run("data.xlsx").rows.read == 60


def record(kind, body=b""):
    """Of the binary format, whose type and length are written seven bits to a byte."""
    return b"".join(bytes([n] if n < 128 else [n & 127 | 128, n >> 7]) for n in (kind, len(body))) + body


def wide(text):
    return struct.pack("<I", len(text)) + text.encode("utf-16-le")


def test_a_binary_workbook_with_a_chart_sheet():
    cells = b""
    for number, row in enumerate(ROWS):
        cells += record(0, struct.pack("<I13x", number))
        for at, cell in enumerate(row):
            place = struct.pack("<II", at, 0)
            cells += (
                record(8, place + wide(cell) + bytes(2)) if number == 0 else record(5, place + struct.pack("<d", cell))
            )
    kinds = ("chartsheet", "worksheet")
    sheets = b"".join(
        record(156, struct.pack("<II", 0, at + 1) + wide(kind) + wide(kind)) for at, kind in enumerate(kinds)
    )
    schemas = "http://schemas.openxmlformats.org"
    links = "".join(
        f'<Relationship Id="{kind}" Type="{schemas}/officeDocument/2006/relationships/{kind}" Target="{kind}s/1.bin"/>'
        for kind in kinds
    )
    size = record(148, struct.pack("<4I", 0, 60, 0, 3))
    with zipfile.ZipFile("data.xlsb", "w") as book:
        book.writestr("xl/workbook.bin", record(131) + record(143) + sheets + record(144) + record(132))
        book.writestr(
            "xl/_rels/workbook.bin.rels",
            f'<Relationships xmlns="{schemas}/package/2006/relationships">{links}</Relationships>',
        )
        book.writestr("xl/chartsheets/1.bin", record(129) + record(130))
        book.writestr("xl/worksheets/1.bin", record(129) + size + record(145) + cells + record(146) + record(130))
    assert values(run("data.xlsb")) == values(run(TABLE))
