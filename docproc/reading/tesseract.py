"""Tesseract, through pytesseract."""

import math
import os
import re
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
import pytesseract
from PIL import Image

from docproc.core.errors import DocprocError
from docproc.core.page import Word
from docproc.reading.geometry import Frame, Grey, page_box, scaled, text_angle
from docproc.reading.ink import Ink
from docproc.reading.recognition import Recognition, worth_rereading

_LETTER_HEIGHTS = (16, 30)  # pixels; pages whose usual letter is outside this range are scaled
_MOST_PIXELS = 12_000_000
_LINE_HEIGHT = 1.25  # times the height from descender to ascender
_COLUMN, _BLOCK = 4, 6  # page segmentation modes
_SURE = 0.75
_MOST_REREAD = 6  # lines a page


def installed_languages() -> list[str]:
    return [language for language in pytesseract.get_languages() if language != "osd"]


def program_version() -> str:
    return str(pytesseract.get_tesseract_version())


class _Found(NamedTuple):
    text: str
    left: float
    top: float
    right: float
    bottom: float
    confidence: float


class Tesseract:
    def __init__(self, languages: tuple[str, ...]) -> None:
        os.environ["OMP_THREAD_LIMIT"] = "1"
        self._languages = "+".join(languages)

    def read(self, image: Grey, *, straighten: bool) -> Recognition:
        ink = Ink(image)
        if not len(ink.boxes):
            return Recognition(Frame(image, 0), [], [])
        scale = float(np.clip(ink.letter_height, *_LETTER_HEIGHTS)) / ink.letter_height if ink.letter_height else 1
        scale = min(scale, 2.5, math.sqrt(_MOST_PIXELS / image.size), 30_000 / sum(image.shape))
        image = scaled(image, scale)

        frame = Frame(image, text_angle(ink.strips()) if straighten else 0.0)
        upright = frame.upright()
        # A receipt reads best as one block, and a full page, with its many sizes of print, as a column.
        narrow = not ink.letter_height or np.ptp(np.quantile(ink.boxes[:, 0], [0.02, 0.98])) < 55 * ink.letter_height
        mode = _BLOCK if narrow else _COLUMN
        lines = self._lines(upright, mode)
        if straighten and _certainty(lines) < 0.6:
            flipped = self._lines(upright[::-1, ::-1], mode)
            if _certainty(flipped) > _certainty(lines) + 0.1:
                frame, upright, lines = frame.flipped(), upright[::-1, ::-1], flipped
        words = [word for line in lines for word in line]
        return Recognition(frame, _words(words, frame), _words(self._reread(upright, lines), frame))

    def _lines(self, image: Grey, mode: int) -> list[list[_Found]]:
        picture = Image.fromarray(image)
        picture.format = "BMP"  # pytesseract would otherwise spend a tenth of the time on compressing a PNG
        try:
            hocr = pytesseract.image_to_pdf_or_hocr(
                picture, self._languages, f"--psm {mode} --dpi 300", extension="hocr"
            )
        except pytesseract.TesseractError as error:
            if error.status < 0:  # a crash, which this page may have caused
                raise
            raise DocprocError(f"Tesseract does not work: {error.message}") from error
        lines = (element for element in ElementTree.fromstring(hocr).iter() if "x_size" in element.get("title", ""))
        return [words for line in lines if (words := _parse_line(line))]

    def _reread(self, image: Grey, lines: list[list[_Found]]) -> list[_Found]:
        """Doubtful numbers again, enlarged and stacked in one image so that the program starts only once."""
        doubtful = [word for line in lines for word in line if _need(word) > 1]
        doubtful = sorted(doubtful, key=_need, reverse=True)[:_MOST_REREAD]
        if not doubtful:
            return []
        slot, crops = 96, []
        for word in doubtful:
            margin = 0.2 * (word.bottom - word.top)
            rows = slice(max(0, int(word.top)), int(word.bottom) + 1)
            crop = image[rows, max(0, int(word.left - margin)) : int(word.right + margin) + 1]
            crops.append(scaled(crop, 56 / len(crop))[:, :2000] if crop.size else np.full((1, 1), 255, np.uint8))
        sheet = np.empty((slot * len(crops), max(crop.shape[1] for crop in crops) + 40), np.uint8)
        for index, crop in enumerate(crops):
            sheet[index * slot : (index + 1) * slot] = np.quantile(crop, 0.75)
            sheet[index * slot + 20 : index * slot + 20 + len(crop), 20 : 20 + crop.shape[1]] = crop
        return [
            doubtful[min(int((line[0].top + line[0].bottom) / 2 // slot), len(crops) - 1)]._replace(
                text="".join(word.text for word in line), confidence=min(word.confidence for word in line)
            )
            for line in self._lines(sheet, _BLOCK)
        ]


def _parse_line(line: ElementTree.Element) -> list[_Found]:
    """Its words, each as tall as the line. hOCR is the one output that gives the baseline and the font's size."""
    properties = _properties(line)
    line_left, _, _, line_bottom = properties["bbox"]
    slope, offset = properties.get("baseline", (0, 0))
    words = []
    for element in line:
        if text := "".join("".join(element.itertext()).split()):
            word = _properties(element)
            left, top, right, bottom = word["bbox"]
            size, baseline = properties["x_size"][0], line_bottom + offset + slope * ((left + right) / 2 - line_left)
            # One of Tesseract's lines can run through print of several sizes and levels.
            if any(character.isupper() or character.isdigit() for character in text):
                size = min(max(size, 0.8 * (bottom - top)), (bottom - top) / 0.75)
                baseline = min(max(baseline, bottom - size / 3), bottom + size / 8)
            height = _LINE_HEIGHT * size
            words.append(
                _Found(text, left, baseline - 0.8 * height, right, baseline + 0.2 * height, word["x_wconf"][0] / 100)
            )
    return words


def _properties(element: ElementTree.Element) -> dict[str, list[float]]:
    pairs = re.findall(r"(\w+) ([-\d. e]+)(?:;|$)", element.attrib["title"])
    return {name: [float(number) for number in numbers.split()] for name, numbers in pairs}


def _need(word: _Found) -> float:
    return worth_rereading([(word.text, word.confidence)], _SURE)


def _certainty(lines: list[list[_Found]]) -> float:
    words = [word for line in lines for word in line]
    return sum(word.confidence * len(word.text) for word in words) / max(1, sum(len(word.text) for word in words))


def _words(found: list[_Found], frame: Frame) -> list[Word]:
    return [Word(word.text, page_box(*word[1:5], frame.width, frame.height), word.confidence) for word in found]
