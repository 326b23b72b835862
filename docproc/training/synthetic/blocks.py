"""A small typesetter. Blocks nest, in points from their top left corner, and never overlap their neighbours."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from docproc.training.synthetic.fonts import BLACK, LINE_HEIGHT, Colour, Font
from docproc.training.synthetic.text import NBSP, Text, Value, pieces

LEFT, CENTRE, RIGHT = 0.0, 0.5, 1.0
UNLIMITED = 10_000.0


@dataclass(eq=False)
class Occurrence:
    """One printing of a value, shared by its words."""

    value: Value


class Ink(NamedTuple):
    text: str
    face: str
    font: Font
    width: float
    occurrence: Occurrence | None


class Shape(NamedTuple):
    width: float
    height: float
    fill: Colour | None = None
    stroke: Colour | None = None
    radius: float = 0.0


class Placed(NamedTuple):
    x: float
    y: float
    scale: float
    item: Ink | Shape


@dataclass
class Block:
    width: float = 0.0
    height: float = 0.0
    children: list[tuple[float, float, Block | Ink | Shape]] = field(default_factory=list)
    scale: float = 1.0  # of the children

    def flatten(self, x: float = 0.0, y: float = 0.0, scale: float = 1.0) -> Iterator[Placed]:
        scale *= self.scale
        for left, top, child in self.children:
            if isinstance(child, Block):
                yield from child.flatten(x + left * scale, y + top * scale, scale)
            else:
                yield Placed(x + left * scale, y + top * scale, scale, child)


def _words(content: Text) -> list[tuple[str, str, Occurrence | None]]:
    """Each word with the space before it. A word glued from several pieces belongs to the value among them."""
    words: list[tuple[str, str, Occurrence | None]] = []
    space = " "
    for piece in pieces(content):
        printed, occurrence = (piece, None) if isinstance(piece, str) else (piece.text, Occurrence(piece))
        for token in re.findall(r"\s|\S+", printed):
            if token.isspace():
                space += token
            elif space:
                words.append((space, token, occurrence))
                space = ""
            else:
                before, start, owner = words[-1]
                yields = owner is None or (occurrence is not None and owner.value.label == "currency")
                words[-1] = (before, start + token, occurrence if yields else owner)
    return words


def text(content: Text, font: Font, width: float = UNLIMITED, align: float = LEFT) -> Block:
    """Wrap to the width. The block is as wide as its longest line, and shrinks if one word is too long."""
    chunks: list[tuple[str, list[tuple[int, Ink]]]] = []  # words that stay together, each after its spaces
    for space, word, occurrence in _words(content):
        printed = word.upper() if font.upper else word
        face, word_width = font.measure(printed)
        if space.strip(NBSP):
            chunks.append((space, []))
        chunks[-1][1].append((len(space), Ink(printed, face, font, word_width, occurrence)))
    gap = font.measure(" ")[1]
    lines: list[Block] = []
    for space, inks in chunks:
        needed = sum(spaces * gap + ink.width for spaces, ink in inks)
        if not lines or "\n" in space or lines[-1].width + needed > width + 0.01:
            lines.append(Block(0.0, font.size * LINE_HEIGHT))
        line = lines[-1]
        for spaces, ink in inks:
            left = line.width + spaces * gap if line.children else 0.0
            line.children.append((left, 0.0, ink))
            line.width = left + ink.width
    return fit(stack(lines, font.size * (font.leading - LINE_HEIGHT), align), width)


def fit(block: Block, width: float) -> Block:
    if block.width <= width:
        return block
    return Block(width, block.height * width / block.width, [(0, 0, block)], width / block.width)


def gap(height: float) -> Block:
    return Block(0.0, height)


def shape(width: float, height: float, fill: Colour = BLACK, radius: float = 0.0) -> Block:
    return Block(width, height, [(0, 0, Shape(width, height, fill, None, radius))])


def stack(blocks: Iterable[Block], spacing: float = 0.0, align: float = LEFT) -> Block:
    present = [block for block in blocks if block.height]
    whole, top = Block(max((block.width for block in present), default=0.0)), 0.0
    for block in present:
        whole.children.append(((whole.width - block.width) * align, top, block))
        whole.height = top + block.height
        top = whole.height + spacing
    return whole


def beside(blocks: Sequence[Block], spacing: float = 0.0, level: float = 0.0) -> Block:
    """Side by side; `level` is 0 to align the tops and 1 the bottoms."""
    whole, left = Block(0.0, max((block.height for block in blocks), default=0.0)), 0.0
    for block in blocks:
        whole.children.append((left, (whole.height - block.height) * level, block))
        whole.width = left + block.width
        left = whole.width + spacing
    return whole


def within(block: Block, width: float, align: float = LEFT) -> Block:
    block = fit(block, width)
    return Block(width, block.height, [((width - block.width) * align, 0, block)])


def spread(blocks: Sequence[Block], width: float, least: float = 12.0, level: float = 0.0) -> Block:
    """Side by side from one edge to the other."""
    free = (width - sum(block.width for block in blocks)) / max(1, len(blocks) - 1)
    return fit(beside(blocks, max(least, free), level), width)


def framed(
    block: Block, padding: float, fill: Colour | None = None, stroke: Colour | None = None, radius: float = 0.0
) -> Block:
    if not block.height:
        return block
    width, height = block.width + 2 * padding, block.height + 2 * padding
    return Block(width, height, [(0, 0, Shape(width, height, fill, stroke, radius)), (padding, padding, block)])


def table_row(
    cells: Sequence[Block],
    widths: Sequence[float],
    aligns: Sequence[float],
    padding: tuple[float, float],
    fill: Colour | None = None,
    stroke: Colour | None = None,
    level: float = 0.0,
) -> Block:
    """`widths` are those of the cells' contents; `padding` is across and down."""
    across, down = padding
    inner = max(cell.height for cell in cells)
    row = Block(0.0, inner + 2 * down)
    for cell, width, align in zip(cells, widths, aligns, strict=True):
        if fill or stroke:
            row.children.append((row.width, 0, Shape(width + 2 * across, row.height, fill, stroke)))
        row.children.append((row.width + across, down + (inner - cell.height) * level, within(cell, width, align)))
        row.width += width + 2 * across
    return row


def grid(
    rows: Sequence[Sequence[Block]],
    aligns: Sequence[float],
    padding: tuple[float, float],
    width: float = 0.0,
    stroke: Colour | None = None,
    heading: Colour | None = None,
) -> Block:
    """Columns as wide as their cells, widened evenly to reach `width`."""
    widths = [max(cell.width for cell in column) for column in zip(*rows, strict=True)]
    extra = max(0.0, (width - sum(widths)) / max(1, len(widths)) - 2 * padding[0])
    widths = [each + extra for each in widths]
    return stack(
        table_row(row, widths, aligns, padding, None if index else heading, stroke) for index, row in enumerate(rows)
    )
