"""Measuring text, and fitting it into a width. Widths are in inches, and font sizes in points."""

import re
from functools import cache

from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.textpath import text_to_path

from audit.utils import wording

FONT_SIZE = 7.0
_POINTS_PER_INCH = 72


@cache
def _advance(letter: str) -> float:
    """Measure a letter in ems, in matplotlib's own font.

    The reader's font is not known here. DejaVu Sans is on every machine, and is wider than those that the page asks
    for. A letter that it lacks, such as a Chinese one, takes a whole em.
    """
    font = FontProperties(family=["DejaVu Sans"], size=1)
    if not get_font(findfont(font)).get_char_index(ord(letter)):
        return 1.0
    # A letter alone would be measured by its ink, without the space on either side.
    between, without = (text_to_path.get_text_width_height_descent(text, font, False) for text in (f"|{letter}|", "||"))
    return between[0] - without[0]


def text_width(text: str, size: float = FONT_SIZE) -> float:
    """Measure a line of text, letter by letter: that is many times faster than laying it out."""
    return sum(map(_advance, text)) * size / _POINTS_PER_INCH


def fitted(text: str, room: float, size: float = FONT_SIZE) -> str:
    """Put text on one line, and cut out its middle if it is wider than `room`."""
    text = _on_one_line(text)
    if (width := text_width(text, size)) <= room:
        return text
    length = max(int(len(text) * room / width), 6)
    while length > 6 and text_width(wording.shortened(text, length), size) > room:
        length -= 1
    return wording.shortened(text, length)


def wrapped(text: str, room: float) -> list[str]:
    """Fit text into one line or two, breaking after a space or an underscore where there is one."""
    text = _on_one_line(text)
    if text_width(text) <= room:
        return [text]
    longest = 1
    while text_width(text[: longest + 1].rstrip()) <= room:
        longest += 1
    breaks = [found.end() for found in re.finditer(r"[ _]", text[:longest])]
    whole = [end for end in breaks if text_width(text[end:]) <= room]
    if whole:  # as evenly as the words allow, which leaves more room for the bars
        end = min(whole, key=lambda end: max(text_width(text[:end]), text_width(text[end:])))
    else:
        end = max((end for end in breaks if end > longest / 2), default=longest)
    return [text[:end].rstrip(), fitted(text[end:], room)]


def _on_one_line(text: str) -> str:
    return wording.printable(" ".join(text.split()))
