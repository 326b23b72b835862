"""Turns a file into pages. It runs in a decoder process, since a bad file can crash or hang it."""

import functools
from pathlib import Path

import cv2

from docproc.core.layout import arrange
from docproc.core.page import Page
from docproc.core.settings import Settings
from docproc.reading.engines import EngineChoice
from docproc.reading.recognition import Engine, Recognition
from docproc.reading.sources import Source, open_source

_IMAGE_SIDE = 1000
_IMAGE_QUALITY = 60


class Reader:
    def __init__(self, choice: EngineChoice, settings: Settings) -> None:
        cv2.setNumThreads(1)
        self._choice, self._settings = choice, settings

    def count_pages(self, path: Path) -> int:
        return self._open(path).page_count

    def read_page(self, path: Path, number: int) -> Page:
        source = self._open(path)
        return _page(number, self._engine.read(source.pixels(number), straighten=True), self._choice.name)

    def _open(self, path: Path) -> Source:
        return open_source(path, self._settings)

    @functools.cached_property
    def _engine(self) -> Engine:
        """Loaded for the first page that needs it, which a digital PDF may not have."""
        if self._choice.models is None:
            from docproc.reading.tesseract import Tesseract

            return Tesseract(self._choice.languages)
        from docproc.reading.ppocr.engine import PpOcr

        return PpOcr(self._choice.models)


def _page(number: int, recognition: Recognition, engine: str) -> Page:
    frame, words, second_reading = recognition
    _, image = cv2.imencode(".jpg", frame.upright(_IMAGE_SIDE), [cv2.IMWRITE_JPEG_QUALITY, _IMAGE_QUALITY])
    lines = arrange(words, frame.width / frame.height)
    return Page(number, frame.width, frame.height, lines, engine, tuple(second_reading), image.tobytes())
