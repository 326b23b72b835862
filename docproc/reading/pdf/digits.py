"""Whether a font draws a digit as that digit. All ten have one height, so they are told by their holes."""

import ctypes
from collections.abc import Iterator

import cv2
import numpy as np
import pypdfium2.raw as raw

_SIDE = 64  # pixels
# The holes that each may have, from the top. A 4 may be open, and a 0 may have a slash.
_HOLES: dict[str, list[tuple[str, ...]]] = {
    **{digit: [()] for digit in "12357"},
    "0": [("middle",), ("high", "low"), ("middle", "middle"), ("high", "middle"), ("middle", "low")],
    "4": [(), ("middle",), ("high",)],
    "6": [("low",)],
    "8": [("high", "low")],
    "9": [("high",)],
}


def swaps_digits(font: int, characters: set[str]) -> bool:
    """`font` is the address of a font of an open page. One odd digit among many is its design: a swap takes two."""
    digits = characters & _HOLES.keys()
    return sum(not _is_drawn_as(digit, font) for digit in digits) >= (2 if len(digits) > 3 else 1)


def _is_drawn_as(digit: str, font: int) -> bool:
    """A font that has no outlines is given the benefit of the doubt."""
    contours = [np.array(contour) for contour in _contours(digit, font) if len(contour) > 2]
    if not contours:
        return True
    corner, size = np.vstack(contours).min(axis=0), np.ptp(np.vstack(contours), axis=0) + 1e-9
    winding = np.zeros((_SIDE + 3, _SIDE + 3), int)
    for contour in contours:
        points = ((contour - corner) / size * _SIDE + 1).round().astype(np.int32)
        inside = cv2.fillPoly(np.zeros(winding.shape, np.uint8), [points], (1,))
        winding += inside.astype(int) * int(np.sign(cv2.contourArea(points, oriented=True)))
    _, _, stats, centres = cv2.connectedComponentsWithStats((winding == 0).astype(np.uint8), connectivity=4)
    # The first two parts are the ink and the paper around it.
    heights = sorted((centres[2:, 1][stats[2:, cv2.CC_STAT_AREA] > _SIDE / 2] - 1) / _SIDE, reverse=True)
    holes = tuple("high" if height > 0.58 else "low" if height < 0.42 else "middle" for height in heights)
    return holes in _HOLES[digit]


def _contours(character: str, font: int) -> Iterator[list[tuple[float, float]]]:
    """A curve's control points stand in for it."""
    path = raw.FPDFFont_GetGlyphPath(ctypes.cast(font, raw.FPDF_FONT), ord(character), 1)
    x, y = ctypes.c_float(), ctypes.c_float()
    contour: list[tuple[float, float]] = []
    for index in range(raw.FPDFGlyphPath_CountGlyphSegments(path)):
        segment = raw.FPDFGlyphPath_GetGlyphPathSegment(path, index)
        if raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_MOVETO:
            yield contour
            contour = []
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        contour.append((x.value, y.value))
    yield contour
