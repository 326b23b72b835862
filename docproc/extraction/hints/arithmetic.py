"""The sums and products among a document's numbers, whatever their roles may be."""

import re
from collections.abc import Collection, Sequence
from decimal import Decimal
from itertools import combinations

from docproc.core.page import Line
from docproc.core.rules import line_multiplies
from docproc.extraction.hints.shapes import NUMBER_SHAPES
from docproc.extraction.numbers import parse_number

_MOST_AMOUNTS = 150  # pairs of more would cost time, and some always add up by chance
_MOST_IN_A_ROW = 7


def numbers_of(lines: Sequence[Line], shapes: Sequence[str], mark: str | None) -> list[Decimal]:
    """Each word's number without its sign, or 0. The words of "1 234,56" share one."""
    numbers: list[Decimal] = []
    for line in lines:
        run: list[str] = []
        for word in line.words:
            continues = run and re.fullmatch(r"\W?\d{1,3}", run[-1]) and re.match(r"\d{3}(?!\d)", word.text)
            run = [*run, word.text] if continues else [word.text]
            number = parse_number(" ".join(run), mark) if shapes[len(numbers)] in NUMBER_SHAPES else None
            numbers[len(numbers) + 1 - len(run) :] = [abs(number or Decimal(0))] * len(run)
    return numbers


def parts_in_sums(amounts: Collection[Decimal]) -> dict[Decimal, int]:
    """Two amounts are 1 and 2, and their sum 3. The largest sum decides, since the totals are the largest."""
    parts: dict[Decimal, int] = {}
    for small, large in sorted(combinations(sorted(amounts)[-_MOST_AMOUNTS:], 2), key=sum):
        if small + large in amounts:
            parts |= {small: 1, large: 2, small + large: 3}
    return parts


def parts_in_products(rows: Sequence[Sequence[Line]], numbers: Sequence[Decimal]) -> list[int]:
    """For each word: two numbers of a row are 1 and 2, and their product further right is 3."""
    parts = [0] * len(numbers)
    start = 0
    for row in rows:
        stop = start + sum(len(line.words) for line in row)
        from_right = [at for at in reversed(range(start, stop)) if numbers[at]][:_MOST_IN_A_ROW]
        for third, second, first in combinations(from_right, 3):
            smaller, larger = sorted((numbers[first], numbers[second]))
            if line_multiplies(smaller, larger, numbers[third]):
                parts[first], parts[second], parts[third] = 1, 2, 3
                break
        start = stop
    return parts
