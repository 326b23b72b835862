"""What can be said of each word without learning: its shape, its captions and the sums that it takes part in.

A language model cannot add, check an IBAN or, if it is English, read Czech. Given these hints it needs far fewer
examples, and carries over from generated documents to real ones.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from docproc.core.captions import MEANINGS
from docproc.core.names import fold
from docproc.core.page import Page
from docproc.extraction.hints.arithmetic import numbers_of, parts_in_products, parts_in_sums
from docproc.extraction.hints.shapes import MONEY_SHAPES, SHAPES, shapes_of
from docproc.extraction.hints.surroundings import surroundings_of
from docproc.extraction.numbers import decimal_mark_of

_CAPTION_HINTS = ("caption", "caption_before", "caption_opening", "caption_above", "column_head", "party")
# The values of each hint. Their order gives the ids that trained weights know them by.
_HINTS: dict[str, Sequence[object]] = {
    **dict.fromkeys(_CAPTION_HINTS, ("", *MEANINGS)),
    "shape": SHAPES,
    "size": range(5),
    "place_in_line": range(4),
    "place_in_row": range(4),
    "place_in_block": range(5),
    "place_in_file": range(4),
    "in_sum": range(4),
    "in_product": range(4),
    "rank": range(5),
    "repeats": range(3),
    "in_domain": range(2),
}
_IDS = {key: number for number, key in enumerate(((name, v) for name, values in _HINTS.items() for v in values), 1)}
HINT_COUNT = len(_IDS) + 1  # 0 is for the tokens that are no word


def hints_for(pages: Sequence[Page]) -> list[NDArray[np.int64]]:
    """For each page of a document, a row of hint ids for each word."""
    texts = [word.text for page in pages for word in page.words]
    mark = decimal_mark_of(texts)
    shapes = [shape for page in pages for line in page.lines for shape in shapes_of(line)]
    numbers = numbers_of([line for page in pages for line in page.lines], shapes, mark)
    money = Counter(number for number, shape in zip(numbers, shapes, strict=True) if number and shape in MONEY_SHAPES)
    sums, ranks = parts_in_sums(money), {amount: rank for rank, amount in enumerate(sorted(money, reverse=True), 1)}
    products = parts_in_products([row for page in pages for row in page.rows], numbers)
    printed = Counter(map(fold, texts))
    domains = web_names(texts)

    def of_word(at: int) -> dict[str, object]:
        folded, number = fold(texts[at]), numbers[at]
        return {
            "shape": shapes[at],
            "in_sum": sums.get(number, 0),
            "in_product": products[at],
            "rank": min(ranks.get(number, 0), 4),
            "repeats": min((money[number] or printed[folded]) - 1, 2),
            "in_domain": len(folded) > 2 and any(folded in domain or domain in folded for domain in domains),
        }

    result, start = [], 0
    for index, page in enumerate(pages):
        of_page = {"place_in_file": (index > 0) + 2 * (index < len(pages) - 1)}
        words = [around | of_word(at) | of_page for at, around in enumerate(surroundings_of(page), start)]
        ids = [[_IDS[name, word[name]] for name in _HINTS] for word in words]
        result.append(np.array(ids, dtype=np.int64).reshape(-1, len(_HINTS)))
        start += len(words)
    return result


def web_names(texts: Iterable[str]) -> set[str]:
    """The names in web and e-mail addresses, which are mostly the vendor's."""
    return {fold(name) for text in texts for name in re.findall(r"(?:@|www\.)([\w-]{3,})\.", text.lower())}


def forget_captions(hints: NDArray[np.int64], meanings: Sequence[str]) -> NDArray[np.int64]:
    """The hints as they would be if no caption with these meanings were known."""
    table = np.arange(HINT_COUNT)
    for name in _CAPTION_HINTS:
        table[[_IDS[name, meaning] for meaning in meanings]] = _IDS[name, ""]
    return table[hints]
