"""What one run did, for its report and its alerts."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import ColumnElement, Connection, delete, func, insert, select

from docproc.core.record import Reason, Status
from docproc.storage.warehouse.runs import PublishedShard, Run, load_run
from docproc.storage.warehouse.tables import alerts, batches, documents, files, reasons, runs, shards

CONFIDENCE_STEPS = 10
_RECENT_RUNS = 14


class Batch(Struct, frozen=True):
    """The figures that are compared from run to run."""

    run_id: int
    documents: int
    rejected: int
    in_review: int
    payable: int
    confidence: float  # the mean over the payable documents


class Cause(Struct, frozen=True):
    status: str
    code: str
    documents: int
    example: str  # a source


class Figures(Struct, frozen=True):
    run: Run
    started_at: datetime
    finished_at: datetime
    shards: PublishedShard  # summed
    members: int
    ignored_members: int
    pages: int
    statuses: Counter[Status]
    not_current: int  # a booked reading stays in their place, or a later run has replaced them
    causes: list[Cause]
    confidences: list[int]  # how many payable documents are in each step from 0 to 1
    batch: Batch
    recent: list[Batch]  # earlier runs of the same source, oldest first


def figures_of(connection: Connection, run_id: int) -> Figures:
    """Of a finished run. Rows that a later run has replaced count too."""
    run, own = load_run(connection, run_id), _read_by(run_id)
    times = select(runs.c.started_at, runs.c.finished_at).where(runs.c.run_id == run_id)
    sums = select(*(func.coalesce(func.sum(shards.c[name]), 0) for name in PublishedShard.__struct_fields__))
    sizes = select(func.count(files.c.container), func.sum(files.c.ignored), func.sum(files.c.page_count))
    members, ignored, pages = connection.execute(sizes.where(files.c.run_id == run_id)).one()
    counts = connection.execute(select(documents.c.status, func.count()).where(own).group_by(documents.c.status))
    statuses = Counter({Status(status): count for status, count in counts})

    steps, total = [0] * CONFIDENCE_STEPS, 0.0
    for confidence in connection.scalars(select(documents.c.confidence).where(own, documents.c.confidence >= 0)):
        steps[min(int(confidence * CONFIDENCE_STEPS), CONFIDENCE_STEPS - 1)] += 1
        total += confidence
    payable, doubtful = sum(steps), (statuses[Status.REJECTED], statuses[Status.REVIEW])
    started_at, finished_at = connection.execute(times).one()
    return Figures(
        run=run,
        started_at=started_at,
        finished_at=finished_at,
        shards=PublishedShard(*connection.execute(sums.where(shards.c.run_id == run_id)).one()),
        members=members,
        ignored_members=ignored or 0,
        pages=pages or 0,
        statuses=statuses,
        not_current=connection.scalar(select(func.count()).where(own, ~documents.c.is_current)) or 0,
        causes=_causes(connection, run_id),
        confidences=steps,
        batch=Batch(run_id, statuses.total(), *doubtful, payable, total / max(payable, 1)),
        recent=_recent(connection, run_id, run.location),
    )


def record_batch(connection: Connection, batch: Batch, raised: Sequence[Reason]) -> None:
    for table in (alerts, batches):
        connection.execute(delete(table).where(table.c.run_id == batch.run_id))
    if batch.documents:
        connection.execute(insert(batches).values(**asdict(batch)))
    for alert in raised:
        connection.execute(insert(alerts).values(run_id=batch.run_id, code=alert.code, message=alert.message))


def _read_by(run_id: int) -> ColumnElement[bool]:
    return (documents.c.run_id == run_id) & documents.c.reviewed_by.is_(None)


def _causes(connection: Connection, run_id: int) -> list[Cause]:
    count = func.count(documents.c.document_key.distinct())
    query = (
        select(documents.c.status, reasons.c.code, count, func.min(documents.c.source))
        .join_from(documents, reasons)
        .where(_read_by(run_id), ~reasons.c.is_warning)
        .where(documents.c.status.in_([Status.REVIEW.value, Status.REJECTED.value]))
        .group_by(documents.c.status, reasons.c.code)
        .order_by(count.desc(), reasons.c.code)
    )
    return [Cause(*row) for row in connection.execute(query)]


def _recent(connection: Connection, run_id: int, location: str) -> list[Batch]:
    query = (
        select(*(batches.c[name] for name in Batch.__struct_fields__))
        .join_from(batches, runs)
        .where(runs.c.location == location, batches.c.run_id < run_id)
        .order_by(batches.c.run_id.desc())
        .limit(_RECENT_RUNS)
    )
    return [Batch(*row) for row in connection.execute(query)][::-1]
