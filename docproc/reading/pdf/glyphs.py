"""The characters of a PDF's text layer, placed on the page as it stands when most of them are upright."""

import ctypes
import math
import statistics
import unicodedata
from collections import Counter, defaultdict
from typing import NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from docproc.reading.pdf.digits import swaps_digits

_INVISIBLE = (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP)
_MOST_TILT = 2  # degrees
_MOST_MISSHAPEN = 0.2  # of a font's characters
_HYPHENS = "\x02\xad\u2010\u2011\ufffe"  # PDFium has its own codes for one at the end of a line


class Glyph(NamedTuple):
    """In points from the top left corner."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    after_space: bool
    font: int
    misshapen: bool  # what is drawn cannot be this character


class TextLayer(NamedTuple):
    rotation: int  # clockwise degrees that make the text upright
    width: float
    height: float
    glyphs: list[Glyph]
    garbled_fonts: set[int]


class _Style(NamedTuple):
    font: int
    size: float
    degrees: float  # of the baseline, anticlockwise


def text_layer(page: pdfium.PdfPage) -> TextLayer:
    """Text that is drawn at an angle to the rest, such as a watermark, is left out."""
    text = page.get_textpage()
    characters = _characters(text)
    turns = Counter(round(style.degrees / 90) % 4 for _, _, style, _ in characters)
    rotation = 90 * max(turns, key=turns.__getitem__, default=0)
    cos, sin = round(math.cos(math.radians(rotation))), round(math.sin(math.radians(rotation)))

    def turned(left: float, bottom: float, right: float, top: float) -> tuple[float, float, float, float]:
        x0, x1 = left * cos + bottom * sin, right * cos + top * sin
        y0, y1 = left * sin - bottom * cos, right * sin - top * cos
        return min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)

    page_left, page_top, page_right, page_bottom = turned(*page.get_bbox())
    x, y = ctypes.c_double(), ctypes.c_double()
    glyphs = []
    for index, character, style, after_space in characters:
        if abs((style.degrees - rotation + 180) % 360 - 180) > _MOST_TILT:
            continue
        raw.FPDFText_GetCharOrigin(text.raw, index, x, y)
        left, baseline = x.value * cos + y.value * sin, x.value * sin - y.value * cos
        _, top, _, bottom = turned(*text.get_charbox(index))
        right = turned(*text.get_charbox(index, loose=True))[2]
        misshapen = _misshapen(character, (baseline - top) / style.size, (bottom - baseline) / style.size)
        place = left - page_left, max(left, right) - page_left, baseline - page_top
        glyphs.append(Glyph(character, *place, style.size, after_space, style.font, misshapen))
    text.close()
    return TextLayer(rotation, page_right - page_left, page_bottom - page_top, glyphs, _garbled_fonts(glyphs))


def _characters(text: pdfium.PdfTextPage) -> list[tuple[int, str, _Style, bool]]:
    """The index, text and style of each drawn character, and whether the file has a space before it."""
    styles: dict[int, _Style | None] = {}
    characters = []
    after_space = False
    for index in range(text.count_chars()):
        code = raw.FPDFText_GetUnicode(text.raw, index)
        character = chr(code) if code < 0xD800 or 0xDFFF < code < 0x110000 else "\ufffd"
        if character.isspace():
            after_space = after_space or not raw.FPDFText_IsGenerated(text.raw, index)
            continue
        owner = raw.FPDFText_GetTextObject(text.raw, index)
        if not owner or (unicodedata.category(character) == "Cf" and character not in _HYPHENS):
            continue
        address = ctypes.addressof(owner.contents)
        if address not in styles:
            styles[address] = _style(text, index)
        if style := styles[address]:
            characters.append((index, "-" if character in _HYPHENS else character, style, after_space))
        after_space = False
    return characters


def _style(text: pdfium.PdfTextPage, index: int) -> _Style | None:
    owner = raw.FPDFText_GetTextObject(text.raw, index)
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(text.raw, index, matrix)
    size, stretch = raw.FPDFText_GetFontSize(text.raw, index), math.hypot(matrix.a, matrix.b)
    area = abs(matrix.a * matrix.d - matrix.b * matrix.c)
    if raw.FPDFTextObj_GetTextRenderMode(owner) in _INVISIBLE or not 0 < abs(size) * area < math.inf:
        return None
    font = ctypes.cast(raw.FPDFTextObj_GetFont(owner), ctypes.c_void_p).value or 0
    return _Style(font, abs(size) * area / stretch, math.degrees(math.atan2(size * matrix.b, size * matrix.a)))


def is_unmapped(character: str) -> bool:
    return character == "\ufffd" or unicodedata.category(character) in ("Cc", "Co", "Cn")


def _misshapen(character: str, rise: float, drop: float) -> bool:
    """Judges a glyph by how far it reaches above and below the baseline, as shares of the font's size.

    This finds a font with a wrong character map in any language, without a word list and without OCR.
    """
    if character in "acemnorsuvwxz":
        return not 0.3 < rise < 0.64 or drop > 0.12
    if character in "bdhklABCDEFGHIKLMNOPRSTUVWXYZ":
        return not 0.55 < rise < 1.2 or drop > 0.12
    if character in "gpqy":
        return drop < 0.08
    if character in ".,":
        return rise > 0.3
    if character in "0123456789":
        return not 0.4 < rise < 1.2
    if character > "\u2e7f" and character.isalpha():  # East Asian letters fill their square
        return rise < 0.62
    return is_unmapped(character)


def _garbled_fonts(glyphs: list[Glyph]) -> set[int]:
    by_font = defaultdict(list)
    for glyph in glyphs:
        by_font[glyph.font].append(glyph)
    return {
        font
        for font, own in by_font.items()
        if statistics.fmean(glyph.misshapen for glyph in own) > _MOST_MISSHAPEN
        or swaps_digits(font, {glyph.text for glyph in own})
    }
