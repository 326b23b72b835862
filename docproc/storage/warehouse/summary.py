"""The figures that `run` and `status` report."""

import contextlib
from collections import Counter
from datetime import datetime
from decimal import Decimal
from itertools import islice

from babel.numbers import get_currency_precision
from msgspec import Struct
from sqlalchemy import Connection, func, select

from docproc.core.record import Record, Status
from docproc.storage.warehouse.money import from_e4
from docproc.storage.warehouse.records import current_records
from docproc.storage.warehouse.tables import alerts, documents, files, runs

MOST_LISTED = 15
MOST_RUNS = 5


class Booked(Struct, frozen=True):
    currency: str
    documents: int
    total: Decimal


class Summary(Struct, frozen=True):
    files: int  # as they were listed
    members: int
    ignored_members: int
    pages: int
    statuses: Counter[Status]
    booked: list[Booked]
    to_look_at: list[Record]  # the first few that are in review or rejected


class PastRun(Struct, frozen=True):
    run_id: int
    source: str
    started_at: datetime
    finished_at: datetime | None
    files_new: int
    ocr_engine: str | None
    ocr_fallback: str | None
    alerts: list[str]  # their codes


def summarise(connection: Connection, run_id: int | None = None) -> Summary:
    """The current results of one run, or of all."""
    of_files, of_documents = ([] if run_id is None else [table.c.run_id == run_id] for table in (files, documents))
    current = documents.c.is_current, *of_documents
    sizes = select(func.count(), func.count(files.c.container), func.sum(files.c.ignored), func.sum(files.c.page_count))
    file_count, members, ignored, page_count = connection.execute(sizes.where(files.c.is_current, *of_files)).one()
    counts = select(documents.c.status, func.count()).where(*current).group_by(documents.c.status)
    sums = (
        select(documents.c.currency, func.count(), func.sum(documents.c.total_e4))
        .where(*current, documents.c.status == Status.ACCEPTED.value)
        .group_by(documents.c.currency)
        .order_by(documents.c.currency)
    )
    doubtful = current_records(connection, *current, documents.c.status.in_(["review", "rejected"]))
    with contextlib.closing(doubtful):
        to_look_at = list(islice(doubtful, MOST_LISTED))
    return Summary(
        files=file_count - members,
        members=members,
        ignored_members=ignored or 0,
        pages=page_count or 0,
        statuses=Counter({Status(status): count for status, count in connection.execute(counts)}),
        booked=[
            Booked(currency or "none", count, from_e4(int(e4 or 0), get_currency_precision(currency or "")))
            for currency, count, e4 in connection.execute(sums)
        ],
        to_look_at=to_look_at,
    )


def contents_for_review(connection: Connection) -> set[str]:
    """Of the documents that wait for a person, and of those that one has labelled."""
    waiting = documents.c.is_current, (documents.c.status == Status.REVIEW.value) | documents.c.reviewed_by.is_not(None)
    return set(connection.scalars(select(files.c.content_hash).join_from(documents, files).where(*waiting)))


def latest_runs(connection: Connection) -> list[PastRun]:
    latest = select(*runs.c[PastRun.__struct_fields__[:-1]]).order_by(runs.c.run_id.desc()).limit(MOST_RUNS)
    codes = select(alerts.c.code).order_by(alerts.c.code)
    return [
        PastRun(**row._asdict(), alerts=list(connection.scalars(codes.where(alerts.c.run_id == row.run_id))))
        for row in connection.execute(latest).all()
    ]
