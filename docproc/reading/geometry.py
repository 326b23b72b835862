"""Where text lines lie in an image, and the turn that makes them level."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from docproc.core.page import Box

Grey = NDArray[np.uint8]

LONGEST_SIDE = 30_000  # pixels; OpenCV warps no image with more than 32,767

_LEAST_SKEW = math.radians(0.15)
_LEAST_FAN = math.radians(0.8)  # between the top line and the bottom one
_MOST_TAPER = 0.4  # the share by which print may be larger or smaller at a corner than in the middle


class Strip(NamedTuple):
    """A line of text, in pixels. It reads along `angle`, which is in radians, clockwise from level."""

    x: float
    y: float
    length: float
    height: float
    angle: float

    @classmethod
    def around(cls, points: NDArray[np.generic]) -> Strip:
        """The least rectangle that holds the points, lying along its longer side."""
        (x, y), (length, height), degrees = cv2.minAreaRect(points.astype(np.float32))
        if height > length:
            length, height, degrees = height, length, degrees + 90
        return cls(x, y, length, height, math.radians((degrees + 45) % 180 - 45))

    def at(self, along: float) -> tuple[float, float]:
        """The point on the middle line that lies a fraction `along` from the start."""
        offset = (along - 0.5) * self.length
        return self.x + offset * math.cos(self.angle), self.y + offset * math.sin(self.angle)

    def flipped(self) -> Strip:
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
    """The upright page of an image whose lines read along `angle`.

    In a photo taken from one side the lines fan out: for each pixel further down, their slope grows by `fan`.
    """

    def __init__(self, image: Grey, angle: float, fan: float = 0) -> None:
        self._image, self.angle, self._fan = image, angle, fan
        height, width = image.shape
        cos, sin = math.cos(angle), math.sin(angle)
        centred = _shift(-width / 2, -height / 2)
        levelled = np.array([[1, 0, 0], [0, 1, 0], [fan, 0, 1]]) @ [[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]] @ centred
        corners = levelled @ [[0, width, 0, width], [0, 0, height, height], [1, 1, 1, 1]]
        corners = corners[:2] / corners[2]
        self._matrix = _shift(*-corners.min(axis=1)) @ levelled
        self.width, self.height = (round(float(side)) for side in np.ptp(corners, axis=1))

    @classmethod
    def fitted(cls, image: Grey, angle: float, strips: Sequence[Strip]) -> Frame:
        """With the fan that the lines show, if they show one clearly."""
        lines = [s for s in strips if s.length > 5 * s.height and abs(math.sin(s.angle - angle)) < 0.25]
        if len(lines) < 6:
            return cls(image, angle)
        x, y, lengths, _, angles = np.array(lines).T
        x, y, slopes = x - image.shape[1] / 2, y - image.shape[0] / 2, np.tan(angles - angle)
        # Where each line, drawn on, crosses the middle of the page.
        levels = y * math.cos(angle) - x * math.sin(angle) - slopes * (x * math.cos(angle) + y * math.sin(angle))
        if np.ptp(levels) < image.shape[0] / 20:
            return cls(image, angle)
        weights = lengths
        for _ in range(8):  # least absolute errors, so that a stamp or a signature counts for little
            fan, tilt = np.polyfit(levels, slopes, 1, w=weights)
            errors = np.abs(slopes - tilt - fan * levels)
            weights = lengths / np.sqrt(errors + _LEAST_SKEW / 3)
        explains = lengths @ errors < 0.6 * (lengths @ np.abs(slopes))
        is_plausible = abs(fan) * np.ptp(levels) > _LEAST_FAN and abs(fan) * math.hypot(*image.shape) / 2 < _MOST_TAPER
        return cls(image, angle + math.atan(tilt), float(fan)) if explains and is_plausible else cls(image, angle)

    @property
    def is_the_image(self) -> bool:
        return self.angle == self._fan == 0

    def flipped(self) -> Frame:
        return Frame(self._image, self.angle + math.pi, -self._fan)

    def box(self, strip: Strip, start: float, end: float, height: float) -> Box:
        """The box of the part of a strip between two fractions of its length."""
        x, y, depth = self._matrix @ (*strip.at((start + end) / 2), 1)
        x, y, half_width, half_height = x / depth, y / depth, (end - start) * strip.length / 2, height / 2 / depth
        half_width /= depth**2
        return page_box(x - half_width, y - half_height, x + half_width, y + half_height, self.width, self.height)

    def carried(self, box: Box) -> Box:
        """Where a box of the image lies on the upright page."""
        height, width = self._image.shape
        strip = Strip(box.centre_x * width, box.centre_y * height, box.width * width, box.height * height, 0)
        return self.box(strip, 0, 1, strip.height)

    def upright(self, long_side: int | None = None) -> Grey:
        scale = 1.0 if long_side is None else min(1.0, long_side / max(self.width, self.height))
        image = scaled(self._image, scale)
        if self.is_the_image:
            return image
        size = max(1, round(self.width * scale)), max(1, round(self.height * scale))
        grow = np.diag([self._image.shape[1] / image.shape[1], self._image.shape[0] / image.shape[0], 1])
        shrink = np.diag([size[0] / self.width, size[1] / self.height, 1])
        matrix = _shift(-0.5, -0.5) @ shrink @ self._matrix @ grow @ _shift(0.5, 0.5)  # OpenCV counts pixels' centres
        paper = float(np.median(image[::8, ::8]))
        return np.asarray(cv2.warpPerspective(image, matrix, size, borderValue=(paper,)), np.uint8)


def _shift(x: float, y: float) -> NDArray[np.float64]:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], np.float64)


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
