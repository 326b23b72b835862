"""Pages of reports and articles, with the box of each title, text, list, table and figure."""

import io
import random
from collections.abc import Iterator
from functools import cache
from importlib.metadata import distribution
from itertools import accumulate

from faker import Faker
from PIL import Image, ImageDraw, ImageFont

from docproc.core.layout import arrange
from docproc.core.page import Box, Page, Word
from docproc.networks.region_detector import Region

_WIDTH, _HEIGHT = 560, 760
_FONTS = ("DejaVuSans", "DejaVuSerif", "STIXGeneral", "DejaVuSansMono")
# A layout is the widths of a page's columns, band under band.
SEEN_LAYOUTS = (
    [[1]],
    [[1, 1]],
    [[1], [1, 1]],
    [[2, 1]],
    [[1, 1, 1]],
    [[1, 1], [1]],
    [[1], [1, 3]],
    [[3, 2], [1, 1, 1]],
)
UNSEEN_LAYOUTS = ([[1, 2]], [[1], [1, 1, 1]], [[1, 2, 1]], [[1, 1], [1], [2, 3]])


@cache
def _font(name: str, size: int) -> ImageFont.FreeTypeFont:
    path = distribution("matplotlib").locate_file(f"matplotlib/mpl-data/fonts/ttf/{name}.ttf")
    return ImageFont.truetype(str(path), size, layout_engine=ImageFont.Layout.BASIC)


@cache
def _vocabulary() -> list[str]:
    return list(Faker("en_US").get_words_list())


def article(seed: int, layouts: tuple[list[list[int]], ...]) -> tuple[Page, list[Region]]:
    rng = random.Random(f"article {seed}")
    sheet, bands = _Sheet(rng), rng.choice(layouts)
    margin, gutter = rng.randint(25, 70), rng.randint(12, 28)
    band_height = (_HEIGHT - 2 * margin) / len(bands)
    for number, widths in enumerate(bands):
        unit = (_WIDTH - 2 * margin + gutter) / sum(widths)
        edges = [margin + unit * edge for edge in accumulate(widths, initial=0)]
        top = margin + number * band_height
        for left, right in zip(edges, edges[1:], strict=False):  # noqa: RUF007
            sheet.fill(left, top, right - gutter, top + band_height - gutter)
    jpeg = io.BytesIO()
    sheet.image.save(jpeg, "JPEG", quality=60)
    return Page(1, _WIDTH, _HEIGHT, arrange(sheet.words, _WIDTH / _HEIGHT), "", image=jpeg.getvalue()), sheet.regions


def _box(left: float, top: float, right: float, bottom: float) -> Box:
    return Box(left / _WIDTH, top / _HEIGHT, right / _WIDTH, bottom / _HEIGHT)


class _Sheet:
    """Each method draws from a corner within a width, and returns the right edge and the bottom that it reached."""

    def __init__(self, rng: random.Random) -> None:
        self.image = Image.new("L", (_WIDTH, _HEIGHT), rng.randint(235, 255))
        self.words: list[Word] = []
        self.regions: list[Region] = []
        self._draw, self._rng, self._family = ImageDraw.Draw(self.image), rng, rng.choice(_FONTS)
        self._size = rng.randint(10, 13)
        self._leading = self._size * rng.uniform(1.15, 1.5)

    def fill(self, left: float, top: float, right: float, bottom: float) -> None:
        rng, kind = self._rng, ""
        while (room := int((bottom - top) / self._leading)) >= 3:
            kind = rng.choices(["title", "text", "list", "table", "figure"], [3 * (kind != "title"), 5, 2, 2, 2])[0]
            reached = getattr(self, f"_{kind}")(left, top, right, rng.randint(3, min(room, 12)))
            self.regions.append(Region(kind, _box(left, top, *reached)))
            top = reached[1] + self._leading * rng.uniform(0.7, 1.8)

    def _row(self, left: float, top: float, right: float, texts: Iterator[str], size: int, bold: bool = False) -> float:
        font, end = _font(self._family, size), left
        for text in texts:
            if left + (width := font.getlength(text)) > right and end < left:
                break
            self._draw.text((left, top), text, 20, font, stroke_width=0.5 * bold)
            self.words.append(Word(text, _box(left, top, left + width, top + 1.15 * size)))
            end, left = left + width, left + width + size / 3
        return end

    def _prose(self) -> Iterator[str]:
        while True:
            yield self._rng.choice(_vocabulary()) + self._rng.choices(["", ",", "."], [10, 1, 1])[0]

    def _title(self, left: float, top: float, right: float, _: int) -> tuple[float, float]:
        size = round(self._size * self._rng.uniform(1.25, 2))
        texts = [self._rng.choice(_vocabulary()).title() for _ in range(self._rng.randint(1, 5))]
        return self._row(left, top, right, iter(texts), size, bold=True), top + 1.15 * size

    def _text(self, left: float, top: float, right: float, rows: int) -> tuple[float, float]:
        limits = [right] * (rows - 1) + [left + (right - left) * self._rng.uniform(0.2, 1)]
        ends = [
            self._row(left, top + at * self._leading, limit, self._prose(), self._size)
            for at, limit in enumerate(limits)
        ]
        return max(ends), top + (rows - 1) * self._leading + 1.15 * self._size

    def _list(self, left: float, top: float, right: float, rows: int) -> tuple[float, float]:
        mark, ends = self._rng.choice(["•", "-", "{}.", "({})"]), []
        for at in range(rows):
            level, limit = top + at * self._leading, left + (right - left) * self._rng.uniform(0.5, 1)
            self._row(left, level, right, iter([mark.format(at + 1)]), self._size)
            ends.append(self._row(left + 2.4 * self._size, level, limit, self._prose(), self._size))
        return max(ends), top + (rows - 1) * self._leading + 1.15 * self._size

    def _table(self, left: float, top: float, right: float, rows: int) -> tuple[float, float]:
        rng = self._rng
        columns, ruled = max(2, int((right - left) / rng.randint(55, 110))), rng.random()
        for at in range(rows):
            level = top + at * self._leading
            for column in range(columns):
                start = left + column * (right - left) / columns
                text = rng.choice(_vocabulary())[:7] if at == 0 or column == 0 else f"{rng.uniform(0, 999):.1f}"
                self._row(start + 2, level, right, iter([text]), self._size - 1, bold=at == 0)
                if ruled > 0.7:
                    self._draw.line((start, level, start, level + self._leading), 90)
            if ruled > 0.4 or at < 2:
                self._draw.line((left, level, right, level), 90)
        self._draw.line((left, top + rows * self._leading, right, top + rows * self._leading), 90)
        return right, top + rows * self._leading

    def _figure(self, left: float, top: float, right: float, rows: int) -> tuple[float, float]:
        rng, bottom = self._rng, top + rows * self._leading
        right = left + (right - left) * rng.uniform(0.6, 1)
        heights = [rng.uniform(top, bottom) for _ in range(rng.randint(4, 12))]
        step = (right - left) / len(heights)
        match rng.choice(["photo", "bars", "curve"]):
            case "photo":
                blots = Image.frombytes("L", (6, 5), rng.randbytes(30))
                self.image.paste(blots.resize((int(right - left), int(bottom - top))), (int(left), int(top)))
            case "bars":
                for at, height in enumerate(heights):
                    self._draw.rectangle(
                        (left + at * step, height, left + (at + 0.7) * step, bottom), rng.randint(40, 180)
                    )
            case _:
                self._draw.line([(left + (at + 0.5) * step, height) for at, height in enumerate(heights)], 40, 2)
        self._draw.line((left, top, left, bottom, right, bottom), 30)
        return right, bottom
