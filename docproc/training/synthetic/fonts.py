"""The typefaces that come with the dependencies, and their metrics."""

from functools import cache, lru_cache
from importlib.metadata import distribution
from typing import NamedTuple

from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont

Colour = tuple[float, float, float]
BLACK: Colour = (0.0, 0.0, 0.0)
WHITE: Colour = (1.0, 1.0, 1.0)
LINE_HEIGHT = 1.17  # of a word's box, in font sizes
ASCENT = 0.93

# Regular, bold and italic.
_FACES = {
    "helvetica": ("Helvetica", "Helvetica-Bold", "Helvetica-Oblique"),
    "times": ("Times-Roman", "Times-Bold", "Times-Italic"),
    "courier": ("Courier", "Courier-Bold", "Courier-Oblique"),
    "sans": ("DejaVuSans", "DejaVuSans-Bold", "DejaVuSans-Oblique"),
    "serif": ("DejaVuSerif", "DejaVuSerif-Bold", "DejaVuSerif-Italic"),
    "mono": ("DejaVuSansMono", "DejaVuSansMono-Bold", "DejaVuSansMono-Oblique"),
    "stix": ("STIXGeneral", "STIXGeneralBol", "STIXGeneralItalic"),
}
# The PDF base fonts have Western European letters only.
STAND_INS = {"helvetica": "sans", "times": "stix", "courier": "mono"}


class Font(NamedTuple):
    family: str
    size: float
    stretch: float = 1.0
    leading: float = 1.25
    bold: bool = False
    italic: bool = False
    colour: Colour = BLACK
    upper: bool = False
    picture: bool = False  # drawn as an image, so absent from the PDF's text layer

    def times(self, factor: float) -> Font:
        return self._replace(size=self.size * factor)

    def strong(self, bold: bool = True) -> Font:
        return self._replace(bold=bold)

    def measure(self, word: str) -> tuple[str, float]:
        """The face that can print this word, and the word's width in points."""
        face, width = _measure(word, self.family, 1 if self.bold else 2 if self.italic else 0)
        return face, width * self.size * self.stretch


def font_file(face: str) -> str:
    return str(distribution("matplotlib").locate_file(f"matplotlib/mpl-data/fonts/ttf/{face}.ttf"))


def is_western(text: str) -> bool:
    return text.encode("cp1252", "ignore").decode("cp1252") == text


@cache
def _register(face: str) -> frozenset[str]:
    """Make the face known to reportlab, and give its characters."""
    font = TTFont(face, font_file(face))
    pdfmetrics.registerFont(font)
    return frozenset(map(chr, font.face.charToGlyph))


@lru_cache(maxsize=100_000)
def _measure(word: str, family: str, style: int) -> tuple[str, float]:
    face = _FACES[family][style]
    if family in STAND_INS:
        if not is_western(word):
            return _measure(word, STAND_INS[family], style)
    elif not _register(face).issuperset(word) and family != "sans":
        return _measure(word, "sans", style)
    return face, pdfmetrics.stringWidth(word, face, 1)
