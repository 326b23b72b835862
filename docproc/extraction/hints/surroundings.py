"""The captions around each word, and its size and place."""

from bisect import bisect
from collections.abc import Iterator
from statistics import median

from docproc.core.captions import find_captions
from docproc.core.page import Box, Line, Page
from docproc.extraction.numbers import has_cents

_SIZE_STEPS = (0.8, 1.15, 1.5, 2.1)
_PARTIES = {"seller", "buyer", "ship_to"}
_COLUMN_HEADS = {"description", "quantity", "unit_price", "amount", "column", "tax", "total", "subtotal", "discount"}


def surroundings_of(page: Page) -> Iterator[dict[str, object]]:
    usual_height = median([word.box.height for word in page.words] or [0]) or 1
    above = _lines_above(page)
    own = [_meanings(line) for line in page.lines]
    depths: list[int] = []
    parties: list[str] = []  # whose block each line is in
    heads: list[tuple[Line, list[str]]] = []  # the latest row of column headings
    for row in page.rows:
        first = len(depths)
        before = opening = ""  # the nearest caption to the left, and the first of that caption's line
        for column, line in enumerate(row):
            meanings, upper = own[first + column], above[first + column]
            depths.append(0 if upper is None else min(depths[upper] + 1, 4))
            parties.append(meanings[0] if meanings[0] in _PARTIES else "" if upper is None else parties[upper])
            for at, (word, meaning) in enumerate(zip(line.words, meanings, strict=True)):
                yield {
                    "caption": meaning,
                    "caption_before": before,
                    "caption_opening": opening,
                    "caption_above": "" if upper is None else _first(own[upper]),
                    "column_head": _head_over(word.box, heads),
                    "party": parties[-1],
                    "size": bisect(_SIZE_STEPS, word.box.height / usual_height),
                    "place_in_line": (at > 0) + 2 * (at < len(line.words) - 1),
                    "place_in_row": (column > 0) + 2 * (column < len(row) - 1),
                    "place_in_block": depths[-1],
                }
                if meaning:
                    before, opening = meaning, _first(meanings)
        row_meanings = own[first : first + len(row)]
        is_heading = len({meaning for line in row_meanings for meaning in line} & _COLUMN_HEADS) >= 2
        if is_heading and not any(has_cents(line.text) for line in row):
            heads = list(zip(row, row_meanings, strict=True))


def _first(meanings: list[str]) -> str:
    return next(filter(None, meanings), "")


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


def _head_over(box: Box, heads: list[tuple[Line, list[str]]]) -> str:
    overlaps = [
        (box.overlap_x(word.box), meaning or _first(meanings))
        for line, meanings in heads
        for word, meaning in zip(line.words, meanings, strict=True)
    ]
    return max(overlaps, default=(0, ""))[1]
