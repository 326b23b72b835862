"""Where text lines lie in an image, and the turn that makes them level."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from docproc.core.page import Box

Grey = NDArray[np.uint8]

_LEAST_SKEW = math.radians(0.15)


class Strip(NamedTuple):
    """A line of text, in pixels. It reads along `angle`, which is in radians, clockwise from level."""

    x: float
    y: float
    length: float
    height: float
    angle: float

    @classmethod
    def around(cls, points: NDArray[np.generic]) -> "Strip":
        """The least rectangle that holds the points, lying along its longer side."""
        (x, y), (length, height), degrees = cv2.minAreaRect(points.astype(np.float32))
        if height > length:
            length, height, degrees = height, length, degrees + 90
        return cls(x, y, length, height, math.radians((degrees + 45) % 180 - 45))

    def at(self, along: float) -> tuple[float, float]:
        """The point on the middle line that lies a fraction `along` from the start."""
        offset = (along - 0.5) * self.length
        return self.x + offset * math.cos(self.angle), self.y + offset * math.sin(self.angle)

    def flipped(self) -> "Strip":
        return self._replace(angle=self.angle + math.pi)

    def cut(self, image: Grey, width: int, height: int) -> Grey:
        """The strip's pixels, level and at the given size."""
        # Warping does not average, so large print is cut at a multiple of the size and then reduced.
        over = max(1, round(self.length / width))
        step_x, step_y = self.length / (width * over), self.height / (height * over)
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        linear = np.array([[cos * step_x, -sin * step_y], [sin * step_x, cos * step_y]])
        origin = np.array([self.x, self.y]) - linear @ [(width * over - 1) / 2, (height * over - 1) / 2]
        pixels = cv2.warpAffine(
            image,
            np.column_stack([linear, origin]),
            (width * over, height * over),
            flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        return resized(np.asarray(pixels, np.uint8), width, height)


class Frame:
    """The upright page of an image whose lines read along `angle`."""

    def __init__(self, image: Grey, angle: float) -> None:
        self._image, self._angle = image, angle
        self._cos, self._sin = math.cos(angle), math.sin(angle)
        height, width = image.shape
        self.width = round(abs(width * self._cos) + abs(height * self._sin))
        self.height = round(abs(width * self._sin) + abs(height * self._cos))

    def box(self, strip: Strip, start: float, end: float, height: float) -> Box:
        """The box of the part of a strip between two fractions of its length."""
        x, y = strip.at((start + end) / 2)
        x, y = x - self._image.shape[1] / 2, y - self._image.shape[0] / 2
        x, y = x * self._cos + y * self._sin + self.width / 2, y * self._cos - x * self._sin + self.height / 2
        half = (end - start) * strip.length / 2
        return page_box(x - half, y - height / 2, x + half, y + height / 2, self.width, self.height)

    def upright(self, long_side: int | None = None) -> Grey:
        scale = 1.0 if long_side is None else min(1.0, long_side / max(self.width, self.height))
        image = scaled(self._image, scale)
        if self._angle == 0:
            return image
        size = max(1, round(self.width * scale)), max(1, round(self.height * scale))
        centre = (image.shape[1] - 1) / 2, (image.shape[0] - 1) / 2
        matrix = cv2.getRotationMatrix2D(centre, math.degrees(self._angle), 1)
        matrix[:, 2] += (np.array(size) - 1) / 2 - centre
        paper = float(np.median(image[::8, ::8]))
        return np.asarray(cv2.warpAffine(image, matrix, size, borderValue=(paper,)), np.uint8)


def page_box(left: float, top: float, right: float, bottom: float, width: float, height: float) -> Box:
    edges = (left / width, top / height, right / width, bottom / height)
    return Box(*(round(min(max(float(edge), 0.0), 1.0), 5) for edge in edges))


def text_angle(strips: Sequence[Strip]) -> float:
    """The direction of most of the text, give or take half a turn."""
    lines = [strip for strip in strips if strip.length > 3 * strip.height]
    if not lines:
        return 0.0
    angles, lengths = np.array([(strip.angle, strip.length) for strip in lines]).T
    steep = angles > math.pi / 4
    # Barcodes and notes in the margin stand on end too, so a page needs a clear majority to be turned.
    sideways = lengths[steep].sum() > 1.5 * lengths[~steep].sum()
    chosen = steep == sideways
    # A short line's slope is lost in whole pixels, so the long ones count for much more.
    angle = float(np.quantile(angles[chosen], 0.5, weights=lengths[chosen] ** 2, method="inverted_cdf"))
    square = math.pi / 2 if sideways else 0.0
    return square if abs(angle - square) < _LEAST_SKEW else angle


def resized(image: Grey, width: int, height: int) -> Grey:
    # Averaging is fast only by whole factors: halve while that is possible, then interpolate.
    while image.shape[1] >= 2 * width and image.shape[0] >= 2 * height:
        even = image[: image.shape[0] // 2 * 2, : image.shape[1] // 2 * 2]
        image = np.asarray(cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), np.uint8)
    if image.shape == (height, width):
        return image
    return np.asarray(cv2.resize(image, (width, height), interpolation=cv2.INTER_LINEAR), np.uint8)


def scaled(image: Grey, scale: float) -> Grey:
    return resized(image, max(1, round(image.shape[1] * scale)), max(1, round(image.shape[0] * scale)))
