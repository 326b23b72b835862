"""Opening, checking and saving one document, within a transaction."""

import functools
from typing import NamedTuple

import msgspec
from msgspec.structs import replace
from sqlalchemy import Connection

from docproc.core.errors import UsageError
from docproc.core.page import Page
from docproc.core.record import Reason, Record, Status, values_of
from docproc.core.rules import Context
from docproc.core.schema import FIELDS, PAYABLE_TYPES
from docproc.core.settings import Settings
from docproc.core.vendors import Vendors, new_vendor_id
from docproc.extraction.dates import date_readings
from docproc.pipeline.page_cache import stored_pages
from docproc.review.decisions import checked, decided
from docproc.review.edits import Edit, edited
from docproc.storage.store import Store
from docproc.storage.warehouse import corrections, ledger
from docproc.storage.warehouse.changes import last_change, new_change
from docproc.storage.warehouse.corrections import Origin
from docproc.storage.warehouse.records import insert_record
from docproc.storage.warehouse.tables import column_values
from docproc.validation.accounts import with_account_checked
from docproc.validation.duplicates import COMPARISON_CODES, link_keys, objection, settle


class ConflictError(UsageError):
    """The document has changed since the person opened it."""


class Opened(NamedTuple):
    record: Record
    origin: Origin

    @property
    def version(self) -> str:
        return f"{self.origin.document_key}-{self.record.status}"


class Desk:
    def __init__(self, connection: Connection, store: Store, settings: Settings, listed: Vendors) -> None:
        self.connection, self._store, self._settings, self._listed = connection, store, settings, listed
        self._vendors: Vendors | None = None

    def open(self, identity: str, version: str | None = None) -> Opened:
        found = corrections.find(self.connection, identity)
        if version and (not found or Opened(*found).version != version):
            last = corrections.corrections_of(self.connection, identity)[-1:]
            who = last[0].made_by if last and (not found or found[0].reviewed_by) else "A run or another review"
            raise ConflictError(f"{who} changed this document after you opened it. Nothing of yours was saved.")
        if not found:
            raise UsageError(f"No current document has the id {identity[:64]}")
        return Opened(*found)

    def pages(self, opened: Opened) -> list[Page]:
        """Without those that were pruned."""
        return stored_pages(self._store, opened.origin, opened.record.pages)

    def vendors(self) -> Vendors:
        if self._vendors is None:
            self._vendors = Vendors([*self._listed.rows, *corrections.reviewed_vendors(self.connection)])
        return self._vendors

    def check(self, opened: Opened, edit: Edit) -> tuple[Record, list[Reason]]:
        """The edited record with its own reasons, and what other documents hold against it."""
        before, pages = opened.record, functools.cache(lambda: self.pages(opened))
        record = edited(before, edit, self._settings.schema, pages)
        record = checked(record, edit, Context(opened.origin.arrived_at.date(), self._settings))
        keys = link_keys(record)
        if "iban" in record.fields and values_of(record.fields)["iban"] != values_of(before.fields).get("iban"):
            vendor = keys["vendor_key"], keys["tax_id_key"], last_change(self.connection)
            record = with_account_checked(record, ledger.accounts_of(self.connection, *vendor))
        return record, self._objections(before, record)

    def _objections(self, before: Record, record: Record) -> list[Reason]:
        entry = ledger.entry_of(self.connection, before.id)
        assert entry
        values = column_values(record.fields, FIELDS) | link_keys(record) | {"type": record.type}
        changed = replace(entry, **{name: value for name, value in values.items() if name in entry.__struct_fields__})
        earlier = [replace(reason, overridden=False) for reason in before.reasons if reason.code in COMPARISON_CODES]
        if changed == entry and (earlier or before.status is Status.ACCEPTED):
            return earlier
        others = ledger.entries_beside(self.connection, changed)
        found = objection(changed, [other for other in others if other.id != entry.contests])
        return [found] if found else []

    def save(self, edit: Edit, person: str) -> Record:
        opened = self.open(edit.id, edit.version)
        record, objections = self.check(opened, edit)
        record = decided(opened.record, record, edit, objections, person)
        if record.duplicate_of:
            record = replace(record, duplicate_of=self._original(record))
        record = replace(record, vendor_id=self._vendor_id(opened.record, record), reviewed_by=person)
        entry = ledger.entry_of(self.connection, edit.id)
        assert entry
        is_booked = record.status is Status.ACCEPTED and all(
            replace(o, overridden=True) in record.reasons for o in objections
        )
        change = new_change(self.connection)
        told = msgspec.json.encode(replace(edit, by=None, version=None)).decode()
        corrections.retire(self.connection, opened.origin, change, person, told)
        booking = (entry.booked_in_change or change) if is_booked else None
        self.insert(
            record, opened.origin, change, booked_in_change=booking, contests=None if is_booked else entry.contests
        )
        if is_booked and entry.contests:
            self._supersede(entry.contests, Opened(record, opened.origin), change, person)
        self.settle(opened.origin, change)
        return self.open(edit.id).record

    def insert(self, record: Record, origin: Origin, change: int, **columns: object) -> None:
        insert_record(
            self.connection,
            record,
            file_key=origin.file_key,
            run_id=origin.run_id,
            first_id=origin.first_id if origin.id == record.id else record.id,
            is_current=True,
            is_settled=True,
            change=change,
            date_order=_date_order(record),
            **link_keys(record),
            **columns,
        )

    def settle(self, origin: Origin, change: int) -> None:
        entries = ledger.related_entries(self.connection, [origin.location])
        standings = settle(entries)
        for entry in entries:
            if standings[entry.id] != entry.standing:
                ledger.change_standing(self.connection, entry, standings[entry.id], change=change)
        corrections.book(self.connection, change)

    def _original(self, copy: Record) -> str:
        original = self.open(copy.duplicate_of or "").record
        if original.id == copy.id or (original.duplicate_of == copy.id and original.reviewed_by):
            raise UsageError("A document cannot be a copy of itself, or of its own copy")
        return original.duplicate_of if original.duplicate_of not in (None, copy.id) else original.id

    def _vendor_id(self, before: Record, record: Record) -> str | None:
        values, old = values_of(record.fields), values_of(before.fields)
        if record.type not in PAYABLE_TYPES or "vendor_name" not in values:
            return None
        if before.vendor_id and all(values.get(name) == old.get(name) for name in ("vendor_name", "vendor_tax_id")):
            return before.vendor_id
        reviewed = Vendors(corrections.vendors_like(self.connection, record.id, link_keys(record)))
        if match := self._listed.identify(values) or reviewed.identify(values):
            return match.id
        return (
            new_vendor_id(values["vendor_name"], values.get("vendor_tax_id"))
            if record.status is Status.ACCEPTED
            else None
        )

    def _supersede(self, identity: str, new: Opened, change: int, person: str) -> None:
        """A booked document gives way to a new reading of itself, but not to another bill under its file's name."""
        found = corrections.find(self.connection, identity)
        if not found or found[0].status is not Status.ACCEPTED:
            return
        old = Opened(*found)
        same_pages = old.origin.content_hash == new.origin.content_hash and set(old.record.pages) & set(
            new.record.pages
        )
        number = link_keys(old.record)["number_key"]
        if same_pages or (
            number and (number, old.record.type) == (link_keys(new.record)["number_key"], new.record.type)
        ):
            edit = Edit(identity, status="duplicate", duplicate_of=new.record.id)
            corrections.retire(self.connection, old.origin, change, person, msgspec.json.encode(edit).decode())
            self.insert(
                replace(decided(old.record, old.record, edit, (), person), reviewed_by=person), old.origin, change
            )


def _date_order(record: Record) -> str | None:
    """Only a date in figures tells."""
    day = record.fields.get("issue_date")
    if not day or not day.text or not any(order != "YMD" for order in date_readings(day.text)):
        return None
    orders = [order for order, reading in date_readings(day.text).items() if str(reading) == day.value]
    return orders[0] if len(orders) == 1 else None
