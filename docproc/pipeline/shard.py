"""What the steps hand to one another. It lies in the store, so that only a shard's key need pass between them."""

import uuid
from collections.abc import Iterator, Sequence
from typing import TypeVar

import msgspec
from msgspec import Struct

from docproc.core.page import Page
from docproc.core.record import Reason, Record
from docproc.core.rules import Context
from docproc.core.settings import Settings
from docproc.pipeline.page_cache import load_page
from docproc.reading.engines import EngineChoice, choose_engine
from docproc.storage.registry import model_folder, model_version
from docproc.storage.source import SourceFile
from docproc.storage.store import Store

_MOST_WORK = 16  # in a shard, where a file counts for one and each megabyte for one more


class Model(Struct, frozen=True):
    folder: str
    version: str


class Pins(Struct, frozen=True):
    """The engine and models of a whole run."""

    engine: EngineChoice
    classifier: Model
    extractor: Model


class Planned(Struct, frozen=True):
    pins: Pins
    files: list[SourceFile]


class ReadFile(Struct, frozen=True):
    """Its pages are in the page cache."""

    file: SourceFile  # as it was when it was read
    content_hash: str | None = None
    page_count: int = 0
    rejection: Reason | None = None
    try_again: bool = False  # the rejection says nothing about its content

    def pages(self, store: Store, engine: EngineChoice) -> Iterator[Page]:
        for number in range(1, self.page_count + 1):
            yield load_page(store, self.content_hash or "", engine.version, number)

    def context(self, settings: Settings) -> Context:
        return Context(self.file.modified.date(), settings)


class Read(Struct, frozen=True):
    pins: Pins
    files: list[ReadFile]


class Understood(Struct, frozen=True):
    files: list[tuple[ReadFile, list[Record]]]  # drafts, which validation has yet to judge


Stage = TypeVar("Stage", Planned, Read, Understood)


def pin_model(name_or_path: str) -> Model:
    folder = model_folder(name_or_path)
    return Model(str(folder), model_version(folder))


def pin(settings: Settings) -> Pins:
    classifier, extractor = pin_model(settings.classifier), pin_model(settings.extractor)
    return Pins(choose_engine(settings), classifier, extractor)


def divide(files: Sequence[SourceFile], workers: int) -> Iterator[list[SourceFile]]:
    """Shards of files in order. They shrink towards the end, so that the workers finish together."""
    work_left = sum(map(_work, files))
    shard: list[SourceFile] = []
    work = 0
    for file in files:
        shard.append(file)
        work += _work(file)
        if work >= min(_MOST_WORK, work_left // (3 * workers)):
            yield shard
            work_left, shard, work = work_left - work, [], 0
    if shard:
        yield shard


def _work(file: SourceFile) -> int:
    return 1 + min(file.size // 1_000_000, _MOST_WORK)


def new_shard(store: Store, planned: Planned) -> str:
    key = f"shards/{uuid.uuid4().hex}"
    save(store, key, planned)
    return key


def save(store: Store, key: str, stage: Stage) -> None:
    store.put(_stage_key(key, type(stage)), msgspec.msgpack.encode(stage))


def load(store: Store, key: str, stage: type[Stage]) -> Stage:
    return msgspec.msgpack.decode(store.get(_stage_key(key, stage)), type=stage)


def discard(store: Store, key: str) -> None:
    for stage in (Planned, Read, Understood):
        store.delete(_stage_key(key, stage))


def _stage_key(key: str, stage: type) -> str:
    return f"{key}.{stage.__name__.lower()}"
