"""The loaded models, and what they make of one file."""

import functools
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TypeVar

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

_PAGES_AT_ONCE = 16

Loaded = TypeVar("Loaded")


class Models:
    def __init__(self, classifier: PageClassifier, extract: Callable[[list[Page]], Reading]) -> None:
        self._classifier = classifier
        self._extract = extract

    def drafts(self, file: ReadFile, pins: Pins, store: Store) -> list[Record]:
        """A document on which the models fail goes to review. Only a DocprocError stops the job."""
        try:
            pages, classes = zip(*classified(file.pages(store, pins.engine), self._classifier), strict=True)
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
            reading = self._extract(pages) if part.payable else Reading(part.label, {})
        except DocprocError:
            raise
        except Exception as error:
            reading = failed_reading(repr(error))
        engine = "+".join(sorted({page.engine for page in pages}))
        return draft(file, part.pages, replace(reading, doubts=(*part.doubts, *reading.doubts)), engine)


def classified(pages: Iterable[Page], classifier: PageClassifier) -> Iterator[tuple[Page, PageClass]]:
    """The pages come back without their images, so that a long file's are never all in memory."""
    remaining = iter(pages)
    while batch := list(islice(remaining, _PAGES_AT_ONCE)):
        for page, page_class in zip(batch, classifier.classify(batch), strict=True):
            yield replace(page, image=b""), page_class


@functools.lru_cache(maxsize=1)
def load_models(classifier: Model, extractor: Model, settings: Settings) -> Models:
    from docproc.extraction.extractor import Extractor

    return Models(load_classifier(classifier), _loaded(extractor, lambda folder: Extractor(folder, settings)).read)


def load_classifier(model: Model) -> PageClassifier:
    return _loaded(model, PageClassifier)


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
