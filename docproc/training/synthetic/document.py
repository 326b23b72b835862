"""A generated document: its labelled words, and the files that it can become."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from docproc.core.layout import arrange
from docproc.core.page import Box, Page, Word
from docproc.training.example import Entity, Example
from docproc.training.synthetic.blocks import Block, Ink, Occurrence
from docproc.training.synthetic.fonts import LINE_HEIGHT
from docproc.training.synthetic.text import Value

if TYPE_CHECKING:
    from docproc.training.synthetic.scanning import ScannedPage

_PIXELS_PER_POINT = 200 / 72


@dataclass(frozen=True)
class SyntheticDocument:
    seed: int
    example: Example
    sheets: tuple[Block, ...]

    def pdf(self) -> bytes:
        from docproc.training.synthetic.printing import print_pdf

        return print_pdf(self.sheets)

    def scan(self) -> list[ScannedPage]:
        from docproc.training.synthetic.scanning import scan_pdf

        return scan_pdf(self.pdf(), self.seed)


def read_sheets(sheets: Sequence[Block]) -> tuple[tuple[Page, ...], tuple[Entity, ...], list[Value]]:
    """The pages, their entities, and the value of each entity."""
    pages, entities, values = [], [], []
    for number, sheet in enumerate(sheets, 1):
        words = []
        occurrences: dict[Occurrence, list[Word]] = defaultdict(list)
        for x, y, scale, ink in sheet.flatten():
            if isinstance(ink, Ink):
                right, bottom = x + ink.width * scale, y + ink.font.size * LINE_HEIGHT * scale
                word = Word(
                    ink.text, Box(x / sheet.width, y / sheet.height, right / sheet.width, bottom / sheet.height)
                )
                words.append(word)
                if ink.occurrence:
                    occurrences[ink.occurrence].append(word)
        size = round(sheet.width * _PIXELS_PER_POINT), round(sheet.height * _PIXELS_PER_POINT)
        pages.append(Page(number, *size, arrange(words, sheet.width / sheet.height), "text-layer"))
        entities += [Entity(each.value.label, number, tuple(found)) for each, found in occurrences.items()]
        values += [each.value for each in occurrences]
    return tuple(pages), tuple(entities), values
