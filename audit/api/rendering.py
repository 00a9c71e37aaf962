"""`audit render`: reports from a stored result, without the data."""

from pathlib import Path

from audit.errors import InputError, OutputError
from audit.report.files import render_pages, render_text
from audit.report.formats import FILES, RESULT
from audit.report.house import templates_folder
from audit.report.replacing import check_replaceable, replace_files
from audit.result.record import Result
from audit.utils.files import writing_to


def render_again(
    stored: Path, out: Path | None, formats: list[str], templates: Path | None
) -> tuple[list[Path], OutputError | None]:
    """Write the reports of a stored result, and return the files and why any is missing.

    The file that holds the result is never written again.
    """
    result = Result.read(stored)
    stored = stored / RESULT if stored.is_dir() else stored
    folder = out or stored.parent
    beside = folder / RESULT
    same = beside == stored or _holds(beside, result)
    if beside.exists() and not same and not out:
        raise InputError(f"'{folder}' holds the reports of another result. Name a folder with --out.")
    kept = {stored.resolve(), beside.resolve()} if same else {stored.resolve()}
    formats = [name for name in formats if (folder / FILES[name]).resolve() not in kept]
    if not formats:
        raise InputError(f"'{stored}' would be written over itself. Name a folder with --out.")
    with writing_to(folder):
        result_json = beside.read_bytes() if same else result.to_json().encode()
    check_replaceable(folder, formats, [stored], result_json)
    text = render_text(result, formats, "fail", None)
    rendered = render_pages(result, formats, templates_folder(templates, Path()))
    files = rendered.files | text
    with writing_to(folder):
        replace_files(folder, files, result_json, [stored])
    return [folder / name for name in files], rendered.problem


def _holds(path: Path, result: Result) -> bool:
    try:
        return Result.read(path) == result
    except InputError:
        return False
