"""A spec's house style."""

import base64
import io
from pathlib import Path

from audit import limits
from audit.errors import InputError
from audit.result.provenance import Style
from audit.spec.models import Report

_IMAGES = {".svg": "image/svg+xml", ".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg"}


def templates_folder(given: str | Path | None, folder: Path) -> Path | None:
    """Find the folder of house templates, which is given relative to `folder`."""
    if given is not None and not (folder / given).is_dir():
        raise InputError(f"report.templates: there is no folder '{given}'. Paths are relative to the spec.")
    return None if given is None else (folder / given).absolute()


def house_style(report: Report, folder: Path) -> Style:
    """Read a spec's style. The logo goes into the result, so that reports can be rendered again from that alone."""
    templates_folder(report.templates, folder)
    logo = _logo(folder / report.logo) if report.logo else None
    return Style(paper=report.paper, logo=logo, frameworks=list(report.frameworks), sign_off=report.sign_off)


def _logo(path: Path) -> str:
    """Read a logo as a data URL."""
    unfit = InputError(
        f"report.logo: '{path}' must be an SVG, PNG or JPEG file of at most {limits.LOGO_BYTES:,} bytes."
    )
    kind = _IMAGES.get(path.suffix.lower())
    if not kind or not path.is_file() or path.stat().st_size > limits.LOGO_BYTES:
        raise unfit
    content = path.read_bytes()
    if kind != "image/svg+xml":
        from PIL import Image

        try:
            image = Image.open(io.BytesIO(content))
            image.load()
        except (OSError, Image.DecompressionBombError):
            raise unfit from None
        if image.mode == "CMYK":  # a PDF/A has one colour space, and ours is RGB
            converted = io.BytesIO()
            image.convert("RGB").save(converted, "JPEG", quality=95)
            content = converted.getvalue()
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
