"""Reads a PDF page from its text layer as far as that is sound, and the rest by OCR.

The page is drawn with and without its text. A word that changes no pixel is hidden, and what is left without
the text is the ink that the layer does not explain.
"""

import math
from collections.abc import Callable

import cv2
import numpy as np
import pypdfium2 as pdfium
from msgspec.structs import replace
from numpy.typing import NDArray

from docproc.core.page import Box, Word
from docproc.reading.geometry import Frame, Grey, page_box
from docproc.reading.pdf.file import render
from docproc.reading.pdf.glyphs import Glyph, TextLayer, text_layer
from docproc.reading.pdf.words import layer_words
from docproc.reading.recognition import Engine, Recognition

_PREVIEW_PIXELS, _OCR_PIXELS = 1_000_000, 4_500_000
_LEAST_CONTRAST = 20  # grey levels
_LETTER_AREA = 70  # preview pixels, at a usual size of print
_WHOLE_PAGE = Box(0, 0, 1, 1)


def read_pdf_page(page: pdfium.PdfPage, engine: Callable[[], Engine]) -> tuple[Recognition, bool]:
    """The page's words, and whether they are mainly those of its text layer."""
    layer = text_layer(page)
    if layer.glyphs and (result := _read_with_layer(page, layer, engine)):
        return result
    return engine().read(render(page, _OCR_PIXELS, page.get_rotation()), straighten=True), False


def _read_with_layer(
    page: pdfium.PdfPage, layer: TextLayer, engine: Callable[[], Engine]
) -> tuple[Recognition, bool] | None:
    """None if the layer is of no use."""
    preview = render(page, _PREVIEW_PIXELS, layer.rotation)
    bare = render(page, _PREVIEW_PIXELS, layer.rotation, text=False)
    change = np.asarray(cv2.absdiff(preview, bare), np.uint8)
    words = layer_words(layer, lambda glyph: bool(change[_core(glyph, change.shape[0] / layer.height)].any()))
    visible = [word for word in words if change[_area(word.box, bare)].max(initial=0) >= _LEAST_CONTRAST]
    sound, unsound = _by_soundness(visible)
    pictures = _pictures(bare)
    may_be_scan = _pixels_within(pictures, bare) > 3 * _LETTER_AREA * _characters(sound)
    # Where a stamp lies over text that is hidden behind a scan, that text seems visible.
    if _characters(sound) <= _characters(unsound) or (may_be_scan and len(visible) < 0.75 * len(words)):
        return None
    if not pictures and not unsound:
        return Recognition(Frame(preview, 0), sound, []), True

    sheet = _unexplained(page, layer.rotation, [_WHOLE_PAGE] if may_be_scan else pictures, unsound)
    found = engine().read(sheet, straighten=may_be_scan)
    if may_be_scan and 2 * _characters(found.words) > _characters(sound):
        # The text is a stamp on the scan, or was typed into a scanned form.
        is_parallel = math.cos(found.frame.angle) > 0.9
        typed = [replace(word, box=found.frame.carried(word.box)) for word in sound if is_parallel]
        return _joined(found, typed), False
    if not found.frame.is_the_image:
        found = engine().read(sheet, straighten=False)
    return _joined(
        Recognition(Frame(preview, 0), list(filter(_is_print, found.words)), found.second_reading), sound
    ), True


def _joined(found: Recognition, exact: list[Word]) -> Recognition:
    return Recognition(found.frame, exact + _clear_of(found.words, exact), _clear_of(found.second_reading, exact))


def _characters(words: list[Word]) -> int:
    return sum(len(word.text) for word in words)


def _core(glyph: Glyph, scale: float) -> tuple[slice, slice]:
    """The pixels that any digit marks, and its neighbours do not."""
    top, bottom = glyph.baseline - 0.45 * glyph.size, glyph.baseline - 0.15 * glyph.size
    margin = 0.25 * (glyph.right - glyph.left)

    def span(start: float, end: float) -> slice:
        return slice(max(0, int(start * scale)), max(0, int(end * scale) + 1))

    return span(top, bottom), span(glyph.left + margin, glyph.right - margin)


def _area(box: Box, image: Grey) -> tuple[slice, slice]:
    height, width = image.shape
    rows = slice(int(box.top * height), math.ceil(box.bottom * height))
    return rows, slice(int(box.left * width), math.ceil(box.right * width))


def _covers(words: list[Word], others: list[Word]) -> NDArray[np.intp]:
    """For each word, how many of the others stand in its place."""
    theirs = np.array([word.box for word in others]).reshape(-1, 4).T
    sizes = theirs[2:] - theirs[:2]
    counts = []
    for word in words:
        left, top, right, bottom = word.box
        across = np.minimum(right, theirs[2]) - np.maximum(left, theirs[0])
        down = np.minimum(bottom, theirs[3]) - np.maximum(top, theirs[1])
        same_place = (across > 0.5 * np.minimum(right - left, sizes[0])) & (
            down > 0.55 * np.maximum(bottom - top, sizes[1])
        )
        counts.append(np.count_nonzero(same_place))
    return np.array(counts, np.intp)


def _by_soundness(words: list[Word]) -> tuple[list[Word], list[Word]]:
    """Where words lie on top of each other, one may have been painted out, and only the picture tells which."""
    printed = [word for word in words if word.text.strip("_.-")]  # lines to write on are meant to be covered
    piled = {word for word, count in zip(printed, _covers(printed, printed), strict=True) if count > 1}
    sound = [word for word in words if word.confidence and word not in piled]
    return sound, [word for word in words if not word.confidence or word in piled]


def _clear_of(words: list[Word], others: list[Word]) -> list[Word]:
    return [word for word, count in zip(words, _covers(words, others), strict=True) if not count]


def _pictures(bare: Grey) -> list[Box]:
    """The places with more detail than rules and shading have, which may hold print."""
    edges = (cv2.morphologyEx(bare, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) > 2 * _LEAST_CONTRAST).astype("u1")
    rules = [cv2.morphologyEx(edges, cv2.MORPH_OPEN, np.ones(shape, np.uint8)) for shape in ((1, 25), (25, 1))]
    detail = cv2.subtract(edges, cv2.dilate(cv2.bitwise_or(*rules), np.ones((3, 3), np.uint8)))
    if not detail.any():
        return []
    joined = cv2.morphologyEx(detail, cv2.MORPH_CLOSE, np.ones((1, 21), np.uint8))
    joined = cv2.morphologyEx(joined, cv2.MORPH_OPEN, np.ones((5, 7), np.uint8))
    boxes = []
    for contour in cv2.findContours(joined, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(contour)
        if detail[top : top + height, left : left + width].sum() >= 30:
            x, y = 8 + min(height, 40), 5 + min(height, 40) / 2
            boxes.append(page_box(left - x, top - y, left + width + x, top + height + y, *bare.shape[::-1]))
    return boxes


def _pixels_within(boxes: list[Box], image: Grey) -> int:
    covered = np.zeros_like(image)
    for box in boxes:
        covered[_area(box, image)] = 1
    return int(np.count_nonzero(covered))


def _unexplained(page: pdfium.PdfPage, rotation: int, pictures: list[Box], unsound: list[Word]) -> Grey:
    """A white page with only the pictures and the words that the layer cannot be trusted for."""
    boxes = [Box(left - 0.002, top, right + 0.002, bottom) for left, top, right, bottom in (w.box for w in unsound)]
    drawings = [
        (render(page, _OCR_PIXELS, rotation, text=text), part)
        for text, part in ((False, pictures), (True, boxes))
        if part
    ]
    sheet = np.full_like(drawings[0][0], 255)
    for drawing, part in drawings:
        for box in part:
            sheet[_area(box, sheet)] = drawing[_area(box, sheet)]
    return sheet


def _is_print(word: Word) -> bool:
    """OCR makes a doubtful letter or two of any logo or icon."""
    letters = sum(map(str.isalnum, word.text))
    return word.confidence >= (0.9 if letters < 2 else 0.5) or (letters > 2 and any(map(str.isdigit, word.text)))
