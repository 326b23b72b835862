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
from docproc.extraction.extractor import Extractor
from docproc.pipeline.shard import Model, Pins, ReadFile
from docproc.pipeline.understand import draft, failed_file, failed_reading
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
        self.classifier = load_classifier(pins.classifier, settings)
        self.extractor = _loaded(pins.extractor, settings, lambda folder: Extractor(folder, settings))

    @functools.cached_property
    def _long(self) -> "LongClassifier":
        from docproc.routing.long_documents import LongClassifier

        return _loaded(self._pins.long_classifier, self._settings, lambda at: LongClassifier(at, self._settings.device))

    @functools.cached_property
    def _forms(self) -> "PairReader":
        from docproc.extraction.forms import PairReader

        assert self._pins.forms
        return _loaded(self._pins.forms, self._settings, lambda folder: PairReader(folder, self._settings.device))

    def drafts(self, file: ReadFile, store: Store) -> list[Record]:
        """A document on which the models fail goes to review. Only a DocprocError stops the job."""
        engine = self._pins.engine
        try:
            pages, classes = zip(*classified(file.pages(store, engine), self.classifier), strict=True)
            parts = split(pages, classes)
            if sorted(number for part in parts for number in part.pages) != list(range(1, file.page_count + 1)):
                raise ValueError("the documents do not hold each page once")
        except DocprocError:
            raise
        except Exception as error:
            return failed_file(file, self._pins, repr(error))

        def own_pages(part: Part) -> list[Page]:
            needs_images = self.extractor.sees_images if part.payable else self._is_form(part)
            return [file.page(store, engine, number) if needs_images else pages[number - 1] for number in part.pages]

        return [self._draft(file, part, own_pages(part)) for part in parts]

    def _draft(self, file: ReadFile, part: Part, pages: list[Page]) -> Record:
        try:
            reading = self.read(part, pages)
        except DocprocError:
            raise
        except Exception as error:
            reading = failed_reading(repr(error))
        return draft(file, part.pages, reading, "+".join(sorted({page.engine for page in pages})))

    def read(self, part: Part, pages: list[Page]) -> Reading:
        reading = self._read(part, pages)
        return replace(reading, doubts=(*part.doubts, *reading.doubts))

    def _is_form(self, part: Part) -> bool:
        return self._pins.forms is not None and part.label == "form"

    def _read(self, part: Part, pages: list[Page]) -> Reading:
        if part.payable:
            return self.extractor.read(pages)
        if self._is_form(part):
            return Reading(part.label, {}, pairs=self._forms.read(pages))
        # Blank backs do not make a letter long.
        if sum(bool(page.lines) for page in pages) >= self._settings.long_document_pages:
            return self._long.read(pages)
        return Reading(part.label, {})


def classified(pages: Iterable[Page], classifier: PageClassifier) -> Iterator[tuple[Page, PageClass]]:
    """The pages come back without their images, so that a long file's are never all in memory."""
    return ((replace(page, image=b""), page_class) for page, page_class in classifier.classify(pages))


load_models = functools.lru_cache(maxsize=1)(Models)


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
