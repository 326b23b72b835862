"""Read pages, kept by the file's content and the reader's version so that no page is read twice."""

from collections.abc import Iterable
from pathlib import Path

import msgspec

from docproc.core.page import Page
from docproc.pipeline.decoders import Decoders
from docproc.storage.store import Store
from docproc.storage.warehouse.corrections import Origin


def read_cached(path: Path, content_hash: str, decoders: Decoders, store: Store) -> int:
    """Read into the store those pages that it lacks, and return how many the file has."""
    version = decoders.engine.version
    # Counting also checks the limits, which may have changed since the pages were stored.
    count = decoders.count_pages(path)
    missing = [number for number in range(1, count + 1) if not store.exists(_key(content_hash, version, number))]
    for page in decoders.read_pages(path, missing):
        store.put(_key(content_hash, version, page.number), msgspec.msgpack.encode(page))
    return count


def is_cached(store: Store, content_hash: str, reader_version: str, page_count: int) -> bool:
    return all(store.exists(_key(content_hash, reader_version, number)) for number in range(1, page_count + 1))


def load_page(store: Store, content_hash: str, reader_version: str, number: int) -> Page:
    return msgspec.msgpack.decode(store.get(_key(content_hash, reader_version, number)), type=Page)


def is_stored(store: Store, origin: Origin, numbers: Iterable[int]) -> bool:
    return all(store.exists(_key(origin.content_hash or "", origin.ocr_version or "", number)) for number in numbers)


def stored_pages(store: Store, origin: Origin, numbers: Iterable[int]) -> list[Page]:
    """Those of a published document that have not been pruned."""
    place = origin.content_hash or "", origin.ocr_version or ""
    return [load_page(store, *place, number) for number in numbers if is_stored(store, origin, [number])]


def _key(content_hash: str, reader_version: str, number: int) -> str:
    return f"pages/{reader_version}/{content_hash[:2]}/{content_hash}/{number}"
