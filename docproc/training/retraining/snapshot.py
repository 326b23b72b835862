"""The warehouse's labelled documents as a data set. It lies in the store, named by its content."""

import hashlib
import zlib
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from docproc.core.errors import UsageError
from docproc.core.page import Page
from docproc.core.record import Record
from docproc.core.settings import Settings
from docproc.pipeline.page_cache import is_stored, stored_pages
from docproc.storage.store import Store, open_store
from docproc.storage.warehouse.corrections import Origin, decided
from docproc.storage.warehouse.database import Warehouse

type Side = Literal["training", "calibration", "contest"]

_MOST_REVIEWED, _MOST_UNTOUCHED = 3000, 300  # the newest


class Labelled(Struct, frozen=True):
    """By a person, or else booked with no touch: a new model must not forget those."""

    record: Record
    origin: Origin

    @property
    def side(self) -> Side:
        """By its file's content, so that no model of any generation has trained on what a contest uses."""
        lot = zlib.crc32((self.origin.content_hash or "").encode()) % 10
        return "training" if lot < 6 else "calibration" if lot < 7 else "contest"

    def pages(self, store: Store) -> list[Page]:
        """Numbered from 1, as if it were a file of its own."""
        pages = stored_pages(store, self.origin, self.record.pages)
        return [replace(page, number=number) for number, page in enumerate(pages, 1)]


def take(settings: Settings) -> str:
    """Returns its hash."""
    store = open_store(settings)
    with Warehouse(settings) as warehouse:
        if not warehouse.exists():
            raise UsageError(f"There is no warehouse at {warehouse.name} yet, and so nothing to learn from.")
        found = warehouse.read(
            lambda connection: (
                decided(connection, _MOST_REVIEWED, by_a_person=True)
                + decided(connection, _MOST_UNTOUCHED, by_a_person=False)
            )
        )
    # An e-invoice's values come from its XML, whatever the model reads.
    usable = [Labelled(record, origin) for record, origin in found if record.engine != "xml"]
    content = msgspec.msgpack.encode([each for each in usable if is_stored(store, each.origin, each.record.pages)])
    digest = hashlib.sha256(content).hexdigest()[:16]
    store.put(f"datasets/{digest}", content)
    return digest


def load(digest: str, side: Side, store: Store) -> list[Labelled]:
    labelled = msgspec.msgpack.decode(store.get(f"datasets/{digest}"), type=list[Labelled])
    return [each for each in labelled if each.side == side and is_stored(store, each.origin, each.record.pages)]
