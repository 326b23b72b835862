"""Splitting a document, and merging it with the next in its file. The new documents are read again."""

from collections.abc import Callable

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from docproc.core.errors import UsageError
from docproc.core.page import Page
from docproc.core.record import Reading, Reason, Record, Status, record_id
from docproc.core.rules import Context
from docproc.core.settings import Settings
from docproc.review.desk import Desk, Opened
from docproc.storage.warehouse import corrections, ledger
from docproc.storage.warehouse.changes import new_change
from docproc.validation.verdict import judge


class Cut(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    id: str
    split_before: int | None = None  # a page; with none, the document is merged with the next
    by: str | None = None
    version: str | None = None


class Recut(Struct, frozen=True):
    old: list[Opened]
    new: list[Record]


def following(desk: Desk, opened: Opened) -> Record | None:
    record, origin = opened
    others = ledger.read_from(desk.connection, origin.location, origin.content_hash)
    later = (other for other in others if other.pages and record.pages and other.pages[0] > record.pages[-1])
    return min(later, key=lambda other: other.pages, default=None)


def prepare(desk: Desk, cut: Cut, read: Callable[[list[Page]], Reading], settings: Settings, person: str) -> Recut:
    """The slow part, which needs no lock."""
    old = [desk.open(cut.id, cut.version)]
    record, origin = old[0]
    if cut.split_before is None:
        if (other := following(desk, old[0])) is None:
            raise UsageError("No document follows this one in its file")
        if corrections.was_booked(desk.connection, other.id):  # its id would vanish from the exports without a word
            raise UsageError("The next document has been booked. Mark it as a duplicate of this one instead.")
        old.append(desk.open(other.id))
    elif cut.split_before not in record.pages[1:]:
        raise UsageError(f"A document with the pages {record.pages} cannot be split before page {cut.split_before}")
    pages = [page for each in old for page in desk.pages(each)]
    if len(pages) != sum(len(each.record.pages) for each in old):
        raise UsageError("Its pages have been pruned from the store. Run `docproc run --reprocess` first.")
    at = record.pages.index(cut.split_before) if cut.split_before else len(pages)
    doubt = Reason("recut", f"{person} changed its pages, and it was read again")
    new = []
    for own in filter(None, (pages[:at], pages[at:])):
        numbers, reading = tuple(page.number for page in own), read(own)
        is_first = numbers[0] == record.pages[0]
        homes = {*numbers, *([None] if is_first else [])}
        given = {
            name: f
            for each in reversed(old)
            for name, f in each.record.fields.items()
            if f.corrected and f.page in homes
        }
        identity = record.id if is_first else record_id(origin.location, origin.content_hash or "", numbers[0])
        if not is_first and corrections.find(desk.connection, identity):
            raise UsageError(f"Another reading of this file starts on page {numbers[0]}. Decide that one first.")
        draft = Record(
            *(identity, record.source, numbers, reading.type, Status.REVIEW, (doubt, *reading.doubts)),
            *(reading.fields | given, reading.line_items, reading.taxes),
            vendor_id=reading.vendor_id,
            reviewed_by=person,
            engine=record.engine,
        )
        new.append(judge(draft, Context(origin.arrived_at.date(), settings)))
    return Recut(old, new)


def save(desk: Desk, cut: Cut, recut: Recut, person: str) -> None:
    change, told = new_change(desk.connection), msgspec.json.encode(replace(cut, by=None, version=None)).decode()
    entry = ledger.entry_of(desk.connection, cut.id)
    for each in recut.old:
        desk.open(each.record.id, each.version)
        corrections.retire(desk.connection, each.origin, change, person, told)
    for record in recut.new:
        desk.insert(record, recut.old[0].origin, change, contests=entry and entry.contests)
    desk.settle(recut.old[0].origin, change)
