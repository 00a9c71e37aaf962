"""Only a file that an audit wrote, and that is unchanged since, is ever replaced or removed."""

from pathlib import Path

import pytest
from pypdf import PdfWriter

import audit
from audit.report.formats import FILES
from audit.report.replacing import RECORD
from tests.helpers import command, listed, run, sound, write_spec

ALL = ",".join(FILES)


@pytest.fixture(scope="module")
def results():
    return [run(sound(300, seed)[["y"]], model=False) for seed in range(2)]


def contents(folder="out"):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.name != ".audit-lock"}


@pytest.mark.parametrize("format", FILES)
def test_somebody_elses_file_is_not_replaced(results, format):
    Path("out").mkdir()
    Path("out", FILES[format]).write_text("Notes on prediction-audit")
    with pytest.raises(audit.InputError, match="was not written by an audit"):
        results[0].save("out", format)
    results[0].save("out", "md" if format == "json" else "json")
    results[1].save("out", "md" if format == "json" else "json")
    assert Path("out", FILES[format]).read_text() == "Notes on prediction-audit"


@pytest.mark.parametrize("format", FILES)
def test_a_file_that_changed_is_neither_replaced_nor_removed(results, format):
    (path,) = results[0].save("out", format)
    path.write_bytes(path.read_bytes() + b"\n")
    before = contents()
    for formats in (format, "md" if format == "json" else "json"):
        with pytest.raises(audit.InputError, match="has changed since"):
            results[1].save("out", formats)
    assert contents() == before


def test_reports_of_one_result_stay_together(results):
    results[0].save("out", "md")
    results[0].save("out", "junit")
    assert listed("out") == ["junit.xml", "summary.md"]
    results[1].save("out", "json")
    assert listed("out") == ["result.json"]


def test_the_refusal_comes_before_the_data_is_read():
    spec = write_spec()
    Path("model.csv").unlink()
    Path("out").mkdir()
    Path("out/report.pdf").write_text("my slides")
    done = command("run", spec, "--out", "out")
    assert (done.returncode, "report.pdf' was not written by an audit" in done.stderr) == (2, True)


@pytest.mark.parametrize("reference", ["out", "out/result.json"])
def test_an_input_is_never_replaced(reference):
    spec = write_spec(table=sound(300))
    audit.run(spec).save("out", "json")
    before = contents()
    with pytest.raises(audit.InputError, match="is one of the inputs"):
        audit.run(spec, overrides={"reference": reference}).save("out", "json")
    assert contents() == before


def test_render_leaves_a_signed_pdf_whether_or_not_it_is_on_record(results):
    _, pdf, _ = results[0].save("out")
    update = PdfWriter(pdf, incremental=True)  # appended, as a signature is
    update.add_metadata({"/Subject": "Approved"})
    update.write(pdf)
    signed = pdf.read_bytes()
    for _ in range(2):
        assert command("render", "out/result.json").returncode == 2
        assert command("render", pdf, "--format", "pdf").returncode == 2
        assert command("render", pdf).stdout.split() == ["out/report.html"]
        assert (pdf.read_bytes(), Path("out/result.json").exists()) == (signed, True)
        Path("out", RECORD).unlink()


def test_reports_with_no_record_are_kept_under_another_name(results):
    results[0].save("out", ALL)
    Path("out", RECORD).unlink()
    before = contents()
    results[1].save("out", "json")
    results[0].save("out", "json")
    assert {name.replace(".earlier-1", ""): file for name, file in contents().items() if "earlier" in name} == before


def test_an_index_that_was_edited_is_left_alone():
    spec = write_spec(table=sound(300))
    audit.run(spec, history="history")
    index = Path("history/index.html")
    index.write_text(edited := index.read_text() + "<p>Reviewed")
    done = command("run", spec, "--history", "history", "--format", "json")
    assert (done.returncode, "left as it is" in done.stderr, index.read_text()) == (0, True, edited)
