"""Numbers and lists as a reader sees them."""

import pytest

from audit.utils import wording


@pytest.mark.parametrize(
    ("format", "value", "text"),
    [
        (wording.percent, 0, "0%"),
        (wording.percent, 1, "100%"),
        (wording.percent, 0.1234, "12.3%"),
        (wording.percent, 0.00004, "0.0040%"),
        (wording.percent, 0.99996, "99.9960%"),
        (wording.number, 0, "0"),
        (wording.number, -0.012345, "-0.0123"),
        (wording.number, 1234567.8, "1,234,568"),
        (wording.number, 1.234e-7, "1.23e-07"),
        (wording.exact, 0.123456, "0.123456"),
        (wording.exact, 1 / 3, "0.3333"),
        (wording.duration, 0.2, "under a second"),
        (wording.duration, 60, "1 minute"),
        (wording.duration, 129_600, "1.5 days"),
        (wording.sentence, "the AUC", "The AUC"),
        (wording.printable, "a\x1b[0m\tb\n", "a\ufffd[0m\tb\n"),
        (wording.words_of, "refundDate_2", ["refund", "date"]),
        (wording.listing, [], ""),
        (wording.listing, "a", "a"),
        (wording.listing, "abc", "a, b and c"),
        (wording.listing, "abcdefg", "a, b, c, d, e and 2 more"),
    ],
)
def test_formats(format, value, text):
    assert format(value) == text


@pytest.mark.parametrize("text", ["1 row", "0 rows", "1,200 entities", "3 days", "2 classes", "2.5 rows"])
def test_counts_agree_with_their_nouns(text):
    figure, noun = text.split()
    singular = {"rows": "row", "entities": "entity", "days": "day", "classes": "class"}.get(noun, noun)
    assert wording.count(float(figure.replace(",", "")), singular) == text


def test_a_long_text_keeps_both_ends():
    assert (wording.shortened("abcdefghij", 10), wording.shortened("abcdefghij", 6)) == ("abcdefghij", "abc…ij")


def test_numbered_names_sort_by_their_numbers():
    assert sorted(["part-10", "part-2", "a-99"], key=wording.natural_order) == ["a-99", "part-2", "part-10"]


def test_sentences_that_do_not_apply_are_left_out():
    assert wording.sentences("One.", False, None, "", "Two.") == "One. Two."
