"""Draft records as `understand` leaves them, and a warehouse to publish them to."""

import hashlib
import sqlite3
import time
import uuid
from contextlib import closing
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import msgspec
import psycopg
from msgspec.structs import replace

from docproc.core.page import Box
from docproc.core.record import Field, Reading, Reason
from docproc.core.rules import Context
from docproc.core.settings import Settings
from docproc.pipeline.publish import load_shards
from docproc.pipeline.report import report
from docproc.pipeline.selection import Selection
from docproc.pipeline.shard import ReadFile, Understood
from docproc.pipeline.understand import draft, rejected
from docproc.storage.source import SourceFile
from docproc.storage.store import open_store
from docproc.storage.warehouse.changes import finish_run, last_change
from docproc.storage.warehouse.database import Warehouse
from docproc.storage.warehouse.records import current_records
from docproc.storage.warehouse.runs import Run, start_run
from docproc.storage.warehouse.wanted import Wanted
from docproc.validation.verdict import judge

CONTEXT = Context(date(2026, 4, 1), Settings())
DOUBT = Reason("doubtful_cut", "it may go on overleaf")


def field(value, confidence=0.99):
    return value if isinstance(value, Field) else Field(value, confidence, value, 1, Box(0.1, 0.2, 0.3, 0.25))


def invoice(type="invoice", doubts=(), lines=(), taxes=(), **changes):
    values = {
        "vendor_name": "Example Paper Ltd",
        "invoice_number": "A-100",
        "issue_date": "2026-03-17",
        "currency": "EUR",
        "total": "119.00",
        **changes,
    }
    fields, *tables = (
        tuple({name: field(value) for name, value in cells.items() if value is not None} for cells in rows)
        for rows in ([values], lines, taxes)
    )
    return Reading(type, fields[0], *tables, doubts)


def receipt(**changes):
    return invoice(**{"type": "receipt", "invoice_number": None, "issue_time": "12:30", **changes})


def file(name, *readings, content=None, day=1):
    """A file with a page for each reading. Its bytes are its own unless `content` names them."""
    content_hash = hashlib.sha256(repr(content or (name, readings)).encode()).hexdigest()
    arrival = int(datetime(2026, 4, day, tzinfo=UTC).timestamp()) * 10**9
    read = ReadFile(SourceFile(f"/inbox/{name}".encode(), name, 100, arrival), content_hash, len(readings))
    drafts = []
    for page, reading in enumerate(readings, 1):
        fields = {name: replace(cell, page=page) if cell.page == 1 else cell for name, cell in reading.fields.items()}
        drafts.append(draft(read, [page], replace(reading, fields=fields), "ppocr"))
    return read, drafts


def unreadable(name, code="corrupt", **changes):
    read = replace(file(name)[0], rejection=Reason(code, "It is so."), **changes)
    return read, [rejected(read, read.rejection)]


def record(reading, name="a.pdf"):
    return file(name, reading)[1][0]


def codes(record):
    return [reason.code for reason in record.reasons]


class Books:
    def __init__(self, home, **settings):
        self.settings = Settings(home=str(home), **settings)
        self.path = Path(home) / "warehouse.db"

    def write(self, work):
        with Warehouse(self.settings) as warehouse:
            return warehouse.write(work)

    def start(self, extractor="first", location="inbox", files=0, **selection):
        selection = msgspec.json.encode(Selection(**selection)).decode()
        run = Run(location, files, 0, 0, "0", "{}", location, selection, extractor=extractor)
        return self.write(lambda connection: start_run(connection, replace(run, known_until=last_change(connection))))

    def publish(self, run_id, *files, key=None):
        """With the verdicts of `extract`, which a property test holds equal to the suite's at a tenth of the cost."""
        judged = [(read, [judge(each, read.context(self.settings)) for each in drafts]) for read, drafts in files]
        with Warehouse(self.settings) as warehouse:
            load_shards({key or uuid.uuid4().hex: Understood(judged)}, run_id, warehouse, time.monotonic())

    def report(self, run_id):
        with Warehouse(self.settings) as warehouse:
            return report(run_id, open_store(self.settings), warehouse, self.settings)

    def finish(self, run_id):
        self.write(lambda connection: finish_run(connection, run_id))

    def run(self, *files, **options):
        run_id = self.start(files=len(files), **options)
        self.publish(run_id, *files)
        self.finish(run_id)
        return run_id

    def records(self, **wanted):
        with Warehouse(self.settings) as warehouse, warehouse.snapshot() as connection:
            return list(current_records(connection, *Wanted(**wanted).conditions()))

    def statuses(self):
        return {record.source: (record.status, *codes(record)) for record in self.records()}

    def query(self, sql):
        """As the database's own shell would, with none of docproc's code. Decimals are text, as SQLite gives them."""
        url = self.settings.warehouse
        with closing(psycopg.connect(url) if url else sqlite3.connect(self.path)) as connection, connection:
            cursor = connection.execute(sql)
            rows = cursor.fetchall() if cursor.description else []
        return [tuple(f"{value:f}" if isinstance(value, Decimal) else value for value in row) for row in rows]
