"""What publishing does to the warehouse, within one transaction. The decisions are made in `validation`."""

from collections.abc import Collection, Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import Any

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, Select, and_, delete, false, insert, or_, select, update

from docproc.core.record import Reason, Record, Status
from docproc.storage.source import SourceFile
from docproc.storage.warehouse.records import current_records
from docproc.storage.warehouse.runs import in_batches
from docproc.storage.warehouse.tables import COMPARISON, AnyRow, documents, files, reasons

# Two documents can be copies only if they share one of these.
_LINKS = (files.c.content_hash, documents.c.number_key, documents.c.amount_key)
_IS_BOOKED = documents.c.status == Status.ACCEPTED.value


class Standing(Struct, frozen=True):
    """A document's status once it has been compared with the others."""

    status: Status
    duplicate_of: str | None = None
    reason: Reason | None = None


class Entry(Struct, frozen=True):
    """As much of a current document as it takes to compare it with others."""

    document_key: int
    id: str
    source: str
    is_settled: bool
    booked_in_change: int | None
    arrived_at: datetime
    content_hash: str | None
    number_key: str | None
    amount_key: str | None
    contests: str | None
    reviewed_by: str | None
    type: str | None
    vendor_name: str | None
    vendor_tax_id: str | None
    iban: str | None
    invoice_number: str | None
    issue_date: date | None
    issue_time: str | None
    currency: str | None
    total: Decimal | None
    pages: tuple[int, ...]
    own_status: Status
    standing: Standing


class History(Struct, frozen=True):
    """What a document hands on to a new reading that takes its place."""

    first_id: str
    own_status: str
    digest: str
    status: str
    duplicate_of: str | None
    is_settled: bool
    change: int | None
    booked_in_change: int | None


class Copy(Struct, frozen=True):
    id: str
    number_key: str | None
    amount_key: str | None
    original: str  # its source


def booked_at(connection: Connection, location: str) -> list[Record]:
    """The booked documents of any version of a file."""
    return list(current_records(connection, files.c.location == location, _IS_BOOKED))


def reviewed_at(connection: Connection, location: str) -> set[str]:
    reviewed = documents.c.is_current, documents.c.reviewed_by.is_not(None), files.c.location == location
    return set(connection.scalars(select(documents.c.id).join(files).where(*reviewed)))


def read_from(connection: Connection, location: str, content_hash: str | None) -> list[Record]:
    """The current documents of one version of a file."""
    return list(current_records(connection, files.c.location == location, files.c.content_hash == content_hash))


def histories_at(connection: Connection, location: str) -> dict[str, History]:
    query = select(documents.c.id, *(documents.c[name] for name in History.__struct_fields__)).join(files)
    rows = connection.execute(query.where(documents.c.is_current, files.c.location == location))
    return {identity: History(*history) for identity, *history in rows}


def copies_at(connection: Connection, location: str) -> list[Copy]:
    """The readings, present or past, by which a document of this file was a copy of a booked one."""
    original = documents.alias()
    query = (
        select(documents.c.id, documents.c.number_key, documents.c.amount_key, original.c.source)
        .select_from(documents.join(files).join(original, original.c.id == documents.c.duplicate_of))
        .where(files.c.location == location, original.c.booked_in_change.is_not(None))
        .order_by(documents.c.document_key)
    )
    return [Copy(*row) for row in connection.execute(query)]


def accounts_of(connection: Connection, vendor_key: str | None, tax_id_key: str | None, until_change: int) -> set[str]:
    """The IBANs on the documents of a vendor, by its name or its tax id, that were booked by then."""
    keys = {documents.c.vendor_key: vendor_key, documents.c.tax_id_key: tax_id_key}
    of_vendor = or_(false(), *(column == key for column, key in keys.items() if key))
    booked = documents.c.is_current, _IS_BOOKED, documents.c.booked_in_change <= until_change
    return set(connection.scalars(select(documents.c.iban).distinct().where(of_vendor, *booked))) - {None}


def retire_file(connection: Connection, location: str, keeping: Collection[str]) -> None:
    """Make a file's rows history, except for the documents with these ids."""
    versions = select(files.c.file_key).where(files.c.location == location)
    retired = documents.c.file_key.in_(versions), documents.c.id.not_in(keeping)
    connection.execute(update(documents).where(*retired).values(is_current=False, pending_run_id=None))
    connection.execute(update(files).where(files.c.location == location).values(is_current=False))


def insert_file(connection: Connection, file: SourceFile, **columns: object) -> int:
    row = {
        "is_current": True,
        "source": file.source,
        "location": file.location,
        "size": file.size,
        "stamp": file.stamp,
        "container": file.container,
        **columns,
    }
    return int(connection.execute(insert(files).returning(files.c.file_key), row).scalar_one())


def _entries() -> Select[*tuple[Any, ...]]:
    comparison = and_(reasons.c.document_key == documents.c.document_key, reasons.c.position == COMPARISON)
    names = [name for name in Entry.__struct_fields__ if name != "standing"]
    return (
        select(*((documents if name in documents.c else files).c[name] for name in names))
        .add_columns(documents.c.status, documents.c.duplicate_of, reasons.c.code, reasons.c.message)
        .select_from(documents.join(files).outerjoin(reasons, comparison))
        .where(documents.c.is_current)
    )


def entry_of(connection: Connection, identity: str) -> Entry | None:
    row = connection.execute(_entries().where(documents.c.id == identity)).first()
    return _entry(row) if row else None


def entries_beside(connection: Connection, entry: Entry) -> list[Entry]:
    """Those that share a link with it."""
    links = ((link, getattr(entry, link.name)) for link in _LINKS)
    return [_entry(row) for link, key in links if key for row in connection.execute(_entries().where(link == key))]


def related_entries(connection: Connection, locations: Sequence[str]) -> list[Entry]:
    """The current documents that are linked, through any others, to a present or past document of these files."""
    entries = _entries().where(documents.c.own_status != Status.REJECTED.value)
    seeds = select(*_LINKS).select_from(documents.join(files))
    rows = [
        row for batch in in_batches(locations) for row in connection.execute(seeds.where(files.c.location.in_(batch)))
    ]
    found: dict[int, AnyRow] = {}
    followed: dict[str, set[str | None]] = {link.name: {None} for link in _LINKS}
    while rows:
        reached: list[AnyRow] = []
        for link in _LINKS:
            values = {getattr(row, link.name) for row in rows} - followed[link.name]
            followed[link.name] |= values
            for batch in in_batches(list(values)):
                reached += connection.execute(entries.where(link.in_(batch))).all()
        found.update((row.document_key, row) for row in reached)
        rows = reached
    return [_entry(row) for row in found.values()]


def change_standing(connection: Connection, entry: Entry, standing: Standing, **when: int | None) -> None:
    """`when` are the columns that tell exports of it."""
    key = entry.document_key
    if (standing.status, standing.duplicate_of) != (entry.standing.status, entry.standing.duplicate_of):
        connection.execute(
            update(documents)
            .where(documents.c.document_key == key)
            .values(status=standing.status.value, duplicate_of=standing.duplicate_of)
            .values(**when)
        )
    connection.execute(delete(reasons).where(reasons.c.document_key == key, reasons.c.position == COMPARISON))
    if standing.reason:
        reason = msgspec.structs.asdict(standing.reason)
        connection.execute(insert(reasons).values(document_key=key, position=COMPARISON, is_warning=False, **reason))


def _entry(row: AnyRow) -> Entry:
    *plain, pages, own_status, status, duplicate_of, code, message = row
    standing = Standing(Status(status), duplicate_of, Reason(code, message) if code else None)
    return Entry(*plain, tuple(msgspec.json.decode(pages)), Status(own_status), standing)  # type: ignore[call-arg]
