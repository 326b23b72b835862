"""A page as `read` leaves it: all that the later steps may know of the source."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct

DRAWN_FROM_XML = "xml"  # the engine of the page that stands for a bare e-invoice


class Box(NamedTuple):
    """Fractions of the upright page, from its top left corner."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def centre_x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def centre_y(self) -> float:
        return (self.top + self.bottom) / 2

    def rounded(self) -> Box:
        """As a record gives it."""
        return Box(*(round(min(max(edge, 0), 1), 4) for edge in self))

    def overlap_x(self, other: Box) -> float:
        """The width that both boxes share; negative for the gap between them."""
        return min(self.right, other.right) - max(self.left, other.left)

    def overlap_y(self, other: Box) -> float:
        """The height that both boxes share; negative for the gap between them."""
        return min(self.bottom, other.bottom) - max(self.top, other.top)


def enclosing(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


class Word(Struct, frozen=True, array_like=True):
    """Text without spaces. Its box is as tall as its line, whatever its letters are."""

    text: str
    box: Box
    confidence: float = 1.0  # that of its least certain character; 1 in a text layer


class Line(Struct, frozen=True, array_like=True):
    """Words that read as one phrase or table cell. Lines that stand side by side share a `row`."""

    words: tuple[Word, ...]
    row: int

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)

    @property
    def box(self) -> Box:
        return enclosing(word.box for word in self.words)


class Page(Struct, frozen=True):
    number: int  # from 1
    width: int  # in pixels of the upright page as it was read
    height: int
    lines: tuple[Line, ...]  # row by row, left to right
    engine: str  # "text-layer", "ppocr", "tesseract" or "xml"
    second_reading: tuple[Word, ...] = ()  # doubtful lines, read again another way
    image: bytes = b""  # a compact upright JPEG
    einvoice: bytes = b""  # the XML of the e-invoice that the file is or embeds; on its first page only

    @property
    def words(self) -> list[Word]:
        return [word for line in self.lines for word in line.words]

    @property
    def rows(self) -> list[list[Line]]:
        rows: dict[int, list[Line]] = {}
        for line in self.lines:
            rows.setdefault(line.row, []).append(line)
        return list(rows.values())

    @property
    def text(self) -> str:
        return "\n".join("  ".join(line.text for line in row) for row in self.rows)


class PageClass(Struct, frozen=True):
    label: str  # one of the 16 RVL-CDIP classes, "receipt" or "blank"
    confidence: float
    payable: float  # the probability that the page is part of an invoice or a receipt
