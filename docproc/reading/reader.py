"""Turns a file into pages. It runs in a decoder process, since a bad file can crash or hang it."""

import functools
from pathlib import Path

import cv2

from docproc.core.errors import UnreadableFileError
from docproc.core.layout import arrange
from docproc.core.page import DRAWN_FROM_XML, Page
from docproc.core.settings import Settings
from docproc.reading.engines import EngineChoice
from docproc.reading.images import ImageFile
from docproc.reading.pdf.page import read_pdf_page
from docproc.reading.recognition import Engine, Recognition
from docproc.reading.sources import Source, file_status, open_source
from docproc.reading.xml_file import XmlFile

_PAGES_PER_OPENING = 50
_IMAGE_SIDE = 1000
_IMAGE_QUALITY = 60


class Reader:
    def __init__(self, choice: EngineChoice, settings: Settings) -> None:
        cv2.setNumThreads(1)
        self._choice, self._settings = choice, settings
        self._last: tuple[object, Source] | None = None

    def count_pages(self, path: Path) -> int:
        self._close()
        return self._open(path, 1).page_count

    def read_page(self, path: Path, number: int) -> Page:
        source = self._open(path, number)
        if not 1 <= number <= source.page_count:
            raise UnreadableFileError("corrupt", f"The file has no page {number}. It may have changed meanwhile.")
        if isinstance(source, ImageFile):
            return _page(number, self._engine.read(source.pixels(number), straighten=True), self._choice.name)
        if isinstance(source, XmlFile):
            return _page(number, source.drawn(), DRAWN_FROM_XML, source.einvoice())
        einvoice = source.einvoice() if number == 1 and self._choice.embedded_xml else b""
        with source.page(number) as page:
            recognition, from_layer = read_pdf_page(page, lambda: self._engine)
        return _page(number, recognition, "text-layer" if from_layer else self._choice.name, einvoice)

    def _open(self, path: Path, number: int) -> Source:
        """A file stays open for some pages: opening a long one is slow, but PDFium hoards what it has parsed."""
        status = file_status(path)
        key = (path, status.st_ino, status.st_size, status.st_mtime_ns, number // _PAGES_PER_OPENING)
        if self._last is None or self._last[0] != key:
            self._close()
            self._last = key, open_source(path, self._settings)
        return self._last[1]

    def _close(self) -> None:
        last, self._last = self._last, None
        if last:
            last[1].close()

    @functools.cached_property
    def _engine(self) -> Engine:
        """Loaded for the first page that needs it, which a digital PDF may not have."""
        if self._choice.models is None:
            from docproc.reading.tesseract import Tesseract

            return Tesseract(self._choice.languages)
        from docproc.reading.ppocr.engine import PpOcr

        return PpOcr(self._choice.models)


def _page(number: int, recognition: Recognition, engine: str, einvoice: bytes = b"") -> Page:
    frame, words, second_reading = recognition
    _, image = cv2.imencode(".jpg", frame.upright(_IMAGE_SIDE), [cv2.IMWRITE_JPEG_QUALITY, _IMAGE_QUALITY])
    lines = arrange(words, frame.width / frame.height)
    return Page(number, frame.width, frame.height, lines, engine, tuple(second_reading), image.tobytes(), einvoice)
