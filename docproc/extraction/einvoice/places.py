"""Finds where the pages show a value that is known."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cached_property

from docproc.core.captions import meanings_beside
from docproc.core.einvoice.invoice import Values
from docproc.core.page import Page
from docproc.core.record import Field, Fields
from docproc.core.schema import Kind
from docproc.extraction.einvoice.matching import numbers_in, shows
from docproc.extraction.spans import Span

# The words that one value may be printed as: "1 234 567,89", "3 de marzo de 2026", an IBAN in groups.
_MOST_WORDS = {Kind.AMOUNT: 4, Kind.NUMBER: 4, Kind.DATE: 5, Kind.TIME: 2, Kind.CURRENCY: 1, Kind.IDENTIFIER: 9}
_CAPTIONS = {
    "vendor_name": {"seller"},
    "customer_name": {"buyer"},
    "invoice_number": {"invoice_number", "invoice", "credit_note", "credit_note_number"},
    "po_number": {"order_number"},
    "issue_date": {"issue_date", "date"},
    "total": {"total", "amount_due"},
}
_PAGES_AT_EACH_END = 10  # a long document's heading and totals are there

Row = tuple[int, int]


class Places:
    def __init__(self, pages: Sequence[Page]) -> None:
        self._pages = pages

    def find(self, kind: Kind, value: str) -> list[Span]:
        if kind in (Kind.AMOUNT, Kind.NUMBER):
            return self._numbers.get(abs(Decimal(value)), [])
        ends = (*self._pages[:_PAGES_AT_EACH_END], *self._pages[_PAGES_AT_EACH_END:][-_PAGES_AT_EACH_END:])
        return [span for page in ends for line in _lines(page) for span in _within(line, kind, value)]

    def is_captioned(self, field: Field, name: str) -> bool:
        """Whether the line on which a value stands has the caption of the field `name` by it."""
        page = next((page for page in self._pages if page.number == field.page), None)
        if page is None or (box := field.box) is None:
            return False
        under = (
            index
            for index, line in enumerate(page.lines)
            if line.box.overlap_x(box) > 0 and line.box.overlap_y(box) > min(box.height, line.box.height) / 2
        )
        return any(meanings_beside(page, index) & _CAPTIONS.get(name, {name}) for index in under)

    def table(self, rows: Sequence[Values], cells: dict[str, Kind]) -> tuple[Fields, ...]:
        """A row stands where its amount does, beside another of its numbers, and below the row before it."""
        placed, last = [], (0, 0)
        for row in rows:
            numbers = {cell: self.find(cells[cell], value) for cell, value in row.items() if cells[cell] != Kind.TEXT}
            others = {span.row for cell, spans in numbers.items() if cell != "amount" for span in spans}
            at = next((span.row for span in numbers.get("amount", []) if span.row > last and span.row in others), None)
            last = at or last
            placed.append({cell: self._cell(at, cells[cell], cell, row[cell]) for cell in cells if cell in row})
        return tuple(placed)

    def _cell(self, row: Row | None, kind: Kind, cell: str, value: str) -> Field:
        spans = [span for line in self._rows.get(row, []) for span in _within(line, kind, value)] if row else []
        return spans[-1 if cell == "amount" else 0].field(value, 1) if spans else Field(value, 1.0)

    @cached_property
    def _rows(self) -> dict[Row | None, list[Span]]:
        rows: dict[Row | None, list[Span]] = defaultdict(list)
        for line in (line for page in self._pages for line in _lines(page)):
            rows[line.row].append(line)
        return rows

    @cached_property
    def _numbers(self) -> dict[Decimal, list[Span]]:
        found = defaultdict(list)
        for span in (span for lines in self._rows.values() for line in lines for span in _numerals(line)):
            for number in numbers_in(span.text):
                found[number].append(span)
        return found


def _lines(page: Page) -> Iterator[Span]:
    """Each line, and each word that OCR made of it at a second reading."""
    for index, line in enumerate(page.lines):
        yield Span(page, line.words, (index,) * len(line.words), 1, True)
        box = line.box
        again = [w for w in page.second_reading if w.box.overlap_x(box) > 0 and box.top < w.box.centre_y < box.bottom]
        if again:
            yield Span(page, tuple(again), (index,) * len(again), 1, True)


def _numerals(line: Span) -> Iterator[Span]:
    """Each word with a digit, and each run of them that spaces group into one number."""
    for start in range(len(line.words)):
        for stop in range(start + 1, min(start + _MOST_WORDS[Kind.AMOUNT], len(line.words)) + 1):
            last = line.words[stop - 1].text
            if not any(map(str.isdigit, last)) or (stop > start + 1 and not last[:3].isdigit()):
                break
            yield line.part(start, stop)


def _within(line: Span, kind: Kind, value: str) -> list[Span]:
    """The shortest runs of the line's words that show the value; for text, those nearest to it in length."""
    if kind in (Kind.AMOUNT, Kind.NUMBER):
        return [span for span in _numerals(line) if shows(span.text, kind, value)]
    texts = [word.text for word in line.words]
    count = len(value.split())
    lengths = (count, count + 1, count - 1, count + 2, count - 2) if kind is Kind.TEXT else range(_MOST_WORDS[kind] + 1)
    for length in (length for length in lengths if length > 0):
        starts = [at for at in range(len(texts) - length + 1) if shows(" ".join(texts[at : at + length]), kind, value)]
        if starts:
            return [line.part(at, at + length) for at in starts]
    return []
