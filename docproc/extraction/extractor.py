"""The extraction stage: the pages of one document in, its reading out."""

from collections.abc import Sequence
from pathlib import Path

from docproc.core.einvoice.invoice import parse_einvoice
from docproc.core.errors import UsageError
from docproc.core.page import DRAWN_FROM_XML, Page
from docproc.core.record import Reading
from docproc.core.settings import Settings
from docproc.core.vendors import Vendors
from docproc.extraction.confidence import CALIBRATION_FILE, Calibration
from docproc.extraction.einvoice.merging import read_bare, read_hybrid
from docproc.extraction.hints import hints_for
from docproc.extraction.interpretation import interpret
from docproc.extraction.known_vendors import with_vendor
from docproc.extraction.spans import Tagging
from docproc.extraction.tokens import split_captions
from docproc.networks.tagging import PageTagger, load_tagger


class Extractor:
    def __init__(self, folder: Path, settings: Settings) -> None:
        if not (folder / CALIBRATION_FILE).is_file():
            raise UsageError(f"{folder} holds no extractor: it has no {CALIBRATION_FILE}")
        self._settings = settings
        self._calibration = Calibration.load(folder)
        self._tagger = load_tagger(folder, settings.device)
        self.sees_images = bool(self._tagger.config.architecture.picture_side)

    def read(self, pages: Sequence[Page], vendors: Vendors) -> Reading:
        return with_vendor(self._read(pages, vendors), pages, vendors, self._settings.min_confidence)

    def _read(self, pages: Sequence[Page], vendors: Vendors) -> Reading:
        if not pages[0].einvoice:
            return self._read_print(pages, vendors)
        invoice = parse_einvoice(pages[0].einvoice)
        if pages[0].engine == DRAWN_FROM_XML:
            return read_bare(invoice, pages)
        return read_hybrid(invoice, pages, self._read_print(pages, vendors), self._settings.min_confidence)

    def _read_print(self, pages: Sequence[Page], vendors: Vendors) -> Reading:
        draft = interpret(tag_document(self._tagger, pages), self._settings, vendors)
        return draft.reading(self._calibration, self._settings)


def tag_document(tagger: PageTagger, pages: Sequence[Page]) -> Tagging:
    pages = [split_captions(page) for page in pages]
    return Tagging(pages, tagger.tag(pages, hints_for(pages)), tagger.config.labels)
