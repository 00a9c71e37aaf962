"""A spec's house style."""

import base64
from pathlib import Path

from audit import limits
from audit.errors import InputError
from audit.result.provenance import Style
from audit.spec.models import Report

_IMAGES = {".svg": "image/svg+xml", ".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg"}


def templates_folder(given: str | Path | None, folder: Path) -> Path | None:
    if given is not None and not (folder / given).is_dir():
        raise InputError(f"report.templates: there is no folder '{given}'. Paths are relative to the spec.")
    return None if given is None else (folder / given).absolute()


def house_style(report: Report, folder: Path) -> Style:
    """The logo goes into the result, so that the reports can be rendered again from that alone."""
    templates_folder(report.templates, folder)
    style = Style(paper=report.paper, frameworks=list(report.frameworks), sign_off=report.sign_off)
    if report.logo:
        path = folder / report.logo
        if not path.is_file() or path.suffix.lower() not in _IMAGES or path.stat().st_size > limits.LOGO_BYTES:
            raise InputError(
                f"report.logo: '{report.logo}' must be an SVG, PNG or JPEG file of at most {limits.LOGO_BYTES:,} bytes."
            )
        style.logo = f"data:{_IMAGES[path.suffix.lower()]};base64,{base64.b64encode(path.read_bytes()).decode()}"
    return style
