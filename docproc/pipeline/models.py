"""The loaded models, and what they make of one file."""

import functools
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from docproc.core.errors import DocprocError
from docproc.core.page import Page, PageClass
from docproc.core.record import Reading, Record
from docproc.core.settings import Settings
from docproc.core.vendors import Vendors
from docproc.extraction.extractor import Extractor
from docproc.pipeline.shard import Model, Pins, ReadFile
from docproc.pipeline.understand import draft, failed_file, failed_reading
from docproc.pipeline.vendor_memory import load_vendors
from docproc.routing.classifier import PageClassifier
from docproc.routing.splitting import Part, split
from docproc.storage.registry import model_folder, model_version
from docproc.storage.store import Store

if TYPE_CHECKING:
    from docproc.extraction.forms import PairReader
    from docproc.routing.long_documents import LongClassifier


class Models:
    """Those for long documents and forms need PyTorch, so they are loaded for the first that comes."""

    def __init__(self, pins: Pins, settings: Settings) -> None:
        self._pins, self._settings = pins, settings
        self._vendors: Vendors | None = None
        self.classifier = load_classifier(pins.classifier, settings)
        self.extractor = load_extractor(pins.extractor, settings)

    @functools.cached_property
    def _long(self) -> LongClassifier:
        from docproc.routing.long_documents import LongClassifier

        return _loaded(self._pins.long_classifier, self._settings, lambda at: LongClassifier(at, self._settings.device))

    @functools.cached_property
    def _forms(self) -> PairReader:
        from docproc.extraction.forms import PairReader

        assert self._pins.forms
        return _loaded(self._pins.forms, self._settings, lambda folder: PairReader(folder, self._settings.device))

    def drafts(self, file: ReadFile, store: Store) -> list[Record]:
        """A document on which the models fail goes to review. Only a DocprocError stops the job."""
        if self._vendors is None:
            self._vendors = load_vendors(self._pins.vendors, store)
        try:
            found = self.readings(
                functools.partial(file.page, store, self._pins.engine), file.page_count, self._vendors
            )
        except DocprocError:
            raise
        except Exception as error:
            return failed_file(file, self._pins, repr(error))
        return [draft(file, [page.number for page in pages], reading, engines_of(pages)) for pages, reading in found]

    def readings(self, load: Callable[[int], Page], count: int, vendors: Vendors) -> list[tuple[list[Page], Reading]]:
        """For each document in a file, its pages without their images and what they say."""
        numbers = range(1, count + 1)
        pages, classes = zip(*classified(map(load, numbers), self.classifier), strict=True)
        parts = split(pages, classes)
        if sorted(number for part in parts for number in part.pages) != list(numbers):
            raise ValueError("the documents do not hold each page once")
        found = []
        for part in parts:
            own = [pages[number - 1] for number in part.pages]
            needs_images = self.extractor.sees_images if part.payable else self._is_form(part)
            try:
                reading = self._read(part, list(map(load, part.pages)) if needs_images else own, vendors)
            except DocprocError:
                raise
            except Exception as error:
                reading = failed_reading(repr(error))
            found.append((own, replace(reading, doubts=(*part.doubts, *reading.doubts))))
        return found

    def _is_form(self, part: Part) -> bool:
        return self._pins.forms is not None and part.label == "form"

    def _read(self, part: Part, pages: list[Page], vendors: Vendors) -> Reading:
        if part.payable:
            return self.extractor.read(pages, vendors)
        if self._is_form(part):
            return Reading(part.label, {}, pairs=self._forms.read(pages))
        # Blank backs do not make a letter long.
        if sum(bool(page.lines) for page in pages) >= self._settings.long_document_pages:
            return self._long.read(pages)
        return Reading(part.label, {})


def engines_of(pages: Iterable[Page]) -> str:
    return "+".join(sorted({page.engine for page in pages}))


def classified(pages: Iterable[Page], classifier: PageClassifier) -> Iterator[tuple[Page, PageClass]]:
    """The pages come back without their images, so that a long file's are never all in memory."""
    return ((replace(page, image=b""), page_class) for page, page_class in classifier.classify(pages))


load_models = functools.lru_cache(maxsize=1)(Models)


@functools.lru_cache(maxsize=1)
def load_extractor(model: Model, settings: Settings) -> Extractor:
    return _loaded(model, settings, lambda folder: Extractor(folder, settings))


def load_classifier(model: Model, settings: Settings) -> PageClassifier:
    return _loaded(model, settings, lambda folder: PageClassifier(folder, settings.device))


def _loaded[Loaded](model: Model, settings: Settings, load: Callable[[Path], Loaded]) -> Loaded:
    folder = model_folder(model.name, settings)
    try:
        loaded = load(folder)
    except DocprocError:
        raise
    except Exception as error:  # a wrong folder, damaged weights or no way to the hub: each library has its own
        raise DocprocError(f"The model in {folder} could not be loaded: {error}") from error
    if model_version(folder).rpartition("@")[2] != model.version.rpartition("@")[2]:
        raise DocprocError(f"The model in {folder} changed after the run began. Start the run again.")
    return loaded
