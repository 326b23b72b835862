"""The review page's lists and plots."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, Text, case, cast, exists, func, or_, select

from docproc.core.record import Status
from docproc.core.schema import PAYABLE_TYPES
from docproc.storage.warehouse.money import from_e4
from docproc.storage.warehouse.tables import corrections, documents, files, reasons

_SHOWN = ("id", "source", "type", "status", "vendor_name", "invoice_number", "issue_date", "currency", "total")
_SEARCHED = ("id", "source", "vendor_name", "vendor_id", "invoice_number", "po_number", "total", "issue_date")
_AT_ONCE = 100

type Rows = list[dict[str, Any]]


class Filter(Struct, frozen=True, forbid_unknown_fields=True):
    status: Status | None = None
    reason: str | None = None
    type: str | None = None
    search: str = ""  # each of its words must be found
    offset: int = 0

    def conditions(self) -> Iterator[ColumnElement[bool]]:
        yield documents.c.is_current.expression
        if self.status:
            yield documents.c.status == self.status.value
        if self.type:
            yield documents.c.type == self.type
        if self.reason:
            yield exists().where(reasons.c.document_key == documents.c.document_key, reasons.c.code == self.reason)
        for word in self.search.replace("\0", "").split()[:8]:
            yield or_(*(cast(documents.c[name], Text).icontains(word, autoescape=True) for name in _SEARCHED))


def waiting(connection: Connection, wanted: Filter) -> dict[str, Any]:
    """In the order in which the files were published."""
    listed = select(documents.c.document_key, *documents.c[_SHOWN]).where(*wanted.conditions())
    listed = listed.order_by(documents.c.file_key, documents.c.document_key).offset(max(wanted.offset, 0))
    rows: dict[int, dict[str, Any]] = {
        row.document_key: row._asdict() | {"reasons": []} for row in connection.execute(listed.limit(_AT_ONCE))
    }
    given = select(reasons.c.document_key, reasons.c.code).where(
        reasons.c.document_key.in_(rows), ~reasons.c.is_warning
    )
    for key, code in connection.execute(given.order_by(reasons.c.position)):
        rows[key]["reasons"].append(code)
    count = connection.scalar(select(func.count()).select_from(documents).where(*wanted.conditions()))
    return {"count": count, "documents": list(rows.values())}


def overview(connection: Connection) -> dict[str, Rows]:
    """The rate and the reasons go by the day of arrival, and the spend by the month of issue."""
    day = func.substr(cast(files.c.arrived_at, Text), 1, 10).label("day")
    month = func.substr(cast(documents.c.issue_date, Text), 1, 7).label("month")
    is_booked, is_untouched = documents.c.status == Status.ACCEPTED.value, documents.c.reviewed_by.is_(None)
    rate = (
        select(
            day,
            func.count().label("documents"),
            func.sum(case((is_booked & is_untouched, 1), else_=0)).label("straight"),
        )
        .join_from(documents, files)
        .where(
            documents.c.is_current, documents.c.type.in_(PAYABLE_TYPES), documents.c.status != Status.DUPLICATE.value
        )
        .group_by("day")
    )
    # As the models left each document, though a person may have mended it since.
    as_read = is_untouched, documents.c.is_current | documents.c.document_key.in_(select(corrections.c.before_key))
    causes = (
        select(day, reasons.c.code, func.count(documents.c.document_key.distinct()).label("documents"))
        .select_from(documents.join(files).join(reasons))
        .where(*as_read, documents.c.status == Status.REVIEW.value, ~reasons.c.is_warning)
        .group_by("day", reasons.c.code)
    )
    spend = (
        select(month, documents.c.currency, func.sum(documents.c.total_e4))
        .where(
            documents.c.is_current,
            is_booked,
            *(each.is_not(None) for each in documents.c["issue_date", "currency", "total_e4"]),
        )
        .group_by("month", documents.c.currency)
    )
    return {
        "rate": [row._asdict() for row in connection.execute(rate)],
        "reasons": [row._asdict() for row in connection.execute(causes)],
        "spend": [
            {"month": its_month, "currency": currency, "total": from_e4(int(e4), 2)}
            for its_month, currency, e4 in connection.execute(spend)
        ],
    }
