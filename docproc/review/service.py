"""What the review page can ask for. Each answer is something that JSON can hold."""

import base64
import functools
import getpass
import threading
from collections.abc import Callable
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from docproc.core.errors import UsageError
from docproc.core.page import Page
from docproc.core.record import Reading, Record, values_of
from docproc.core.schema import LINE_CELLS, PAYABLE_TYPES, TAX_CELLS, Kind, key_fields
from docproc.core.settings import Settings
from docproc.core.vendors import Vendors
from docproc.extraction.locale import find_locale
from docproc.extraction.tokens import split_captions
from docproc.extraction.values import meanings
from docproc.pipeline.page_cache import stored_pages
from docproc.pipeline.vendor_memory import listed_vendors
from docproc.review import cutting
from docproc.review.desk import Desk
from docproc.review.edits import Edit
from docproc.storage.store import open_store
from docproc.storage.warehouse import corrections, ledger
from docproc.storage.warehouse.database import Warehouse
from docproc.storage.warehouse.queue import Filter, overview, waiting

_MOST_LOOKALIKES = 5


class Nothing(Struct, frozen=True):
    pass


class Wanted(Struct, frozen=True):
    id: str
    page: int = 1


class Pick(Struct, frozen=True):
    """Words that a person has pointed at."""

    id: str
    text: str
    kind: Kind


class Service:
    def __init__(self, warehouse: Warehouse, settings: Settings) -> None:
        self._warehouse, self._settings = warehouse, settings
        self._store, self._listed = open_store(settings), Vendors(listed_vendors(settings))
        self._one_reader = threading.Lock()

    def _at_desk[Result](self, work: Callable[[Desk], Result], *, writes: bool = False) -> Result:
        transaction = self._warehouse.write if writes else self._warehouse.read
        return transaction(lambda connection: work(Desk(connection, self._store, self._settings, self._listed)))

    def setup(self, _: Nothing) -> dict[str, Any]:
        return {
            "schema": {"fields": self._settings.schema, "line_items": LINE_CELLS, "taxes": TAX_CELLS},
            "key_fields": {kind: key_fields(kind) for kind in PAYABLE_TYPES},
            "person": "" if self._settings.review_token else getpass.getuser(),  # a fixed token is shared
        }

    def queue(self, wanted: Filter) -> dict[str, Any]:
        return self._warehouse.read(lambda connection: waiting(connection, wanted))

    def overview(self, _: Nothing) -> dict[str, Any]:
        return self._warehouse.read(overview)

    def document(self, wanted: Wanted) -> dict[str, Any]:
        def work(desk: Desk) -> dict[str, Any]:
            opened, entry = desk.open(wanted.id), ledger.entry_of(desk.connection, wanted.id)
            assert entry
            own_file = [(entry.content_hash, page) for page in entry.pages]
            others = {
                other.id: {name: getattr(other, name) for name in ("id", "source", "invoice_number", "total")}
                for other in ledger.entries_beside(desk.connection, entry)
                if other.id != entry.id
                and (other.content_hash != entry.content_hash or (other.content_hash, *other.pages[:1]) in own_file)
            }
            return {
                "record": opened.record,
                "version": opened.version,
                "history": corrections.corrections_of(desk.connection, wanted.id),
                "lookalikes": list(others.values())[:_MOST_LOOKALIKES],
                "can_merge": cutting.following(desk, opened) is not None,
            }

        return self._at_desk(work)

    def page(self, wanted: Wanted) -> dict[str, Any] | None:
        origin = self._at_desk(lambda desk: desk.open(wanted.id)).origin
        for page in map(split_captions, stored_pages(self._store, origin, [wanted.page])):
            words = [(word.text, *word.box.rounded()) for word in page.words]
            return {"image": base64.b64encode(page.image).decode(), "words": words}
        return None

    def read(self, pick: Pick) -> str:
        """The value, in the document's locale. Where that leaves a choice the text stays, and `check` offers it."""

        def work(desk: Desk) -> str:
            opened = desk.open(pick.id)
            values = values_of(opened.record.fields)
            locale = find_locale(desk.pages(opened)[:3], values, [], self._settings.country)
            found = meanings(pick.text, pick.kind, locale)
            return found[0] if len(found) == 1 else pick.text

        return self._at_desk(work)

    def check(self, edit: Edit) -> Record:
        record, objections = self._at_desk(lambda desk: desk.check(desk.open(edit.id, edit.version), edit))
        return replace(record, reasons=(*objections, *record.reasons))

    def save(self, edit: Edit) -> Record:
        return self._at_desk(lambda desk: desk.save(edit, _person(edit)), writes=True)

    def cut(self, cut: cutting.Cut) -> list[str]:
        def prepare(desk: Desk) -> cutting.Recut:
            return cutting.prepare(desk, cut, functools.partial(self._read_pages, desk), self._settings, _person(cut))

        recut = self._at_desk(prepare)
        self._at_desk(lambda desk: cutting.save(desk, cut, recut, _person(cut)), writes=True)
        return [record.id for record in recut.new]

    def _read_pages(self, desk: Desk, pages: list[Page]) -> Reading:
        from docproc.pipeline.models import load_extractor
        from docproc.pipeline.shard import pin_model
        from docproc.storage.registry import serving

        with self._one_reader:
            model = pin_model(serving(self._settings)["extractor"], self._settings)
            return load_extractor(model, self._settings).read(pages, desk.vendors())


def _person(change: Edit | cutting.Cut) -> str:
    if not (change.by and change.by.strip() and change.version):
        raise UsageError("Enter your name first: each change is kept with who made it.")
    return change.by.strip()[:200]
