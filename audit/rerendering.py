"""`audit render`: reports from a stored result, without the data."""

from pathlib import Path

from audit.errors import InputError, OutputError
from audit.output.formats import RESULT
from audit.output.writing import replace_reports, writing_to
from audit.report.files import render_pages, render_text
from audit.report.house import templates_folder
from audit.result.record import Result


def render_again(
    stored: Path, out: Path | None, formats: list[str], templates: Path | None
) -> tuple[list[Path], OutputError | None]:
    """Returns the files, and why any is missing. The stored result itself is never rewritten."""
    result = Result.read(stored)
    text = render_text(result, formats, "fail", None)
    rendered = render_pages(result, formats, templates_folder(templates, Path()))
    folder = out or (stored if stored.is_dir() else stored.parent)
    beside = folder / RESULT
    same = beside.is_file() and (beside.samefile(stored) or folder == stored)
    if not same and not out and beside.exists() and Result.read(beside) != result:
        raise InputError(f"'{folder}' holds the reports of another result. Name a folder with --out.")
    files = rendered.files | {name: content for name, content in text.items() if not (same and name == RESULT)}
    with writing_to(folder):
        replace_reports(folder, files, beside.read_bytes() if same else result.to_json().encode())
    return [folder / name for name in files], rendered.problem
