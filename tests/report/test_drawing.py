"""Charts as SVG: their ticks, and the text in them."""

import re
from xml.etree import ElementTree

import pytest

from audit.core.chart import Bars, FigureKey, Series
from audit.report.drawing.svg import draw_all
from audit.report.drawing.text import fitted, text_width, wrapped
from audit.report.drawing.ticks import name_ticks, number_ticks


def bars(*labels):
    return Bars("", labels, [Series("", [1 / 3] * len(labels), look="leak", texts=["v"] * len(labels))])


def drawn(chart):
    (svg,) = draw_all({FigureKey("test", 0): chart}).values()
    return ElementTree.fromstring(svg)


def test_paths_are_rounded_and_a_label_that_looks_like_one_is_not():
    svg = drawn(bars('x d="1.2345', 'y d="6.78901"'))
    assert {'x d="1.2345', 'y d="6.78901"'} <= set(svg.itertext())
    decimals = [len(digits) for element in svg.iter() for digits in re.findall(r"\.(\d+)", element.get("d", ""))]
    assert max(decimals) == 2


def test_a_long_bar_label_is_drawn_whole_on_two_lines():
    lines = set(drawn(bars("a scorecard on the legitimate features")).itertext())
    assert {"a scorecard on the", "legitimate features"} <= lines


def test_equal_charts_on_one_page_share_no_id():
    svgs = draw_all({FigureKey("one", 0): bars("a"), FigureKey("one", 1): bars("a"), FigureKey("two", 0): bars("a")})
    ids = re.findall(r' id="(\w+)"', "".join(svgs.values()))
    assert len(ids) == len(set(ids)) >= 3


def test_text_is_measured_by_the_fonts_advances():
    # DejaVu Sans has 2,048 units to the em. A digit advances by 1,303 of them, and an i by 569.
    assert text_width("10i", size=72) == pytest.approx((2 * 1303 + 569) / 2048, abs=0.01)
    assert text_width("客户", size=72) == 2


@pytest.mark.parametrize("text", ["W" * 80, "i" * 40 + "W" * 40, "客户" * 30, "days_since_" * 9, "a " + "M" * 50])
def test_fitted_and_wrapped_text_stays_within_its_room_and_keeps_both_ends(text):
    first, second = wrapped(text, 1.2)
    line = fitted(text, 1.2)
    assert max(map(text_width, (first, second, line))) <= 1.2
    assert (first[0], second[-1]) == (line[0], line[-1]) == (text[0], text[-1])


@pytest.mark.parametrize(
    ("low", "high", "percent", "labels"),
    [
        (0, 0.12, True, ["0%", "2.5%", "5%", "7.5%", "10%"]),
        (-0.21, 0.21, False, ["-0.2", "-0.1", "0", "0.1", "0.2"]),
        (0, 21_000, False, ["0", "5000", "10k", "15k", "20k"]),
        (-1.1e9, 1.1e9, False, ["-1bn", "-500m", "0", "500m", "1bn"]),
    ],
)
def test_ticks_are_round_and_short(low, high, percent, labels):
    ticks = number_ticks(low, high, percent=percent)
    assert [label.replace("−", "-") for label in ticks.values()] == labels


def test_names_are_thinned_evenly_until_they_fit():
    months = [f"2025-{month:02}" for month in range(1, 13)]
    assert name_ticks(months, 3) == {0: "2025-01", 3: "2025-04", 6: "2025-07", 9: "2025-10"}
    assert name_ticks(months[:1], 3) == {0: "2025-01"}
