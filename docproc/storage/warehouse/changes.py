"""What a run publishes is provisional until it finishes: a later shard may hold a better copy of a document.

Finishing makes its bookings final, and gives all that it changed the next change number. That is the cursor of exports.
"""

from datetime import timedelta

import msgspec
from sqlalchemy import Connection, case, func, insert, select, update

from docproc.core.record import Status
from docproc.storage.warehouse.runs import Run, load_run, now
from docproc.storage.warehouse.tables import changes, documents, runs, shards

_ABANDONED_AFTER = timedelta(days=1)
_NARROWING = {"since", "until", "prefix"}  # the parts of a selection that leave new files out


def last_change(connection: Connection) -> int:
    return connection.scalar(select(func.max(changes.c.change))) or 0


def new_change(connection: Connection) -> int:
    """Writers take turns, so numbers become visible in their order."""
    change = last_change(connection) + 1
    connection.execute(insert(changes).values(change=change, made_at=now()))
    return change


def has_provisional(connection: Connection) -> bool:
    return connection.scalar(select(documents.c.id).where(documents.c.pending_run_id > 0).limit(1)) is not None


def finish_run(connection: Connection, run_id: int) -> None:
    """It may be repeated, as after a failed shard was published late."""
    pending = documents.c.pending_run_id.in_([run_id, *_inherited(connection, run_id)])
    if connection.scalar(select(documents.c.id).where(pending).limit(1)):
        change, is_booked = new_change(connection), documents.c.status == Status.ACCEPTED.value
        connection.execute(
            update(documents)
            .where(pending)
            .values(
                pending_run_id=None,
                is_settled=True,
                change=func.coalesce(documents.c.change, change),
                booked_in_change=case((is_booked, func.coalesce(documents.c.booked_in_change, change))),
            )
        )
    connection.execute(update(runs).where(runs.c.run_id == run_id).values(finished_at=now()))


def _inherited(connection: Connection, run_id: int) -> list[int]:
    """Earlier runs whose work this one has completed, or that nobody will. Any other may still be under way."""
    run = load_run(connection, run_id)
    last_published = select(func.max(shards.c.published_at)).where(shards.c.run_id == runs.c.run_id).scalar_subquery()
    pending = select(documents.c.pending_run_id).where(documents.c.pending_run_id < run_id)
    earlier = select(runs.c.run_id, runs.c.location, runs.c.selection, last_published).where(runs.c.run_id.in_(pending))
    return [
        earlier_id
        for earlier_id, location, selection, last_active in connection.execute(earlier)
        if _covers(run, location, selection) or last_active < now() - _ABANDONED_AFTER
    ]


def _covers(run: Run, location: str, selection: str) -> bool:
    if _NARROWING.isdisjoint(msgspec.json.decode(run.selection)):
        return f"{location}/".startswith(f"{run.location}/")
    return (location, selection) == (run.location, run.selection)
