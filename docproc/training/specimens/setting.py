"""Setting a specimen's rows in type, a little differently each time."""

from itertools import pairwise

from docproc.training.specimens.notation import Cell, Row
from docproc.training.synthetic.blocks import Block, text
from docproc.training.synthetic.dice import Dice
from docproc.training.synthetic.fonts import Font
from docproc.training.synthetic.invoice import A4

_TILL_WIDTH = 215.0
_LEAST_GAP = 1.2  # between cells, in font sizes


def set_in_type(pages: list[list[Row]], till: bool, font: Font, dice: Dice) -> list[Block]:
    width, warp = _TILL_WIDTH if till else A4[0], dice.uniform(0.88, 1.12)
    sheets = []
    for rows in pages:
        body, top = Block(), dice.uniform(15, 55)
        for row in rows:
            if isinstance(row, float):
                top = max(top, (row - dice.uniform(0, 0.08)) * A4[1])
            elif not row:
                top += font.size * dice.uniform(0.6, 1.6)
            else:
                placed = _place([cell._replace(x=cell.x ** (1 if till else warp)) for cell in row], font, width)
                height = max(block.height for _, block in placed)
                body.children += [(left, top + 0.7 * (height - block.height), block) for left, block in placed]
                top += height + font.size * (font.leading - 1.17)
        height = top + 20 if till else A4[1]
        body.scale = min(1, (height - 12) / top)
        sheets.append(Block(width, height, [(width * (1 - body.scale) / 2, 0, body)]))
    return sheets


def _place(row: list[Cell], font: Font, width: float) -> list[tuple[float, Block]]:
    """Each cell with its left edge. A row whose cells would collide is set narrower, and then smaller."""
    while True:
        blocks = [text(cell.content, font.times(cell.size).strong(cell.bold)) for cell in row]
        placed = [(cell.x * width - cell.align * block.width, block) for cell, block in zip(row, blocks, strict=True)]
        edges = [(left, left + block.width) for left, block in placed]
        apart = all(left - right >= _LEAST_GAP * font.size for (_, right), (left, _) in pairwise(edges))
        if apart and edges[0][0] >= 0 and edges[-1][1] <= width:
            return placed
        if font.size < 3:
            raise ValueError(f"the cells do not fit their row: {[cell.content for cell in row]}")
        font = font._replace(stretch=font.stretch * 0.93) if font.stretch > 0.72 else font.times(0.93)
