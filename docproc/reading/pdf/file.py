"""Opens a PDF and draws its pages."""

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from docproc.core.errors import UnreadableFileError
from docproc.core.settings import Settings
from docproc.reading.geometry import Grey
from docproc.reading.images import check_size
from docproc.reading.pdf.attachments import embedded_einvoice

_DAMAGED = "The PDF is damaged or cut short."
_LONGEST_SIDE = 16_000  # pixels
_LARGE_PAGE = 4 * 595 * 842  # square points; A2


class PdfFile:
    def __init__(self, path: Path, settings: Settings) -> None:
        self._max_megapixels = settings.max_megapixels
        try:
            self._document = pdfium.PdfDocument(path)
        except pdfium.PdfiumError as error:
            if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                raise UnreadableFileError("encrypted", "The PDF needs a password. Save a copy without one.") from error
            raise UnreadableFileError("corrupt", _DAMAGED) from error
        # PDFium repairs what it can of a cut file, and whatever was lost would go unnoticed.
        if not raw.FPDF_DocumentHasValidCrossReferenceTable(self._document) and not _has_end_mark(path):
            self.close()
            raise UnreadableFileError("corrupt", _DAMAGED)
        if self._document.get_formtype() == raw.FORMTYPE_XFA_FULL:
            self.close()
            raise UnreadableFileError("unsupported", "The PDF is a dynamic XFA form. Print it to a plain PDF.")
        self._document.init_forms()
        self.page_count = len(self._document)

    @contextlib.contextmanager
    def page(self, number: int) -> Iterator[pdfium.PdfPage]:
        """The page, with what was typed into its form fields and notes made part of it."""
        try:
            page = self._document[number - 1]
            if (
                raw.FPDFPage_GetAnnotCount(page)
                and raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY) == raw.FLATTEN_SUCCESS
            ):
                page.close()
                page = self._document[number - 1]
            with contextlib.closing(page):
                for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
                    width, height = image.get_px_size()
                    check_size(width, height, self._max_megapixels)
                _trim_if_mostly_empty(page)
                yield page
        except pdfium.PdfiumError as error:
            raise UnreadableFileError("corrupt", f"Page {number} of the PDF is damaged.") from error

    def einvoice(self) -> bytes:
        return embedded_einvoice(self._document)

    def close(self) -> None:
        self._document.close()


def render(page: pdfium.PdfPage, pixels: int, rotation: int, *, text: bool = True) -> Grey:
    """About that many pixels, whatever size the page claims. `rotation` takes the place of the page's own."""
    width, height = page.get_size()
    scale = min(math.sqrt(pixels / max(width * height, 1)), _LONGEST_SIDE / max(width, height, 1))
    hidden = [] if text else list(page.get_objects([raw.FPDF_PAGEOBJ_TEXT]))
    for item in hidden:
        raw.FPDFPageObj_SetIsActive(item, False)
    bitmap = page.render(scale, rotation=(rotation - page.get_rotation()) % 360, grayscale=True, may_draw_forms=False)
    for item in hidden:
        raw.FPDFPageObj_SetIsActive(item, True)
    return np.array(bitmap.to_numpy()).reshape(bitmap.height, bitmap.width)


def _trim_if_mostly_empty(page: pdfium.PdfPage) -> None:
    """A letter in the corner of a poster would be drawn too small to read."""
    if page.get_width() * page.get_height() <= _LARGE_PAGE:
        return
    drawing = render(page, 1_000_000, 0)
    x, y, width, height = cv2.boundingRect((drawing < 250).astype(np.uint8))
    if 0 < width * height < drawing.size / 5:
        left, bottom, right, top = page.get_bbox()
        step, margin = (right - left) / drawing.shape[1], max(width, height) / 10
        page.set_cropbox(
            max(left, left + (x - margin) * step),
            max(bottom, top - (y + height + margin) * step),
            min(right, left + (x + width + margin) * step),
            min(top, top - (y - margin) * step),
        )


def _has_end_mark(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 65_536))
        tail = file.read()
    return tail.rfind(b"%%EOF") > tail.rfind(b"endobj")
