"""The first step: find what is new, pin the engine and the models, and divide the work into shards."""

import contextlib
import os
import time
from collections.abc import Callable, Iterable, Sequence
from importlib.metadata import version
from pathlib import Path

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace
from sqlalchemy import Connection

from docproc.core.errors import UsageError
from docproc.core.settings import Settings
from docproc.core.vendors import Vendor
from docproc.pipeline.selection import Selection, day_in, split_source
from docproc.pipeline.shard import Pins, Planned, new_shard, pin
from docproc.pipeline.vendor_memory import Snapshot, listed_vendors
from docproc.storage.source import Listing, SourceFile, is_bucket, list_folder
from docproc.storage.store import Store
from docproc.storage.warehouse.changes import last_change
from docproc.storage.warehouse.corrections import reviewed_vendors
from docproc.storage.warehouse.database import Warehouse
from docproc.storage.warehouse.runs import KnownFile, Run, known_files, note_unchanged, start_run

# Recorded with each run, because they change its outcomes. The others may hold passwords.
_RECORDED_SETTINGS = ("country", "currency", "own_companies", "min_confidence", "embedded_xml", "custom_fields")
_QUIET_S = 1.0  # a file that has not changed for this long is taken to be whole

Divider = Callable[[Sequence[SourceFile]], Iterable[list[SourceFile]]]


class Manifest(Struct, frozen=True):
    run_id: int | None  # None for a dry run
    run: Run
    files: list[SourceFile]  # those to process
    pins: Pins | None  # None if there are none
    shards: list[str]  # keys in the store
    unlisted: list[str]  # folders that could not be opened


class _Sorted(Struct):
    new: list[SourceFile] = field(default_factory=list)
    known: int = 0
    unselected: int = 0
    touched: list[tuple[SourceFile, KnownFile]] = field(default_factory=list)  # known, with a new stamp


def plan(
    source: str, selection: Selection, divide: Divider, store: Store, warehouse: Warehouse, settings: Settings
) -> Manifest:
    """A dry run writes nothing."""
    started = time.monotonic()
    root, _ = split_source(source)
    listing = _listed(root, selection.prefix.lstrip("/"), store, settings)
    known: dict[str, KnownFile] = {}
    if not selection.dry_run or warehouse.exists():
        known = warehouse.read(lambda connection: known_files(connection, [file.location for file in listing.files]))
    found = _sorted(listing.files, known, source, selection)
    files = _written_whole(found.new)

    vendors = Snapshot(_vendors(warehouse, settings) if files else [])
    pins = replace(pin(settings), vendors=vendors.key) if files else None
    recorded = {name: getattr(settings, name) for name in _RECORDED_SETTINGS} | {"vendors": vendors.key}
    run = Run(
        source=_as_text(source),
        location=_as_text(root.rstrip("/") if is_bucket(root) else os.path.realpath(root)),
        selection=msgspec.json.encode(replace(selection, prefix=_as_text(selection.prefix))).decode(),
        files_new=len(files),
        files_known=found.known,
        files_ignored=listing.ignored,
        files_unselected=found.unselected,
        files_unfinished=len(found.new) - len(files),
        docproc_version=version("docproc"),
        settings=msgspec.json.encode(recorded).decode(),
    )
    run = _with_pins(run, pins) if pins else run
    if selection.dry_run:
        return Manifest(None, run, files, pins, [], listing.unlisted)

    def record(connection: Connection) -> int:
        for file, before in found.touched:
            note_unchanged(connection, file, before.content_hash)
        return start_run(connection, replace(run, known_until=last_change(connection), plan_s=plan_s))

    vendors.save(store)
    shards = [new_shard(store, Planned(pins, shard)) for shard in divide(files)] if pins else []
    plan_s = time.monotonic() - started
    return Manifest(warehouse.write(record), run, files, pins, shards, listing.unlisted)


def _vendors(warehouse: Warehouse, settings: Settings) -> list[Vendor]:
    return listed_vendors(settings) + (warehouse.read(reviewed_vendors) if warehouse.exists() else [])


def _listed(root: str, prefix: str, store: Store, settings: Settings) -> Listing:
    store_folder = f"{store.location('').rstrip('/')}/"
    if f"{root.rstrip('/') if is_bucket(root) else Path(root).resolve()}/".startswith(store_folder):
        raise UsageError(f"{root} is docproc's store; keep the documents in another place")
    if is_bucket(root):
        from docproc.storage.bucket_source import list_objects

        listing = list_objects(root, prefix, settings)
    else:
        listing = list_folder(root, prefix, settings.home)
    listing.files = [file for file in listing.files if not file.location.startswith(store_folder)]
    return listing


def _sorted(files: list[SourceFile], known: dict[str, KnownFile], source: str, selection: Selection) -> _Sorted:
    found, (_, pattern) = _Sorted(), split_source(source)
    for file in files:
        before = known.get(file.location)
        if before and before.size == file.size and (before.stamp == file.stamp or _has_the_same_bytes(file, before)):
            if before.stamp != file.stamp:
                found.touched.append((file, before))
            file = file.seen_before(before.arrived_at, before.content_hash, before.page_count)
            is_due = before.try_again or selection.reprocess or (selection.retry_rejected and before.has_rejection)
        else:
            is_due = True
        if not selection.takes(day_in(file.source, pattern) or file.arrival.date()):
            found.unselected += 1
        elif is_due:
            found.new.append(file)
        else:
            found.known += 1
    return found


def _has_the_same_bytes(file: SourceFile, before: KnownFile) -> bool:
    """An object with another ETag is left to `read`, where many workers share the downloads."""
    if file.is_in_bucket or before.content_hash is None:
        return False
    with contextlib.suppress(OSError):
        return file.path.is_file() and file.content_hash() == before.content_hash
    return False


def _written_whole(files: list[SourceFile]) -> list[SourceFile]:
    """Without those that a scanner or a copy is still writing. An object appears in its bucket only when whole."""
    listed_at = time.time()
    ages = {file: listed_at - file.modified_ns / 1e9 for file in files if not file.is_in_bucket}
    fresh = {file: age for file, age in ages.items() if abs(age) < _QUIET_S}
    time.sleep(_QUIET_S - max(min(fresh.values(), default=_QUIET_S), 0))
    return [file for file in files if file not in fresh or not file.has_changed()]


def _as_text(name: str) -> str:
    return name.encode(errors="backslashreplace").decode()


def _with_pins(run: Run, pins: Pins) -> Run:
    return replace(
        run,
        ocr_engine=pins.engine.name,
        ocr_version=pins.engine.version,
        ocr_fallback=pins.engine.fallback_reason,
        classifier=pins.classifier.version,
        long_classifier=pins.long_classifier.version,
        extractor=pins.extractor.version,
    )
