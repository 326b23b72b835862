import random

from docproc.core.layout import arrange
from docproc.core.page import Box, Page, Word


def word(text, left, top, height=0.02):
    return Word(text, Box(left, top, left + 0.01 * len(text), top + height))


def read(words):
    return Page(1, 100, 100, arrange(words, 1), "ppocr").text


def test_words_read_by_row_and_cell_in_whatever_order_they_come():
    words = [word("Desk", 0.1, 0.1), word("lamp", 0.15, 0.1), word("10.00", 0.8, 0.1), word("Total", 0.1, 0.13)]
    random.Random(0).shuffle(words)
    assert read(words) == "Desk lamp  10.00\nTotal"


def test_a_row_may_slope_by_more_than_its_height():
    words = [word(text, 0.1 + 0.2 * at, 0.1 + 0.008 * at) for at, text in enumerate("abcd")]
    assert read(words) == "a  b  c  d"


def test_a_heading_does_not_swallow_the_small_print_beside_it():
    words = [word("INVOICE", 0.1, 0.1, 0.06), word("one", 0.18, 0.1), word("two", 0.18, 0.14)]
    assert sorted(line.text for line in arrange(words, 1)) == ["INVOICE", "one", "two"]


def test_no_words():
    assert arrange([], 1) == ()
