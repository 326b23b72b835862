"""Opens a PDF and draws its pages."""

import math
from pathlib import Path

import numpy as np
import pypdfium2 as pdfium

from docproc.core.errors import UnreadableFileError
from docproc.reading.geometry import Grey


class PdfFile:
    def __init__(self, path: Path) -> None:
        self._document = pdfium.PdfDocument(path)
        self.page_count = len(self._document)

    def pixels(self, number: int) -> Grey:
        page = self._document[number - 1]
        return np.array(page.render(math.sqrt(4e6 / math.prod(page.get_size())), grayscale=True).to_numpy()).squeeze()

    def close(self) -> None:
        self._document.close()
