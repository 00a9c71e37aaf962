"""Replacing earlier reports. Only a file that an audit wrote, and that is unchanged since, is replaced or removed."""

import hashlib
import json
import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from audit.errors import InputError
from audit.report.formats import FILES, RESULT
from audit.utils.files import locked, replace_file, staged, writing_to

RECORD = ".audit-files"
Record = dict[str, dict[str, str]]  # by name: the SHA-256 of the file as written, then that of the result it shows
_OPENINGS = (
    b'{"format":1,"name":',
    b'<meta name="generator" content="prediction-audit',
    b"<!-- prediction-audit -->",
    b'<testsuites name="prediction-audit">',
    b"rule,subject,row",
)


@dataclass
class _Plan:
    remove: list[str] = field(default_factory=list)
    set_aside: list[str] = field(default_factory=list)  # reports with no record, which may have been edited


def with_record(files: dict[str, bytes], result_json: bytes) -> dict[str, bytes]:
    """Add the record to the files of a new folder."""
    return files | {RECORD: _encoded(_entries(files, result_json))}


def check_replaceable(
    folder: Path, formats: Iterable[str], inputs: Iterable[Path], result_json: bytes | None = None
) -> None:
    """Raise what `replace_files` would, before any work is done. With no result yet, it is taken to be a new one."""
    if folder.is_dir():
        with writing_to(folder), locked(folder):
            record = _read_record(folder)
            _plan(folder, record, [FILES[name] for name in formats], _outdated(folder, record, result_json), inputs)


def replace_files(folder: Path, files: dict[str, bytes], result_json: bytes, inputs: Iterable[Path]) -> None:
    """Write the files that show a result, and remove the reports of any other."""
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        replace_while_locked(folder, files, result_json, inputs)


def replace_while_locked(
    folder: Path, files: dict[str, bytes], result_json: bytes = b"", inputs: Iterable[Path] = ()
) -> None:
    """Replace files in a folder that the caller has locked.

    Old reports go first and the result comes last, so that a report never stands beside another run's result.
    """
    with staged(folder, files) as stage:
        old, new = _read_record(folder), _entries(files, result_json)
        plan = _plan(folder, old, files, _outdated(folder, old, result_json) if result_json else [], inputs)
        for name in sorted(plan.set_aside, key=lambda name: name != RESULT):  # before the record claims their names
            _set_aside(folder / name)
        # Until all are in place, the record knows both versions of each file.
        _write_record(folder, old | {name: old.get(name, {}) | entry for name, entry in new.items()})
        for name in sorted(plan.remove, key=lambda name: name != RESULT):
            (folder / name).unlink()
        for name in sorted(files, key=lambda name: name == RESULT):
            (stage / name).replace(folder / name)
        _write_record(folder, {name: entry for name, entry in (old | new).items() if (folder / name).exists()})


def _plan(folder: Path, record: Record, names: Collection[str], outdated: list[str], inputs: Iterable[Path]) -> _Plan:
    plan = _Plan()
    read = {os.path.realpath(path / name) for path in inputs for name in ("", RESULT)}  # a run's folder is its result
    for name in dict.fromkeys([*names, *outdated]):
        path = folder / name
        if not path.exists():
            continue
        if os.path.realpath(path) in read:
            if name in names:
                raise _refusal(path, "is one of the inputs")
        elif name in record:
            if _sha256_of(path) not in record[name]:
                raise _refusal(path, "has changed since an audit wrote it, as by editing or signing")
            if name in outdated:
                plan.remove.append(name)
        elif _is_report(path):
            if _is_signed(path):
                raise _refusal(path, "has been signed or added to")
            plan.set_aside.append(name)
        elif name in names:
            raise _refusal(path, "was not written by an audit")
    return plan


def _refusal(path: Path, reason: str) -> InputError:
    return InputError(f"'{path}' {reason}, so it will not be replaced or removed. Move it, or write to another folder.")


def _outdated(folder: Path, record: Record, result_json: bytes | None) -> list[str]:
    """List the reports that are not known to show this result."""
    if result_json is None:
        return list(FILES.values())
    result = _sha256(result_json)
    if _sha256_of(folder / RESULT) == result:
        return []
    return [name for name in FILES.values() if set(record.get(name, {}).values()) != {result}]


def _is_report(path: Path) -> bool:
    if not path.is_file():
        return False
    if path.suffix != ".pdf":
        with path.open("rb") as file:
            opening = file.read(400)
        return any(mark in opening for mark in _OPENINGS)
    from pypdf import PdfReader

    with suppress(Exception):  # pypdf reports a file that is no PDF in many ways
        return path.read_bytes().startswith(b"%PDF") and RESULT in PdfReader(path).attachments
    return False


def _is_signed(path: Path) -> bool:
    """Tell whether a PDF was signed or added to.

    A signature names the bytes that it covers, and a signature or comment is usually appended after the end.
    """
    content = path.read_bytes() if path.suffix == ".pdf" else b""
    return b"/ByteRange" in content or bool(content.partition(b"%%EOF")[2].strip())


def _set_aside(path: Path) -> None:
    names = (path.with_stem(f"{path.stem}.earlier-{number}") for number in count(1))
    path.rename(next(name for name in names if not name.exists()))


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _sha256_of(path: Path) -> str | None:
    return _sha256(path.read_bytes()) if path.is_file() else None


def _entries(files: dict[str, bytes], result_json: bytes) -> Record:
    return {name: {_sha256(content): _sha256(result_json)} for name, content in files.items()}


def _encoded(record: Record) -> bytes:
    return json.dumps(record, indent=1, sort_keys=True).encode()


def _read_record(folder: Path) -> Record:
    try:
        return {name: dict(entry) for name, entry in dict(json.loads((folder / RECORD).read_bytes())).items()}
    except (FileNotFoundError, ValueError, TypeError):  # without it, nothing is replaced
        return {}


def _write_record(folder: Path, record: Record) -> None:
    replace_file(folder / RECORD, _encoded(record))
