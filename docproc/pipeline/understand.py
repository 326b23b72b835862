"""The third step: from the stored pages of each file to a draft record for each document in it."""

import time
from collections.abc import Callable, Sequence

from docproc.core.record import Reading, Reason, Record, Status, record_id
from docproc.pipeline.cores import in_threads
from docproc.pipeline.shard import Pins, Read, ReadFile, Understood, load, save
from docproc.storage.store import Store

# `Models.drafts` in this process, or `ModelWorkers.drafts` in others.
Drafter = Callable[[ReadFile, Pins, Store], list[Record]]

PROCESSING_ERROR = "processing_error"


def understand(key: str, store: Store, drafter: Drafter, threads: int = 1) -> int:
    """Returns the shard's number of records."""
    started = time.monotonic()
    shard = load(store, key, Read)

    def with_drafts(file: ReadFile) -> tuple[ReadFile, list[Record]]:
        if file.rejection:
            return file, [rejected(file, file.rejection)]
        return file, drafter(file, shard.pins, store) if file.page_count else []

    files = list(in_threads(with_drafts, shard.files, threads))
    save(store, key, Understood(files, shard.read_s, time.monotonic() - started))
    return sum(len(records) for _, records in files)


def draft(file: ReadFile, pages: Sequence[int], reading: Reading, engine: str) -> Record:
    """It is in review, with its doubts as reasons, until validation says otherwise."""
    return Record(
        id=record_id(file.file.location, file.content_hash or "", pages[0]),
        source=file.file.source,
        pages=tuple(pages),
        type=reading.type,
        status=Status.REVIEW,
        reasons=reading.doubts,
        fields=reading.fields,
        line_items=reading.line_items,
        taxes=reading.taxes,
        explanation=reading.explanation,
        pairs=reading.pairs,
        vendor_id=reading.vendor_id,
        engine=engine,
    )


def failed_reading(cause: str) -> Reading:
    message = f"docproc failed on this document, and the next run tries it again: {cause[:300]}"
    return Reading("unknown", {}, doubts=(Reason(PROCESSING_ERROR, message.encode(errors="replace").decode()),))


def failed_file(file: ReadFile, pins: Pins, cause: str) -> list[Record]:
    """One record for all the pages, when not even their classes are known."""
    return [draft(file, range(1, file.page_count + 1), failed_reading(cause), pins.engine.name)]


def rejected(file: ReadFile, reason: Reason) -> Record:
    identity = record_id(file.file.location, file.content_hash or "", 0)
    return Record(identity, file.file.source, (), None, Status.REJECTED, (reason,), {}, ())
