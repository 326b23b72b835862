"""Finds the text lines of a page, with a network that marks the core of each line (DB: Liao et al., AAAI 2020)."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from docproc.networks.compiled import Floats, ImageNetwork
from docproc.reading.geometry import Grey, Strip, scaled
from docproc.reading.ink import Ink

_MEAN = np.array([0.485, 0.456, 0.406], np.float32)[:, None, None] * 255
_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)[:, None, None] * 255

_LETTER_HEIGHT = 8.0  # pixels to which a page's usual letter is scaled
_LEAST_SIDE, _MOST_PIXELS = 900, 2_200_000  # of the scaled page, whatever its letters seem to need
_TILE_WIDTHS = (384, 512, 672, 864)
_TILE_HEIGHT, _TILE_OVERLAP = 256, 32
_CORE, _LEAST_SCORE = 0.2, 0.45
_GROWTH = 1.3
_PIXEL_CORNERS = np.array([[0, 0], [1, 0], [0, 1], [1, 1]])


class Detector:
    def __init__(self, path: str) -> None:
        self._network = ImageNetwork(path, fixed_shapes=True)

    def find(self, image: Grey) -> list[NDArray[np.float64]]:
        """The outline of each line's core, in the image's pixels."""
        ink = Ink(image)
        if not len(ink.boxes):
            return []
        wanted = _LETTER_HEIGHT / ink.letter_height if ink.letter_height else math.sqrt(1e6 / image.size)
        scale = min(max(wanted, _LEAST_SIDE / max(image.shape)), math.sqrt(_MOST_PIXELS / image.size), 1.5)
        small = scaled(image, scale)
        factors = np.array(image.shape[::-1]) / small.shape[::-1]

        # Blank margins and bands are cut out, since the network's cost goes by area.
        def inked(axis: int, margin: int) -> NDArray[np.int64]:
            spans = np.array(ink.spans(axis, margin / scale, image.shape[1 - axis])) / factors[axis]
            return np.concatenate([np.arange(int(start), int(end)) for start, end in spans])

        columns, rows = inked(0, 24), inked(1, 10)
        if not len(columns) or not len(rows):
            return []
        cores = self._cores(small[rows][:, columns])
        outlines = (np.column_stack([columns[x], rows[y]]) for x, y in _outlines(cores))
        return [(outline[:, None] + _PIXEL_CORNERS).reshape(-1, 2) * factors - 0.5 for outline in outlines]

    def _cores(self, image: Grey) -> Floats:
        """Each pixel's probability of lying in a line's core. Tiles keep the network's shapes few and fixed."""
        height, width = image.shape
        across = math.ceil(width / (_TILE_WIDTHS[-1] - _TILE_OVERLAP))
        tile_width = next(size for size in _TILE_WIDTHS if size * across - _TILE_OVERLAP * (across - 1) >= width)
        cores = np.zeros(image.shape, np.float32)
        for top in range(0, max(1, height - _TILE_OVERLAP), _TILE_HEIGHT - _TILE_OVERLAP):
            for left in range(0, max(1, width - _TILE_OVERLAP), tile_width - _TILE_OVERLAP):
                part = image[top : top + _TILE_HEIGHT, left : left + tile_width]
                tile = np.full((_TILE_HEIGHT, tile_width), np.median(part[::4, ::4]), np.float32)
                tile[: part.shape[0], : part.shape[1]] = part
                found = self._network.run((tile - _MEAN) / _DEVIATION)[0, : part.shape[0], : part.shape[1]]
                y, x = (_TILE_OVERLAP // 2 if edge else 0 for edge in (top, left))
                cores[top + y : top + part.shape[0], left + x : left + part.shape[1]] = found[y:, x:]
        return cores


def _outlines(cores: Floats) -> list[NDArray[np.int32]]:
    contours, _ = cv2.findContours((cores > _CORE).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    outlines = []
    for contour in contours:
        left, top, width, height = cv2.boundingRect(contour)
        scores = cores[top : top + height, left : left + width]
        if min(width, height) >= 3 and scores[scores > _CORE].mean() >= _LEAST_SCORE:
            outlines.append(np.asarray(contour[:, 0].T, np.int32))
    return outlines


def strips_of(outlines: list[NDArray[np.float64]], page_angle: float) -> list[Strip]:
    """A core that breaks off within a word is joined up, or the letter at the break would be read twice."""
    pieces = sorted(((_strip(outline, page_angle), outline) for outline in outlines), key=lambda piece: piece[0].x)
    joined: list[tuple[Strip, NDArray[np.float64]]] = []
    for strip, outline in pieces:
        for index, (earlier, start) in enumerate(joined):
            if abs(strip.y - earlier.y) < earlier.length + strip.length and _runs_into(earlier, strip):
                whole = np.vstack([start, outline])
                joined[index] = _strip(whole, page_angle), whole
                break
        else:
            joined.append((strip, outline))
    return [strip for strip, _ in joined]


def _runs_into(first: Strip, second: Strip) -> bool:
    (end_x, end_y), (start_x, start_y) = first.at(1), second.at(0)
    cos, sin = math.cos(first.angle), math.sin(first.angle)
    overlap = (end_x - start_x) * cos + (end_y - start_y) * sin
    offset = (end_y - start_y) * cos - (end_x - start_x) * sin
    small, large = sorted((first.height, second.height))
    return 0.2 * small < overlap < 2 * small and abs(offset) < 0.25 * small and large < 1.5 * small


def _strip(outline: NDArray[np.float64], page_angle: float) -> Strip:
    """The whole line around a core, reading the way its page does where its own shape does not tell."""
    core = Strip.around(outline)
    turn = (core.angle - page_angle + math.pi / 2) % math.pi - math.pi / 2
    on_end = abs(turn) > math.pi / 4
    angle = page_angle + turn if core.length > (3 if on_end else 5) * core.height else page_angle
    axes = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
    points = outline @ axes.T
    length, height = np.ptp(points, axis=0)
    x, y = (points.min(axis=0) + points.max(axis=0)) / 2 @ axes
    margin = _GROWTH * length * height / (length + height)
    return Strip(x, y, length + margin, height + margin, angle)
