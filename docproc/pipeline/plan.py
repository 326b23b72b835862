"""The first step: find what is new, pin the engine and the models, and divide the work into shards."""

import contextlib
from importlib.metadata import version

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection

from docproc.core.settings import Settings
from docproc.pipeline.cores import worker_count
from docproc.pipeline.shard import Pins, Planned, divide, new_shard, pin
from docproc.storage.source import SourceFile, list_files
from docproc.storage.store import Store
from docproc.storage.warehouse.database import Warehouse
from docproc.storage.warehouse.runs import KnownFile, Run, known_files, note_touched, start_run

# Recorded with each run, because they change its outcomes. The others may hold passwords.
_RECORDED_SETTINGS = ("country", "currency", "own_companies", "min_confidence")


class Manifest(Struct, frozen=True):
    run_id: int
    run: Run
    pins: Pins | None  # None if nothing is new
    shards: list[str]  # keys in the store
    unlisted: list[str]  # folders that could not be opened


def plan(source: str, store: Store, warehouse: Warehouse, settings: Settings) -> Manifest:
    listing = list_files([source], settings.home)
    with warehouse.snapshot() as connection:
        known = known_files(connection, [file.location for file in listing.files])

    new: list[SourceFile] = []
    touched: list[tuple[SourceFile, KnownFile]] = []
    for file in listing.files:
        before = known.get(file.location)
        if before is None or before.try_again or before.size != file.size:
            new.append(file)
        elif before.modified_ns != file.modified_ns:
            if _has_the_same_bytes(file, before):
                touched.append((file, before))
            else:
                new.append(file)

    pins = pin(settings) if new else None
    run = Run(
        source=source.encode(errors="backslashreplace").decode(),
        files_new=len(new),
        files_known=len(listing.files) - len(new),
        files_ignored=listing.ignored,
        docproc_version=version("docproc"),
        settings=msgspec.json.encode({name: getattr(settings, name) for name in _RECORDED_SETTINGS}).decode(),
    )
    run = _with_pins(run, pins) if pins else run

    def record(connection: Connection) -> int:
        for file, before in touched:
            note_touched(connection, file, before.content_hash)
        return start_run(connection, run)

    run_id = warehouse.write(record)
    shards = [new_shard(store, Planned(pins, files)) for files in divide(new, worker_count(settings))] if pins else []
    return Manifest(run_id, run, pins, shards, listing.unlisted)


def _has_the_same_bytes(file: SourceFile, before: KnownFile) -> bool:
    with contextlib.suppress(OSError):
        return before.content_hash is not None and file.path.is_file() and file.content_hash() == before.content_hash
    return False


def _with_pins(run: Run, pins: Pins) -> Run:
    return replace(
        run,
        ocr_engine=pins.engine.name,
        ocr_version=pins.engine.version,
        ocr_fallback=pins.engine.fallback_reason,
        classifier=pins.classifier.version,
        extractor=pins.extractor.version,
    )
