"""Files as people, Windows and spreadsheets save them give the clean file's result, or a message that names the
cause."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from openpyxl import Workbook

import audit
from audit.io.clock import to_index
from audit.io.numbers import parse_numbers
from audit.io.times import TimeFormat, read_times
from tests.helpers import dated, differences, finding, refusal, run, saved, sound, status, statuses, values

TABLE = (
    dated(300)
    .round({"a": 2, "b": 2, "p": 3})
    .assign(t=lambda rows: rows.t.dt.normalize(), place=["Évora", "NA", "None"] * 100)
)
TABLE["y"] = np.where(TABLE.y, "yes", "no")
DATASET = {"time": "t", "split": "split", "segments": "place"}
CLEAN = TABLE.to_csv(index=False)
HEADER, BODY = CLEAN.split("\n", 1)
FORMS = {
    "semicolons and decimal commas": TABLE.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": TABLE.to_csv(index=False, decimal=","),
    "tabs": TABLE.to_csv(index=False, sep="\t"),
    "pipes": TABLE.to_csv(index=False, sep="|"),
    "a byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR alone": CLEAN.replace("\n", "\r"),
    "a separator hint": "sep=,\n" + CLEAN,
    "titles": "Scores, March\n\nExported by finance,,,,,,\n" + CLEAN,
    "blank rows": HEADER + "\n\n   \n,,,,,,\n" + BODY + ",,,,,,\n\n",
    "a total and a note": CLEAN + "Total,,,55.1,,,\n\nSource: the warehouse\n",
    "a repeated header": HEADER + "\n" + BODY.replace("\n", f"\n{HEADER}\n", 1),
    "case and spaces": " a , b ,Y , P,T,Split,PLACE\n" + BODY.replace(",yes,", ", Yes ,").replace(",test,", ",TEST,"),
    "percentages": TABLE.assign(p=[f"{100 * p:.1f}%" for p in TABLE.p]).to_csv(index=False),
    "a saved index": TABLE.to_csv(),
    "a space before each quotation mark": "\n".join(
        ", ".join(f'"{cell}"' for cell in line.split(",")) for line in CLEAN.splitlines()
    ),
    "comments": f"# columns: {HEADER}\n" + CLEAN.replace("\n", "\n# checked, and signed\n", 2),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "day first": TABLE.to_csv(index=False, date_format="%d/%m/%Y"),
    "month first": TABLE.to_csv(index=False, date_format="%m/%d/%y"),
    "month names": TABLE.to_csv(index=False, date_format="%B %d, %Y"),
    "midnights": TABLE.to_csv(index=False, date_format="%Y-%m-%d %H:%M:%S"),
}


def same(result):
    clean = run(TABLE, DATASET)
    assert (values(result), statuses(result), result.rows) == (values(clean), statuses(clean), clean.rows)
    assert result.data.period == clean.data.period
    assert [(each.kind, each.strength) for each in result.features] == [
        (each.kind, each.strength) for each in clean.features
    ]
    assert [each.name for each in result.segments[0].slices] == ["NA", "None", "Évora"]


@pytest.mark.parametrize("form", FORMS)
def test_a_form_gives_the_clean_result(form):
    same(run(saved(FORMS[form]), DATASET))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_named_and_never_guessed(encoding):
    assert "read.encoding" in refusal(saved(CLEAN, encoding=encoding), DATASET)
    same(run("data.csv", {**DATASET, "read": {"encoding": encoding}}))


def test_a_workbook_with_titles_totals_and_other_sheets():
    book = Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Q3")
    for row in [["Scores"], [], list(TABLE.columns), *TABLE.itertuples(index=False), [], ["Total", None, None, 55.1]]:
        sheet.append([None, *row])
    book.save("data.xlsx")
    same(run("data.xlsx", DATASET))
    book.copy_worksheet(sheet)
    book.save("data.xlsx")
    assert "read.sheet" in refusal("data.xlsx", DATASET)
    assert "no sheet 'Q4'" in refusal("data.xlsx", {**DATASET, "read": {"sheet": "Q4"}})
    same(run("data.xlsx", {**DATASET, "read": {"sheet": "q3"}}))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no table"),
        ("y,p\n", "no rows"),
        ("y,q\n1,0.5\n", "no column 'p'"),
        ("y,p,p\n1,0.5,0.4\n", "more than one column named 'p'"),
        ("y,p\n1,0.5\n0,high\n", "row 2 holds 'high'"),
        ("y,p\n1,0.5\n0,0.1,7\n1,0.3\n", "line 3: 3 fields"),
        ("y,p,a\n1,0.5,1\n0,0.", "line 3: 2 fields"),
        ('y,p,a\n1,0.5,"open\n0,0.1,x\n', "never closed"),
        ('y,p,a\n1,0.5,"Best buy\n0,0.1,x\n1,0.7,a 27" screen\n', "line 2: a quotation mark is never closed"),
        ('a,y,p\nx,0,0.2\n"cut off,1,0.5\nx,0,0.1\n"fine",1,0.7\n', "line 3: a quotation mark is never closed"),
        ('y,p,a\n1,0.5,"\n0,0.1,x\n1,0.7,"\n', "line 2: a quotation mark is never closed"),
        ('y,p,a\n1,0.5,"hello\n0,0.1,x\n0,0.2,x\n1,0.7,size 12"\n', "line 2: a quotation mark is never closed"),
        ("a,y,p\n#1,1,0.5\n#2,x,0,0.1\n#3,0,0.2\n", "line 3: 4 fields"),
        ('y,p\n1,"1,234"\n0,"2,345"\n', "read.decimal"),
        ("y,p\nyes,0.5\nno,0.1\nmaybe,0.2\n", "more than two labels"),
        ("y,p\ngood,0.5\nbad,0.1\n", "Set dataset.positive"),
        ("y,p\n1,\n0,\n", "with no prediction"),
    ],
)
def test_bad_input_names_its_cause(text, cause):
    assert cause in refusal(saved(text))


def test_day_and_month_are_never_guessed():
    saved("y,p,t\n1,0.5,01/02/2025\n0,0.1,03/04/2025\n")
    assert "read.date_format" in refusal("data.csv", {"time": "t"})
    assert run("data.csv", {"time": "t", "read": {"date_format": "%d/%m/%Y"}}).data.period == (
        "2025-02-01",
        "2025-04-03",
    )
    assert run("data.csv", {"time": "t", "read": {"date_format": "%m/%d/%Y"}}).data.period == (
        "2025-01-02",
        "2025-03-04",
    )


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("31.01.2025 14:05", {}, "2025-01-31 14:05"),
        ("1/31/2025 2:05:09 PM", {}, "2025-01-31 14:05:09"),
        ("1/31/2025 12:05 AM", {}, "2025-01-31 00:05"),
        ("Friday, 31st January 2025", {}, "2025-01-31"),
        ("31-Jan-25", {}, "2025-01-31"),
        ("20250131", {}, "2025-01-31"),
        ("2025-01-31T14:05:00.25-05:30", {}, "2025-01-31 19:35:00.25"),
        ("01/02/2025 14h05", {"date_format": "%d/%m/%Y %Hh%M"}, "2025-02-01 14:05"),
        ("45688.5", {"date_format": "excel"}, "2025-01-31 12:00"),
        ("1738332300", {"date_format": "unix"}, "2025-01-31 14:05"),
    ],
)
def test_spellings_of_a_time(text, options, expected):
    times = read_times(pa.chunked_array([[text]]), TimeFormat(options.get("date_format")))
    assert to_index(times.first, None)[0] == pd.Timestamp(expected)


@pytest.mark.parametrize(
    ("texts", "mark", "expected"),
    [
        (["$1,234.50", "(12)", "−3", "4-"], ".", [1234.5, -12, -3, -4]),
        (["1.234,5", "1 234", "1.234", "5 €"], ",", [1234.5, 1234, 1234, 5]),
        (["1.234", "7"], ",", [1234, 7]),
        (["1,234", "7"], ".", [1234, 7]),
        (["12.3%", "1e-3", "+2", "NA"], ".", [0.123, 0.001, 2, np.nan]),
    ],
)
def test_spellings_of_a_number(texts, mark, expected):
    numbers, stray = parse_numbers(pa.chunked_array([texts]), mark)
    np.testing.assert_array_equal(numbers, expected)
    assert stray is None


@pytest.mark.parametrize(
    ("no", "yes", "positive"),
    [
        ("No", "yes ", None), ("FALSE", "TRUE", None), ("0.0", "1.0", None), (-1, 1, None), (False, True, 1),
        ("<=50K", ">50K", ">50k"), (1, 0, 0), ("None", "Severe", "Severe"), ("EU", "NA", "NA"),
    ],
)  # fmt: skip
def test_spellings_of_a_label(no, yes, positive):
    table = sound(300)
    spelled = table.assign(y=table.y.map({0: no, 1: yes}).astype(object).where(table.index > 1))
    spelled.to_csv("data.csv", index=False)
    for source in (spelled, "data.csv"):
        result = run(source, {"positive": positive})
        assert (values(result), result.rows.left_out) == (values(run(table[2:])), {"missing_label": 2})


def test_labels_and_decisions_that_do_not_fit():
    table = sound(300)
    assert "'yes' is not in column 'y'" in refusal(table, {"positive": "yes"})
    third = table.assign(y=table.y.where(table.index > 4, 2))
    assert run(third, {"positive": 1, "negative": 0}).rows.left_out == {"other_label": 5}
    assert run(third, {"positive": [1, 2]}).data.class_rows[1] == (third.y > 0).sum()
    words = table.assign(y=np.where(table.y, "yes", "no"), d=(table.p > 0.3).astype(int))
    assert run(words, model={"predicted": "d"}).confusion.tp == (table.y & words.d).sum()
    assert "labels' own values" in refusal(words, {"positive": "no"}, {"predicted": "d"})


def test_awkward_scores_and_weights():
    table = pd.DataFrame({"y": [1, 0, 1, 0, 1, 0], "p": np.array([0.7, 0.7, 1, 0, np.nan, np.inf], "float32")})
    result = run(table, model={"threshold": 0.7})
    assert dict(result.confusion) == {"tp": 2, "fp": 1, "fn": 0, "tn": 1}
    assert result.rows.left_out == {"missing_score": 1, "infinite_score": 1}
    assert "row 2 in 'w' is negative" in refusal(table.assign(w=[1, -1, 1, 1, 1, 1]), {"weight": "w"})


def test_one_stray_word_leaves_a_feature_numeric():
    table = sound()
    result = run(saved(table.assign(a=table.a.astype(object).where(table.index != 9, "unknown")).to_csv(index=False)))
    assert (result.features[0].kind, finding(result, "data.stray-text", "a").evidence) == ("number", {"rows": 1})
    assert result.features[0].strength == pytest.approx(run(table).features[0].strength, abs=0.005)


def test_a_split_period_or_segment_with_one_class_or_one_row():
    table = dated(600).assign(g=["solo"] + ["quiet"] * 20 + ["rest"] * 579, split=["test"] * 599 + ["train"])
    table.loc[:150, "y"] = 0
    result = run(table, {"time": "t", "split": "split", "segments": "g"})
    quiet, _, rare = result.segments[0].slices
    assert (quiet.metrics["recall"].why, rare.rows, result.periods.slices[0].metrics["roc_auc"].value) == (
        "there are no positive cases",
        1,
        None,
    )
    assert b"solo" not in b"".join(path.read_bytes() for path in result.save("out", "html,json"))
    one_row = run(table.assign(split=["train"] * 599 + ["test"]), {"time": "t", "split": "split"})
    assert (one_row.rows.evaluated, status(one_row, "baseline.trivial"), one_row.verdict) == (1, "unchecked", "warn")


def test_a_spec_saved_by_notepad():
    saved(CLEAN, "my data.csv")
    text = (
        "\ufeffdataset:\r\n  source: my data.csv\r\n  target: Y\r\n  positive: yes\r\ntiming:\r\nmodel: {score: p, "
        "version: 3.10, threshold: 30%}\r\n"
    )
    result = audit.run(saved(text, "spec.yaml"))
    assert (result.data.classes, result.model.version, result.threshold.value) == (["no", "yes"], "3.10", 0.3)


def test_only_a_true_complement_of_the_score_is_no_feature():
    table = sound(level=-9).assign(y=lambda rows: rows.index % 2, p=lambda rows: rows.p.clip(upper=0.01))
    result = run(table.assign(other_class=1 - table.p, flag=1))
    assert [each.name for each in result.features] == ["a", "b", "flag"]


def test_text_with_line_breaks_and_quotation_marks_is_no_fault():
    notes = ['He said "no",\nthen "yes", twice', "\nplain\n", '27"'] * 100
    assert values(run(saved(TABLE.assign(note=notes).to_csv(index=False)), DATASET)) == values(run(TABLE, DATASET))


def test_a_number_in_a_spec_keeps_its_spelling():
    saved("y,p\n1.10,0.9\n1.1,0.2\n")
    text = "name: 2024_01\ndataset: {source: data.csv, target: y, positive: 1.10}\n"
    result = audit.run(saved(text + "model: {score: p, version: 3.10, threshold: .5}", "spec.yaml"))
    assert (result.name, result.model.version, result.threshold.value, result.confusion.tp) == (
        "2024_01",
        "3.10",
        0.5,
        1,
    )


@pytest.mark.parametrize("note", ['He said "no", twice', '27"', 'a "b"\nc', "C:\\dir\\, x", '"'])
def test_sparks_backslash_before_a_quotation_mark(note):
    table = TABLE.assign(note=[note, "plain", 'x,"y'] * 100)[["note", *TABLE]]
    standard = run(saved(table.to_csv(index=False)), DATASET)
    escaped = table.note.str.replace("\\", "\\\\").str.replace('"', '\\"')
    lines = [f'"{cell}",{line}' for cell, line in zip(escaped, BODY.splitlines(), strict=True)]
    assert differences(run(saved("\n".join([f"note,{HEADER}", *lines])), DATASET), standard) == []


@pytest.mark.parametrize(
    ("text", "cause"), [('{"y": {"0": 1}}', "orient='records'"), ("[1]", "record 1"), ("{", "line 1")]
)
def test_json_that_holds_no_records(text, cause):
    assert cause in refusal(saved(text, "data.json"))
