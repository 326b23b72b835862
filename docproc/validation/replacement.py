"""What becomes of booked documents when their file is replaced or read again: none is changed quietly."""

from collections.abc import Sequence
from decimal import Decimal

from msgspec import Struct
from msgspec.structs import replace

from docproc.core.names import fold
from docproc.core.record import Reason, Record, Status, record_id
from docproc.storage.warehouse.ledger import Copy
from docproc.storage.warehouse.money import to_decimal
from docproc.validation.duplicates import link_keys, vendor_key


class Successor(Struct, frozen=True):
    """A document of the file's new version."""

    record: Record
    replaces: str | None = None  # the id of a booked document that it agrees with, and whose place it takes
    contests: str | None = None  # the id of a booked document that the new version no longer bears out


def succeed(booked: Sequence[Record], records: Sequence[Record], is_reread: bool) -> list[Successor]:
    """Booked documents that no successor replaces stay booked. `is_reread` says that the bytes are the same."""
    missing = {_key_values(record): record for record in booked}
    twins = [missing.pop(_key_values(record), None) for record in records]
    # The review falls on the documents that are new in this version, or on the first if there are none.
    contesting = {index for index, twin in enumerate(twins) if twin is None} or {0} if missing else set()
    heirs = {
        index: twin.id
        for index, twin in enumerate(twins)
        if twin and _is_sound(records[index]) and not twin.reviewed_by
    }
    staying = {record.id for record in booked} - {heirs[index] for index in heirs.keys() - contesting}
    successors = []
    for index, (record, twin) in enumerate(zip(records, twins, strict=True)):
        is_only_doubtful = twin is not None and twin.id == record.id and index not in contesting
        if record.id in staying and not is_only_doubtful:  # it has to stand beside the booked reading of its pages
            record = replace(record, id=record_id(record.id, "another reading", 0))
        if index in contesting:
            same_pages = (lost for lost in missing.values() if set(lost.pages) & set(record.pages))
            successors.append(_contesting(record, next(same_pages, next(iter(missing.values()))), is_reread))
        else:
            successors.append(Successor(record, heirs.get(index)))
    return successors


def reviewed_pages(current: Sequence[Record], records: Sequence[Record]) -> set[int]:
    """The pages of a file that a new reading leaves alone: a person's, and those of documents that share any."""
    pages = {page for record in current if record.reviewed_by for page in record.pages}
    while more := {page for each in (*current, *records) if pages & set(each.pages) for page in each.pages} - pages:
        pages |= more
    return pages


def held_if_once_a_copy(record: Record, copies: Sequence[Copy]) -> Record:
    """A new reading of a booked document's copy may no longer match it, and would be booked a second time."""
    keys = link_keys(record)
    for copy in copies:
        if copy.id == record.id and (copy.number_key, copy.amount_key) != (keys["number_key"], keys["amount_key"]):
            reason = Reason("possible_duplicate", f"an earlier reading, with other values, matched {copy.original}")
            return replace(record, status=Status.REVIEW, reasons=(reason,)) if _is_sound(record) else record
    return record


def _is_sound(record: Record) -> bool:
    return record.status is Status.ACCEPTED


def _key_values(record: Record) -> tuple[str | Decimal | None, ...]:
    def value(name: str) -> str:
        return record.fields[name].value if name in record.fields else ""

    return (
        record.type,
        vendor_key(value("vendor_name")),
        fold(value("invoice_number")),
        value("issue_date"),
        value("issue_time") if record.type == "receipt" else None,
        value("currency"),
        to_decimal(value("total")),
        to_decimal(value("tax")),
        fold(value("iban")),
    )


def _contesting(record: Record, booked: Record, is_reread: bool) -> Successor:
    names = ("vendor_name", "invoice_number", "issue_date", "total", "currency")
    values = ", ".join(booked.fields[name].value for name in names if name in booked.fields)
    code, event = ("booked_value_changed", "read again") if is_reread else ("booked_file_changed", "replaced")
    reason = Reason(code, f"the file was {event} and differs from what stays booked: {values}")
    if record.status is Status.REJECTED:
        return Successor(replace(record, warnings=(reason,)), contests=booked.id)
    return Successor(replace(record, status=Status.REVIEW, reasons=(reason, *record.reasons)), contests=booked.id)
