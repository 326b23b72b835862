"""A quick look at the marks on a page, which tells the engines where to read and at what size."""

import math

import cv2
import numpy as np

from docproc.reading.geometry import Grey, Strip, scaled

_PIXELS = 1_500_000
_LEAST_CONTRAST = 14  # grey levels below the surroundings; faded thermal print has little more


class Ink:
    def __init__(self, image: Grey) -> None:
        self.scale = min(1.0, math.sqrt(_PIXELS / image.size))
        small = scaled(image, self.scale)
        marks = cv2.adaptiveThreshold(small, 1, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, 25, _LEAST_CONTRAST)
        self._marks = marks
        _, _, stats, _ = cv2.connectedComponentsWithStats(marks, connectivity=8, ltype=cv2.CV_32S)
        left, top, width, height, area = stats[1:].T
        no_speck = (area >= 5) & (np.maximum(width, height) >= 4)
        self.boxes = np.column_stack([left, top, left + width, top + height])[no_speck] / self.scale
        letters = (height >= 4) & (area >= 8) & (width < 3 * height) & (height < 5 * width) & (height < 80)
        # Weighted by height, or the dots of a dirty scan would outvote the letters.
        self.letter_height: float | None = None
        if letters.sum() >= 20:
            middle = np.quantile(height[letters], 0.4, weights=height[letters], method="inverted_cdf")
            self.letter_height = float(middle) / self.scale

    def spans(self, axis: int, margin: float, size: int) -> list[tuple[int, int]]:
        """The runs of columns (axis 0) or rows (axis 1) that lie within `margin` of a mark."""
        edges = np.zeros(size + 1, int)
        np.add.at(edges, np.clip(self.boxes[:, axis] - margin, 0, size).astype(int), 1)
        np.add.at(edges, np.clip(self.boxes[:, axis + 2] + margin, 0, size).astype(int), -1)
        changes = np.flatnonzero(np.diff(np.cumsum(edges) > 0, prepend=False))
        return [(int(start), int(end)) for start, end in changes.reshape(-1, 2)]

    def strips(self) -> list[Strip]:
        """Rough words and phrases, made by letting neighbouring letters run together."""
        reach = max(3, round(0.6 * (self.letter_height or 0) * self.scale))
        smeared = cv2.morphologyEx(self._marks, cv2.MORPH_CLOSE, np.ones((reach, reach), np.uint8))
        contours, _ = cv2.findContours(smeared, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        strips = (Strip.around(contour / self.scale) for contour in contours)
        return [strip for strip in strips if reach < strip.height * self.scale < 5 * reach]
