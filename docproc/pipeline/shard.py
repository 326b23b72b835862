"""What the steps hand to one another. It lies in the store, so that only a shard's key need pass between them."""

import re
import uuid
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from docproc.core.errors import UsageError
from docproc.core.page import Page
from docproc.core.record import Reason, Record
from docproc.core.rules import Context
from docproc.core.settings import Settings
from docproc.pipeline.page_cache import load_page
from docproc.reading.engines import EngineChoice, choose_engine
from docproc.storage.registry import SHIPPED_MODELS, model_folder, model_version, serving
from docproc.storage.source import SourceFile
from docproc.storage.store import Store


class Model(Struct, frozen=True):
    name: str  # a shipped or a registered model's, which each machine finds for itself; or a folder's full path
    version: str


class Pins(Struct, frozen=True):
    """The engine, the models and the known vendors of a whole run."""

    engine: EngineChoice
    classifier: Model
    extractor: Model
    long_classifier: Model
    forms: Model | None = None
    vendors: str | None = None  # the snapshot's key in the store


class Planned(Struct, frozen=True):
    pins: Pins
    files: list[SourceFile]


class ReadFile(Struct, frozen=True):
    """Its pages are in the page cache. An archive or a mail has neither pages nor a rejection, but members."""

    file: SourceFile  # as it was when it was read
    content_hash: str | None = None
    page_count: int = 0
    rejection: Reason | None = None
    try_again: bool = False  # the rejection says nothing about its content
    ignored: int = 0  # of its members

    def pages(self, store: Store, engine: EngineChoice) -> Iterator[Page]:
        return (self.page(store, engine, number) for number in range(1, self.page_count + 1))

    def page(self, store: Store, engine: EngineChoice, number: int) -> Page:
        return load_page(store, self.content_hash or "", engine.version, number)

    def context(self, settings: Settings) -> Context:
        return Context(self.file.arrival.date(), settings)


class Read(Struct, frozen=True):
    pins: Pins
    files: list[ReadFile]  # members follow their archive or mail
    read_s: float


class Understood(Struct, frozen=True):
    files: list[tuple[ReadFile, list[Record]]]  # drafts, which validation has yet to judge
    read_s: float = 0
    understand_s: float = 0


def pin_model(given: str, settings: Settings) -> Model:
    """One that ends in a version's hash, as a run records it, must be that very version."""
    name = re.sub(r"@[0-9a-f]{12}$", "", given)
    folder = model_folder(name, settings)
    version = model_version(folder)
    if not version.endswith(given.removeprefix(name)):
        raise UsageError(f"{given} was asked for, but {folder} holds {version}")
    if folder.parent == SHIPPED_MODELS:
        return Model(folder.name, version)
    if Path(name).is_dir():
        return Model(str(folder), version)
    numbered = ":".join(folder.name.rsplit("-", 1))  # so that `latest` stays what it is now
    return Model(numbered, version.replace(folder.name, numbered))


def pin(settings: Settings) -> Pins:
    models = {role: pin_model(name, settings) for role, name in serving(settings).items()}
    forms = pin_model(settings.forms, settings) if settings.forms else None
    return Pins(choose_engine(settings), forms=forms, vendors=None, **models)


def new_shard(store: Store, planned: Planned) -> str:
    key = f"shards/{uuid.uuid4().hex}"
    save(store, key, planned)
    return key


def save[Stage: (Planned, Read, Understood)](store: Store, key: str, stage: Stage) -> None:
    store.put(_stage_key(key, type(stage)), msgspec.msgpack.encode(stage))


def load[Stage: (Planned, Read, Understood)](store: Store, key: str, stage: type[Stage]) -> Stage:
    return msgspec.msgpack.decode(store.get(_stage_key(key, stage)), type=stage)


def discard(store: Store, keys: list[str]) -> None:
    for key in keys:
        for stage in (Planned, Read, Understood):
            store.delete(_stage_key(key, stage))


def _stage_key(key: str, stage: type) -> str:
    return f"{key}.{stage.__name__.lower()}"
