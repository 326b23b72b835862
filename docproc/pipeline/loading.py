"""Putting a file's validated records in the warehouse, in place of its earlier ones."""

import msgspec
from msgspec.structs import replace
from sqlalchemy import Connection

from docproc.core.record import Record, Status
from docproc.pipeline.selection import Selection
from docproc.pipeline.shard import ReadFile
from docproc.pipeline.understand import PROCESSING_ERROR
from docproc.storage.warehouse import ledger
from docproc.storage.warehouse.records import insert_record, values_digest
from docproc.storage.warehouse.runs import KnownFile, known_files, load_run, note_unchanged, read_alike
from docproc.validation.accounts import with_account_checked
from docproc.validation.duplicates import link_keys, settle
from docproc.validation.replacement import Successor, held_if_once_a_copy, reviewed_pages, succeed

Judged = tuple[ReadFile, list[Record]]


class Loader:
    """For one transaction of one run."""

    def __init__(self, connection: Connection, run_id: int) -> None:
        self._connection, self._run_id = connection, run_id
        self._run = load_run(connection, run_id)
        self._selection = msgspec.json.decode(self._run.selection, type=Selection)
        self._accounts: dict[tuple[str | None, str | None], set[str]] = {}
        self._changed_locations: list[str] = []

    def load(self, files: list[Judged]) -> bool:
        """A listed file, followed by its members if it has any. Returns whether it was news."""
        (listed, _), *members = files
        known = known_files(self._connection, [file.file.location for file, _ in files])
        if not self._is_news(listed, known.get(listed.file.location)):
            return False
        self._load(files, known.get(listed.file.location))
        for member in members:
            if self._is_news(member[0], before := known.get(member[0].file.location)):
                self._load([member], before)
        return True

    def settle(self) -> None:
        """Compare what was loaded with the other documents. It ends the transaction's work."""
        entries = ledger.related_entries(self._connection, self._changed_locations)
        standings = settle(entries)
        for entry in entries:
            if standings[entry.id] != entry.standing:
                ledger.change_standing(
                    self._connection, entry, standings[entry.id], pending_run_id=self._run_id, change=None
                )

    def _is_news(self, file: ReadFile, before: KnownFile | None) -> bool:
        """Of two runs that publish one file, the later planned wins, unless it would only repeat the other's rows."""
        if before is None:
            return True
        if before.last_run_id >= self._run_id:
            return False
        selection = self._selection
        is_due = before.try_again or selection.reprocess or (selection.retry_rejected and before.has_rejection)
        if is_due or not _has_the_same_bytes(file, before):
            return True
        if not read_alike(self._connection, before.run_id, self._run_id):
            return True
        note_unchanged(self._connection, file.file, file.content_hash, last_run_id=self._run_id)
        return False

    def _load(self, files: list[Judged], before: KnownFile | None) -> None:
        """The first of the files. The others are its members, whose faults are reasons to open it again."""
        connection, (file, records) = self._connection, files[0]
        location, is_reread = file.file.location, before is not None and _has_the_same_bytes(file, before)
        reviewed = ledger.reviewed_at(connection, location) if before else set()
        current = ledger.read_from(connection, location, file.content_hash) if reviewed else []
        pages = reviewed_pages(current, records)
        # A new reading of what a person has dealt with is only history.
        kept = {each.id for each in current if each.reviewed_by or pages & set(each.pages)}
        history = [each for each in records if each.id in kept or pages & set(each.pages)]
        successors = [Successor(self._with_account_checked(record)) for record in records if record not in history]
        earlier: dict[str, ledger.History] = {}
        staying: set[str] = set()
        if before:
            booked = [record for record in ledger.booked_at(connection, location) if record.id not in kept]
            copies = ledger.copies_at(connection, location)
            successors = succeed(booked, [held_if_once_a_copy(each.record, copies) for each in successors], is_reread)
            earlier = ledger.histories_at(connection, location)
            staying = reviewed | kept | {record.id for record in booked} - {each.replaces for each in successors}
            if file.try_again:  # nothing was read that could take the place of its documents
                staying |= {identity for identity, past in earlier.items() if past.own_status != Status.REJECTED}
            ledger.retire_file(connection, location, keeping=staying)
        file_key = ledger.insert_file(
            connection,
            file.file,
            run_id=self._run_id,
            last_run_id=self._run_id,
            content_hash=file.content_hash,
            arrived_at=before.arrived_at if before and is_reread else file.file.arrival,
            page_count=file.page_count,
            ignored=file.ignored,
            try_again=any(each.try_again or any(map(_was_not_processed, drafts)) for each, drafts in files),
            has_rejection=any(each.rejection for each, _ in files),
        )
        for successor in [*successors, *map(Successor, history)]:
            record = successor.record
            is_current = (
                record.id not in staying and record not in history
            )  # the very bytes that were booked keep their booked reading
            insert_record(
                connection,
                record,
                file_key=file_key,
                run_id=self._run_id,
                pending_run_id=self._run_id if is_current else None,
                is_current=is_current,
                contests=successor.contests,
                **link_keys(record),
                **(_inheritance(successor, earlier) if is_current else {}),
            )
        self._changed_locations.append(location)

    def _with_account_checked(self, record: Record) -> Record:
        if "iban" not in record.fields:
            return record
        keys = link_keys(record)
        vendor = keys["vendor_key"], keys["tax_id_key"]
        if vendor not in self._accounts:
            self._accounts[vendor] = ledger.accounts_of(self._connection, *vendor, self._run.known_until)
        return with_account_checked(record, self._accounts[vendor])


def _has_the_same_bytes(file: ReadFile, before: KnownFile) -> bool:
    return file.content_hash is not None and file.content_hash == before.content_hash


def _inheritance(successor: Successor, earlier: dict[str, ledger.History]) -> dict[str, object]:
    """A new reading keeps its forerunner's booking, and its place in the exports unless its values changed."""
    record = successor.record
    history = earlier.get(successor.replaces or record.id)
    if history is None:
        return {}
    # Under a new id, another export of a booked document would be posted a second time.
    is_renamed = successor.replaces is not None and history.first_id != record.id
    if not is_renamed and (history.own_status, history.digest) != (record.status, values_digest(record)):
        history = replace(history, change=None, status=record.status.value, duplicate_of=None)
    kept = ("first_id", "is_settled", "change", "status", "duplicate_of")
    booking = history.booked_in_change if successor.replaces else None
    return {**{name: getattr(history, name) for name in kept}, "booked_in_change": booking}


def _was_not_processed(record: Record) -> bool:
    """The cause, such as a lack of memory, may be gone by the next run."""
    return record.status is Status.REVIEW and any(reason.code == PROCESSING_ERROR for reason in record.reasons)
