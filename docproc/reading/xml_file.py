"""An e-invoice that comes as bare XML. It is set out as one plain page, so that a person can review it."""

from importlib.metadata import distribution
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from docproc.core.einvoice.invoice import Values, parse_einvoice
from docproc.core.einvoice.markup import check_xml_size, invoice_element, serialised
from docproc.core.page import Word
from docproc.core.schema import LINE_CELLS, TAX_CELLS, Kind
from docproc.reading.geometry import Frame, page_box
from docproc.reading.recognition import Recognition

_WIDTH, _HEIGHT, _MARGIN = 708, 1000, 40
_TYPE_SIZE, _LEADING = 11, 16
_VALUES_AT = 170
_COLUMN_WIDTH = 105
_MOST_TAXES = 8
_FONT = "matplotlib/mpl-data/fonts/ttf/DejaVuSans.ttf"


class XmlFile:
    page_count = 1

    def __init__(self, path: Path) -> None:
        check_xml_size(path.stat().st_size)
        self._xml = serialised(invoice_element(path.read_bytes()))

    def einvoice(self) -> bytes:
        return self._xml

    def drawn(self) -> Recognition:
        invoice, sheet = parse_einvoice(self._xml), _Sheet()
        sheet.row([(_MARGIN, f"{_caption(invoice.type)} (drawn from its XML)")], space_after=1)
        for name, value in invoice.fields.items():
            sheet.row([(_MARGIN, _caption(name)), (_VALUES_AT, value)])
        sheet.table(TAX_CELLS, invoice.taxes, _MOST_TAXES)
        sheet.table(LINE_CELLS, invoice.line_items, sheet.rows_left - 3)
        return Recognition(Frame(np.asarray(sheet.image), 0), sheet.words, [])

    def close(self) -> None:
        pass


def _caption(name: str) -> str:
    return name.replace("_", " ").capitalize().replace("Iban", "IBAN").replace("Po ", "PO ")


class _Sheet:
    def __init__(self) -> None:
        self.image = Image.new("L", (_WIDTH, _HEIGHT), 255)
        self.words: list[Word] = []
        self._draw = ImageDraw.Draw(self.image)
        self._font = ImageFont.truetype(str(distribution("matplotlib").locate_file(_FONT)), _TYPE_SIZE)
        self._top = _MARGIN

    @property
    def rows_left(self) -> int:
        return (_HEIGHT - _MARGIN - self._top) // _LEADING

    def table(self, cells: dict[str, Kind], rows: tuple[Values, ...], most: int) -> None:
        if not rows:
            return
        lefts = {cell: _WIDTH - _MARGIN - _COLUMN_WIDTH * (len(cells) - at) for at, cell in enumerate(cells)}
        lefts |= {cell: _MARGIN for cell, kind in cells.items() if kind is Kind.TEXT}
        self._top += _LEADING
        self.row([(left, _caption(cell)) for cell, left in lefts.items()])
        for row in rows[:most]:
            self.row([(left, row.get(cell, "")) for cell, left in lefts.items()])
        if len(rows) > most:
            self.row([(_MARGIN, f"and {len(rows) - most} more")])

    def row(self, cells: list[tuple[int, str]], space_after: int = 0) -> None:
        """Each text from its left edge, cut off before the next one's."""
        ends = [left - _TYPE_SIZE * 2 for left, _ in cells[1:]] + [_WIDTH]
        for (start, text), end in zip(cells, ends, strict=True):
            left = float(start)
            for word in text[:200].split():
                right = left + self._font.getlength(word)
                if right > end and left > start:
                    self._draw.text((left, self._top), "…", 0, self._font)
                    break
                self._draw.text((left, self._top), word, 0, self._font)
                self.words.append(Word(word, page_box(left, self._top, right, self._top + 13, _WIDTH, _HEIGHT)))
                left = right + self._font.getlength(" ")
        self._top += _LEADING * (1 + space_after)
