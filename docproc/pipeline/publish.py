"""The last step: validate the drafts, load them, and settle which of any copies is booked."""

from collections.abc import Sequence

from sqlalchemy import Connection

from docproc.core.record import Record, Status
from docproc.core.settings import Settings
from docproc.pipeline.shard import ReadFile, Understood, load
from docproc.pipeline.understand import PROCESSING_ERROR
from docproc.storage.store import Store
from docproc.storage.warehouse import ledger
from docproc.storage.warehouse.database import Warehouse
from docproc.storage.warehouse.records import insert_record
from docproc.storage.warehouse.runs import known_files, last_finished_run, note_touched, use_the_same_models
from docproc.validation.duplicates import link_keys, settle
from docproc.validation.replacement import succeed


def publish(keys: Sequence[str], run_id: int, store: Store, warehouse: Warehouse, settings: Settings) -> int:
    """Publish shards in one transaction, and return their number of files. Doing it again changes nothing."""
    files = _validated([file for key in keys for file in load(store, key, Understood).files], settings)

    def load_and_settle(connection: Connection) -> None:
        for file, records in files:
            if _is_news(connection, file, run_id):
                _load_file(connection, file, records, run_id)
        entries = ledger.related_entries(connection, [file.file.location for file, _ in files])
        standings = settle(entries, last_finished_run(connection))
        for entry in entries:
            standing = standings[entry.id]
            if standing != entry.standing:
                ledger.change_standing(connection, entry, standing, run_id)

    warehouse.write(load_and_settle)
    return len(files)


def _validated(files: list[tuple[ReadFile, list[Record]]], settings: Settings) -> list[tuple[ReadFile, list[Record]]]:
    if all(file.rejection for file, _ in files):
        return files
    from docproc.validation.suite import validate

    judged = iter(validate([(draft, file.context(settings)) for file, drafts in files for draft in drafts]))
    return [(file, [next(judged) for _ in drafts]) for file, drafts in files]


def _is_news(connection: Connection, file: ReadFile, run_id: int) -> bool:
    """Of two runs that publish one file, the later planned wins, unless it would only repeat the other's rows."""
    current = known_files(connection, [file.file.location]).get(file.file.location)
    if current is None:
        return True
    if current.run_id >= run_id:
        return False
    same_bytes = file.content_hash is not None and file.content_hash == current.content_hash
    if same_bytes and not current.try_again and use_the_same_models(connection, current.run_id, run_id):
        note_touched(connection, file.file, file.content_hash)
        return False
    return True


def _load_file(connection: Connection, file: ReadFile, records: list[Record], run_id: int) -> None:
    booked = ledger.booked_at(connection, file.file.location)
    booked_in = {record.id: booked_run_id for record, booked_run_id in booked}
    successors = succeed([record for record, _ in booked], records)
    staying = booked_in.keys() - {successor.replaces for successor in successors}
    ledger.retire_file(connection, file.file.location, keeping=staying)
    file_key = ledger.insert_file(
        connection,
        file.file,
        run_id=run_id,
        content_hash=file.content_hash,
        page_count=file.page_count,
        try_again=file.try_again or any(map(_was_not_processed, records)),
    )
    for successor in successors:
        record = successor.record
        insert_record(
            connection,
            record,
            file_key=file_key,
            run_id=run_id,
            is_current=record.id not in staying,  # the very bytes that were booked keep their booked reading
            booked_run_id=booked_in.get(successor.replaces or "", run_id) if record.status is Status.ACCEPTED else None,
            contests=successor.contests,
            **link_keys(record),
        )


def _was_not_processed(record: Record) -> bool:
    """The cause, such as a lack of memory, may be gone by the next run."""
    return any(reason.code == PROCESSING_ERROR for reason in record.reasons)
