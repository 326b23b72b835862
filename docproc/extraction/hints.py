"""What can be said of each word without learning: its shape, its captions and the sums that it takes part in.

A language model cannot add, check an IBAN or, if it is English, read Czech. Given these hints it needs far fewer
examples, and carries over from generated documents to real ones.
"""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from itertools import combinations
from statistics import median

import numpy as np
from numpy.typing import NDArray

from docproc.core.identifiers import is_iban, is_vat_id
from docproc.core.names import LEGAL_FORMS, fold
from docproc.core.page import Line, Page
from docproc.core.rules import line_multiplies
from docproc.extraction.captions import MEANINGS, find_captions
from docproc.extraction.currencies import signs_in
from docproc.extraction.dates import date_readings
from docproc.extraction.numbers import decimal_mark_of, has_cents, parse_number

_SHAPES = (
    "mark lower title upper legal_form currency web percent time zero cents negative grouped decimal "
    "digit short_number postcode long_number code date iban vat_id"
).split()
_CAPTION_VALUES = ("", *MEANINGS)
_SIZE_STEPS = (0.8, 1.15, 1.5, 2.1)
_PARTIES = {"seller", "buyer", "ship_to"}
_COLUMN_HEADS = {"description", "quantity", "unit_price", "amount", "column", "tax", "total", "subtotal", "discount"}

# The values of each hint. The first six rest on the list of captions.
HINTS: dict[str, Sequence[object]] = {
    "caption": _CAPTION_VALUES,
    "caption_before": _CAPTION_VALUES,
    "caption_opening": _CAPTION_VALUES,
    "caption_above": _CAPTION_VALUES,
    "column_head": _CAPTION_VALUES,
    "party": _CAPTION_VALUES,
    "shape": _SHAPES,
    "size": range(len(_SIZE_STEPS) + 1),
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
_CAPTION_HINTS = list(HINTS)[:6]
_IDS = {key: number for number, key in enumerate(((name, v) for name, values in HINTS.items() for v in values), 1)}
HINT_COUNT = len(_IDS) + 1  # 0 is for the tokens that are no word

_SHAPE_PATTERNS = [
    (name, re.compile(pattern))
    for name, pattern in {
        "web": r".*(\w@\w|www\.|https?:|\w\.(com|net|org)\b).*",
        "percent": r".*%\W*",
        "time": r"\d\d?:\d\d(:\d\d)?\w{0,2}",
        "grouped": r"\D{0,3}\d{1,3}([.,']\d{3})+\D{0,3}",
        "decimal": r"\W?\d+[.,]\d+\D{0,3}",
        "digit": r"[xX(]?\d[xX.)]?",
        "short_number": r"\W?\d{2,3}\W?",
        "postcode": r"\d{4,5},?",
        "long_number": r"#?\d+",
        "code": r".*\d.*",
    }.items()
]
_NUMERIC_SHAPES = {"cents", "negative", "grouped", "decimal", "digit", "short_number", "postcode"}
_MONEY_SHAPES = {"cents", "negative", "grouped"}
_MOST_AMOUNTS = 150  # pairs of more would cost time, and some always add up by chance


def hints_for(pages: Sequence[Page]) -> list[NDArray[np.int64]]:
    """For each page of a document, a row of hint ids for each word."""
    texts = [word.text for page in pages for word in page.words]
    mark = decimal_mark_of(texts)
    domains = {fold(name) for text in texts for name in re.findall(r"(?:@|www\.)([\w-]{3,})\.", text.lower())}
    shapes = [[_shapes(line) for line in page.lines] for page in pages]
    numbers = [
        [_numbers(line, found, mark) for line, found in zip(page.lines, page_shapes, strict=True)]
        for page, page_shapes in zip(pages, shapes, strict=True)
    ]
    money = Counter(
        number
        for page_numbers, page_shapes in zip(numbers, shapes, strict=True)
        for line_numbers, line_shapes in zip(page_numbers, page_shapes, strict=True)
        for number, shape in zip(line_numbers, line_shapes, strict=True)
        if number and shape in _MONEY_SHAPES
    )
    arithmetic = _arithmetic(money)
    phrases = Counter(fold(text) for text in texts)
    result = []
    for index, page in enumerate(pages):
        place = (index > 0) + 2 * (index < len(pages) - 1)
        rows = []
        shape_of = [shape for line in shapes[index] for shape in line]
        number_of = [number for line in numbers[index] for number in line]
        products = _products(page, number_of)
        for at, (word, (captions, geometry)) in enumerate(zip(page.words, _surroundings(page), strict=True)):
            folded = fold(word.text)
            in_sum, rank, repeats = arithmetic.get(number_of[at], (0, 0, min(phrases[folded] - 1, 2)))
            in_domain = len(folded) > 2 and any(folded in domain or domain in folded for domain in domains)
            values = (*captions, shape_of[at], *geometry, place, in_sum, products[at], rank, repeats, in_domain)
            rows.append([_IDS[key] for key in zip(HINTS, values, strict=True)])
        result.append(np.array(rows, dtype=np.int64).reshape(-1, len(HINTS)))
    return result


def forget_captions(hints: NDArray[np.int64], meanings: Sequence[str]) -> NDArray[np.int64]:
    """The hints as they would be if no caption with these meanings were known."""
    table = np.arange(HINT_COUNT)
    for name in _CAPTION_HINTS:
        table[[_IDS[name, meaning] for meaning in meanings]] = _IDS[name, ""]
    return table[hints]


def _shapes(line: Line) -> list[str]:
    texts = [word.text for word in line.words]
    shapes = [_shape(text) for text in texts]
    for start, text in enumerate(texts):
        if re.match(r"[A-Z]{2,3}(?:[\d-]|$)|[A-Z]{2}[A-Z]\d", text):
            for stop in range(min(len(texts), start + 9), start, -1):
                joined = "".join(texts[start:stop])
                if fold(texts[stop - 1]) and 8 <= len(joined) <= 40 and sum(map(str.isdigit, joined)) >= 6:
                    shape = "iban" if is_iban(joined) else "vat_id" if stop - start < 6 and is_vat_id(joined) else ""
                    if shape:
                        shapes[start:stop] = [shape] * (stop - start)
                        break
    for length in (1, 2, 3, 4, 5):
        for start in range(len(texts) - length + 1):
            span = slice(start, start + length)
            fresh = not {"date", "iban", "vat_id", "cents", "long_number"} & set(shapes[span])
            if fresh and any(map(str.isdigit, texts[span][-1])) and date_readings(" ".join(texts[span])):
                shapes[span] = ["date"] * length
    return shapes


def _shape(text: str) -> str:
    if has_cents(text) and sum(map(str.isalpha, text)) <= 4 and "%" not in text:
        number = parse_number(text)
        return "zero" if not number else "negative" if number < 0 else "cents"
    for name, pattern in _SHAPE_PATTERNS:
        if pattern.fullmatch(text):
            return name
    if (signs := signs_in(text)) and len(signs[0][0]) >= len(text) - 2 and text.lower() != "r":
        return "currency"
    if fold(text) in LEGAL_FORMS and not (text.isalpha() and text.islower()):
        return "legal_form"
    return "upper" if text.isupper() else "lower" if text.islower() else "title" if fold(text) else "mark"


def _numbers(line: Line, shapes: list[str], mark: str | None) -> list[Decimal | None]:
    """Each word's number without its sign; the words of "1 234,56" share one."""
    texts = [word.text for word in line.words]
    numbers: list[Decimal | None] = []
    start = 0
    for at, (text, shape) in enumerate(zip(texts, shapes, strict=True)):
        continues = at and re.fullmatch(r"\W?\d{1,3}", texts[at - 1]) and re.match(r"\d{3}(?!\d)", text)
        start = start if continues else at
        number = parse_number(" ".join(texts[start : at + 1]), mark) if shape in _NUMERIC_SHAPES else None
        numbers[start:] = [abs(number) if number else None] * (at + 1 - start)
    return numbers


def _arithmetic(money: Counter[Decimal]) -> dict[Decimal | None, tuple[int, int, int]]:
    """For each amount: its part in a sum of two others, its rank from the largest, and how often it is printed."""
    ranked = sorted(money, reverse=True)
    parts: dict[Decimal, int] = {}
    # Larger sums come last and so decide, since the totals are the largest.
    for small, large in sorted(combinations(reversed(ranked[:_MOST_AMOUNTS]), 2), key=sum):
        if small + large in money:
            parts |= {small: 1, large: 2, small + large: 3}
    return {
        amount: (parts.get(amount, 0), min(rank + 1, 4), min(money[amount] - 1, 2))
        for rank, amount in enumerate(ranked)
    }


def _products(page: Page, numbers: list[Decimal | None]) -> list[int]:
    """Mark two numbers of a row as 1 and 2, and their product further right as 3."""
    parts = [0] * len(numbers)
    start = 0
    for row in page.rows:
        stop = start + sum(len(line.words) for line in row)
        found = [(at, number) for at in range(start, stop) if (number := numbers[at])][-7:]
        for (i, first), (j, second), (k, third) in combinations(found[::-1], 3):
            if line_multiplies(min(second, third), max(second, third), first):
                parts[k], parts[j], parts[i] = 1, 2, 3
                break
        start = stop
    return parts


def _surroundings(page: Page) -> list[tuple[tuple[str, ...], tuple[int, ...]]]:
    """For each word, its six caption hints and its four hints of size and place."""
    if not page.lines:
        return []
    usual_height = median(word.box.height for word in page.words) or 1
    above = _lines_above(page)
    own = [_meanings(line) for line in page.lines]
    depths: list[int] = []
    parties: list[str] = []  # whose block each line is in
    heads: list[tuple[Line, list[str]]] = []  # the latest row of column headings
    result = []
    index = 0
    for row in page.rows:
        before = opening = ""
        row_meanings = own[index : index + len(row)]
        for column, line in enumerate(row):
            upper = above[index]
            depths.append(0 if upper is None else min(depths[upper] + 1, 4))
            inherited = "" if upper is None else parties[upper]
            parties.append(own[index][0] if own[index][0] in _PARTIES else inherited)
            opened = False
            for at, (word, meaning) in enumerate(zip(line.words, own[index], strict=True)):
                caption_above = "" if upper is None else next(filter(None, own[upper]), "")
                head = _head_over(word.box.left, word.box.right, heads)
                geometry = (
                    bisect(_SIZE_STEPS, word.box.height / usual_height),
                    (at > 0) + 2 * (at < len(line.words) - 1),
                    (column > 0) + 2 * (column < len(row) - 1),
                    depths[index],
                )
                result.append(((meaning, before, opening, caption_above, head, parties[index]), geometry))
                if meaning:
                    before, opening, opened = meaning, opening if opened else meaning, True
            index += 1
        is_heading = len({meaning for line in row_meanings for meaning in line} & _COLUMN_HEADS) >= 2
        if is_heading and not any(has_cents(line.text) for line in row):
            heads = list(zip(row, row_meanings, strict=True))
    return result


def _meanings(line: Line) -> list[str]:
    meanings = [""] * len(line.words)
    for start, stop, meaning, _ in find_captions([word.text for word in line.words]):
        meanings[start:stop] = [meaning] * (stop - start)
    return meanings


def _lines_above(page: Page) -> list[int | None]:
    """For each line, the one that stands directly over it."""
    boxes = [line.box for line in page.lines]
    result: list[int | None] = []
    for index, (line, box) in enumerate(zip(page.lines, boxes, strict=True)):
        best, best_fit = None, (-1, 0.0)
        for other in range(index - 1, -1, -1):
            row = page.lines[other].row
            if row < line.row - 4:
                break
            near = row < line.row and box.top - boxes[other].bottom < 1.3 * box.height
            if near and (shared := box.overlap_x(boxes[other])) > 0 and (row, shared) > best_fit:
                best, best_fit = other, (row, shared)
        result.append(best)
    return result


def _head_over(left: float, right: float, heads: list[tuple[Line, list[str]]]) -> str:
    overlaps = [
        (min(right, word.box.right) - max(left, word.box.left), meaning or next(filter(None, meanings), ""))
        for line, meanings in heads
        for word, meaning in zip(line.words, meanings, strict=True)
    ]
    return max(overlaps, default=(0, ""))[1]
