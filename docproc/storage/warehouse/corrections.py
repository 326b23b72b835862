"""What a person does to a document. The earlier row becomes history, and nothing is overwritten."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, false, func, insert, or_, select, update

from docproc.core.record import Record, Status
from docproc.core.schema import PAYABLE_TYPES
from docproc.core.vendors import Vendor
from docproc.storage.warehouse.records import current_records
from docproc.storage.warehouse.runs import now
from docproc.storage.warehouse.tables import corrections, documents, files, runs

_IS_ACCEPTED = documents.c.status == Status.ACCEPTED.value


class Origin(Struct, frozen=True):
    """Where a current document and its pages come from."""

    id: str
    document_key: int
    file_key: int
    run_id: int
    first_id: str
    location: str
    content_hash: str | None
    ocr_version: str | None
    arrived_at: datetime


class Correction(Struct, frozen=True):
    made_at: datetime
    made_by: str
    edit: str


def origins(connection: Connection, *conditions: ColumnElement[bool], most: int | None = None) -> list[Origin]:
    """The newest first."""
    tables = (documents, files, runs)
    columns = (next(table.c[name] for table in tables if name in table.c) for name in Origin.__struct_fields__)
    joined = documents.join(files).join(runs, runs.c.run_id == documents.c.run_id)
    query = select(*columns).select_from(joined).where(documents.c.is_current, *conditions)
    return [Origin(*row) for row in connection.execute(query.order_by(documents.c.document_key.desc()).limit(most))]


def find(connection: Connection, identity: str) -> tuple[Record, Origin] | None:
    found = origins(connection, documents.c.id == identity)
    return (*current_records(connection, documents.c.id == identity), found[0]) if found else None  # type: ignore[return-value]


def decided(connection: Connection, most: int, *, by_a_person: bool) -> list[tuple[Record, Origin]]:
    """The newest documents that a person has booked or filed, or else that were booked with no touch."""
    is_filed = (documents.c.status == Status.FILED.value) & documents.c.type.not_in(PAYABLE_TYPES)
    reviewed = documents.c.reviewed_by.is_not(None)
    wanted = reviewed & (_IS_ACCEPTED | is_filed) if by_a_person else ~reviewed & _IS_ACCEPTED
    found = {origin.id: origin for origin in origins(connection, wanted, documents.c.pages != "[]", most=most)}
    oldest = min((origin.document_key for origin in found.values()), default=0)
    records = current_records(connection, wanted, documents.c.document_key >= oldest)
    return [(record, found[record.id]) for record in records if record.id in found]


def retire(connection: Connection, origin: Origin, change: int, person: str, edit: str) -> None:
    own = documents.c.document_key == origin.document_key
    connection.execute(update(documents).where(own).values(is_current=False, pending_run_id=None))
    made = {"change": change, "made_at": now(), "made_by": person, "edit": edit}
    connection.execute(insert(corrections).values(id=origin.id, before_key=origin.document_key, **made))


def book(connection: Connection, change: int) -> None:
    """Make final what this change has accepted."""
    unbooked = documents.c.change == change, _IS_ACCEPTED, documents.c.booked_in_change.is_(None)
    connection.execute(update(documents).where(*unbooked).values(booked_in_change=change))


def was_booked(connection: Connection, identity: str) -> bool:
    booked = documents.c.id == identity, documents.c.booked_in_change.is_not(None)
    return connection.scalar(select(documents.c.id).where(*booked).limit(1)) is not None


def corrections_of(connection: Connection, identity: str) -> Sequence[Correction]:
    query = select(*corrections.c[Correction.__struct_fields__]).where(corrections.c.id == identity)
    return [Correction(*row) for row in connection.execute(query.order_by(corrections.c.correction_key))]


def reviewed_vendors(connection: Connection) -> list[Vendor]:
    """What the documents that people have booked tell of their vendors, the latest last."""
    return _vendors(connection, documents.c.reviewed_by >= "")  # which the index can answer


def vendors_like(connection: Connection, identity: str, keys: Mapping[str, str | None]) -> list[Vendor]:
    """Those of other reviewed documents with this one's name or tax id."""
    alike = or_(false(), *(documents.c[name] == keys[name] for name in ("vendor_key", "tax_id_key") if keys[name]))
    return _vendors(connection, alike, documents.c.reviewed_by.is_not(None), documents.c.id != identity)


def _vendors(connection: Connection, *conditions: ColumnElement[bool]) -> list[Vendor]:
    facts = documents.c["vendor_id", "vendor_name", "vendor_tax_id", "iban", "currency", "date_order"]
    known = documents.c.is_current, _IS_ACCEPTED, documents.c.vendor_id.is_not(None)
    query = select(*facts).where(*known, *conditions).group_by(*facts).order_by(func.max(documents.c.document_key))
    return [Vendor(*row, True) for row in connection.execute(query)]  # type: ignore[call-arg]
