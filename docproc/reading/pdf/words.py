"""Words from a text layer's characters. PDF has no words, only characters at positions."""

import itertools
import statistics
import unicodedata
from collections.abc import Callable, Iterator
from string import digits

from docproc.core.page import Word
from docproc.reading.geometry import page_box
from docproc.reading.pdf.glyphs import Glyph, TextLayer, is_unmapped

# All in shares of the font's size.
_ASCENT, _DESCENT = 0.92, 0.26
_LEAST_SPACE = 0.17
_WIDEST_SPACE = 1.0
_LEAST_TRACKING = 0.08

_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}


def layer_words(layer: TextLayer, is_seen: Callable[[Glyph], bool]) -> list[Word]:
    """A word has confidence 0 if its characters cannot be trusted, or a digit of it is painted over or cut off."""
    runs = _runs(_without_overprint(layer.glyphs))
    return [_word(glyphs, layer, is_seen) for run in runs for glyphs in _split(run)]


def _without_overprint(glyphs: list[Glyph]) -> Iterator[Glyph]:
    """Some printers make bold type by drawing it again a hair to the side."""
    seen: dict[tuple[str, int], list[Glyph]] = {}
    previous = None
    for glyph in glyphs:
        row = int(glyph.baseline // 4)
        near = (other for step in (-1, 0, 1) for other in seen.get((glyph.text, row + step), ()))
        # The letters of a ligature also share one place, but exactly.
        if (glyph.text.isalpha() and previous and glyph[:4] == previous[:4]) or not any(
            abs(other.left - glyph.left) < 0.4 * (glyph.right - glyph.left)
            and abs(other.baseline - glyph.baseline) < 0.15 * glyph.size
            for other in near
        ):
            seen.setdefault((glyph.text, row), []).append(glyph)
            yield glyph
        previous = glyph


def _runs(glyphs: Iterator[Glyph]) -> list[list[Glyph]]:
    """Characters that follow one another on one baseline."""
    runs: list[list[Glyph]] = []
    for glyph in glyphs:
        last = runs[-1][-1] if runs else None
        if (
            last
            and abs(glyph.baseline - last.baseline) < 0.2 * glyph.size
            and last.left - 0.1 * glyph.size <= glyph.left < last.right + _WIDEST_SPACE * glyph.size
        ):
            runs[-1].append(glyph)
        else:
            runs.append([glyph])
    return runs


def _split(run: list[Glyph]) -> list[list[Glyph]]:
    gaps = [(glyph.left - last.right) / glyph.size for last, glyph in itertools.pairwise(run)]
    # In letter-spaced text, a space is what exceeds the usual gap; some type a space after every letter.
    tracked = len(gaps) >= 3 and sorted(gaps)[len(gaps) // 5] > _LEAST_TRACKING
    typed_apart = tracked and all(glyph.after_space for glyph in run[1:])
    if typed_apart and not any(glyph.text.isalpha() for glyph in run):
        return [[glyph] for glyph in run]
    least_space = _LEAST_SPACE + (statistics.median_low(gaps) if tracked else 0)
    words = [[run[0]]]
    for gap, glyph in zip(gaps, run[1:], strict=True):
        if gap > least_space or (glyph.after_space and not typed_apart):
            words.append([])
        words[-1].append(glyph)
    return words


def _word(glyphs: list[Glyph], layer: TextLayer, is_seen: Callable[[Glyph], bool]) -> Word:
    text = unicodedata.normalize("NFC", "".join(glyph.text for glyph in glyphs).translate(_LIGATURES))
    size, baseline = max(glyph.size for glyph in glyphs), glyphs[0].baseline
    top, bottom = baseline - _ASCENT * size, baseline + _DESCENT * size
    is_sound = not any(
        glyph.font in layer.garbled_fonts or is_unmapped(glyph.text) or (glyph.text in digits and not is_seen(glyph))
        for glyph in glyphs
    )
    box = page_box(glyphs[0].left, top, glyphs[-1].right, bottom, layer.width, layer.height)
    return Word(text, box, float(is_sound))
