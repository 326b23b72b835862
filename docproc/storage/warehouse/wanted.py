"""Which of the current records an export takes."""

from datetime import date, datetime, time

from msgspec import Struct
from sqlalchemy import ColumnElement, and_, or_

from docproc.core.record import Status
from docproc.storage.warehouse.tables import documents, files


class Wanted(Struct, frozen=True):
    statuses: tuple[Status, ...] = ()  # all if there are none
    since: date | None = None
    until: date | None = None  # that day included
    after: int | None = None  # a change number; it leaves out what is provisional

    def conditions(self) -> list[ColumnElement[bool]]:
        conditions: list[ColumnElement[bool]] = []
        if self.statuses:
            conditions.append(documents.c.status.in_([status.value for status in self.statuses]))
        if self.after is not None:
            conditions.append(documents.c.change > self.after)
        if self.since or self.until:
            # A document without a date goes by its arrival, so that exports month by month leave none out.
            first, last = self.since or date.min, self.until or date.max
            arrived = files.c.arrived_at.between(datetime.combine(first, time.min), datetime.combine(last, time.max))
            issued = documents.c.issue_date
            conditions.append(or_(issued.between(first, last), and_(issued.is_(None), arrived)))
        return conditions
