"""The loaded models, and what they make of one file."""

import functools
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from docproc.core.errors import DocprocError
from docproc.core.page import Page, PageClass
from docproc.core.record import Reading, Record
from docproc.core.settings import Settings
from docproc.pipeline.shard import Model, Pins, ReadFile
from docproc.pipeline.understand import draft, failed_file, failed_reading
from docproc.routing.classifier import PageClassifier
from docproc.routing.splitting import Part, split
from docproc.storage.registry import model_version
from docproc.storage.store import Store

Loaded = TypeVar("Loaded")


class LongReader(NamedTuple):
    read: Callable[[list[Page]], Reading]
    fewest_pages: int


class Models:
    def __init__(
        self, classifier: PageClassifier, extract: Callable[[list[Page]], Reading], long: LongReader | None = None
    ) -> None:
        self.classifier, self._extract, self._long = classifier, extract, long

    def drafts(self, file: ReadFile, pins: Pins, store: Store) -> list[Record]:
        """A document on which the models fail goes to review. Only a DocprocError stops the job."""
        try:
            pages, classes = zip(*classified(file.pages(store, pins.engine), self.classifier), strict=True)
            parts = split(pages, classes)
            if sorted(number for part in parts for number in part.pages) != list(range(1, file.page_count + 1)):
                raise ValueError("the documents do not hold each page once")
        except DocprocError:
            raise
        except Exception as error:
            return failed_file(file, pins, repr(error))
        return [self._draft(file, part, [pages[number - 1] for number in part.pages]) for part in parts]

    def _draft(self, file: ReadFile, part: Part, pages: list[Page]) -> Record:
        try:
            reading = self.read(part, pages)
        except DocprocError:
            raise
        except Exception as error:
            reading = failed_reading(repr(error))
        engine = "+".join(sorted({page.engine for page in pages}))
        return draft(file, part.pages, reading, engine)

    def read(self, part: Part, pages: list[Page]) -> Reading:
        reading = self._read(part, pages)
        return replace(reading, doubts=(*part.doubts, *reading.doubts))

    def _read(self, part: Part, pages: list[Page]) -> Reading:
        if part.payable:
            return self._extract(pages)
        # Blank backs do not make a letter long.
        if self._long and sum(bool(page.lines) for page in pages) >= self._long.fewest_pages:
            return self._long.read(pages)
        return Reading(part.label, {})


def classified(pages: Iterable[Page], classifier: PageClassifier) -> Iterator[tuple[Page, PageClass]]:
    """The pages come back without their images, so that a long file's are never all in memory."""
    return ((replace(page, image=b""), page_class) for page, page_class in classifier.classify(pages))


@functools.lru_cache(maxsize=1)
def load_models(pins: Pins, settings: Settings) -> Models:
    from docproc.extraction.extractor import Extractor
    from docproc.routing.long_documents import LongClassifier

    classifier = load_classifier(pins.classifier, settings.device)
    extractor = _loaded(pins.extractor, lambda folder: Extractor(folder, settings))
    if pins.long_classifier is None:
        return Models(classifier, extractor.read)
    long = _loaded(pins.long_classifier, lambda folder: LongClassifier(folder, settings.device))
    return Models(classifier, extractor.read, LongReader(long.read, settings.long_document_pages))


def load_classifier(model: Model, device: str = "auto") -> PageClassifier:
    return _loaded(model, lambda folder: PageClassifier(folder, device))


def _loaded(model: Model, load: Callable[[Path], Loaded]) -> Loaded:
    try:
        loaded = load(Path(model.folder))
    except DocprocError:
        raise
    except Exception as error:  # a wrong folder, damaged weights or no way to the hub: each library has its own
        raise DocprocError(f"The model in {model.folder} could not be loaded: {error}") from error
    if model_version(Path(model.folder)) != model.version:
        raise DocprocError(f"The model in {model.folder} changed after the run began. Start the run again.")
    return loaded
