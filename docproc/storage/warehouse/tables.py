"""The tables. A change here, or to the field schema, needs a migration; a test compares the two."""

from collections.abc import Iterator, Mapping
from datetime import date
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Date,
    DateTime,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Row,
    Table,
    TypeDecorator,
    text,
    types,
)

from docproc.core.record import Fields
from docproc.core.schema import FIELDS, LINE_CELLS, TAX_CELLS, Kind
from docproc.storage.warehouse.money import ExactDecimal, to_decimal, to_e4

metadata = MetaData()
AnyRow = Row[*tuple[Any, ...]]

_CURRENT = {"sqlite_where": text("is_current"), "postgresql_where": text("is_current")}


class Text(TypeDecorator[str]):
    """PostgreSQL refuses a NUL, and one in a document's text must not fail the others' transaction."""

    impl = types.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\0", "\ufffd")


def _value_columns(schema: Mapping[str, Kind]) -> Iterator[Column[Any]]:
    sql_types = {Kind.DATE: Date, Kind.AMOUNT: ExactDecimal, Kind.NUMBER: ExactDecimal}
    for name, kind in schema.items():
        yield Column(name, sql_types.get(kind, Text))
        if kind is Kind.AMOUNT:
            yield Column(f"{name}_e4", BigInteger)


def column_values(fields: Fields, schema: Mapping[str, Kind]) -> dict[str, object]:
    """What goes in the columns of a schema: NULL for a value that is absent, or that its column cannot hold."""
    row: dict[str, object] = {}
    for name, kind in schema.items():
        value = fields[name].value if name in fields else ""
        if kind is Kind.DATE:
            row[name] = to_date(value)
        elif kind in (Kind.AMOUNT, Kind.NUMBER):
            row[name] = to_decimal(value)
        else:
            row[name] = value or None
        if kind is Kind.AMOUNT:
            row[f"{name}_e4"] = to_e4(to_decimal(value))
    return row


def to_date(value: str) -> date | None:
    try:
        return date.fromisoformat(value)
    except ValueError:
        return None


def _part_of_document(name: str, *columns: Column[Any]) -> Table:
    return Table(
        name,
        metadata,
        Column("document_key", Integer, ForeignKey("documents.document_key"), primary_key=True),
        Column("position", Integer, primary_key=True),
        *columns,
    )


# Every time is in UTC and carries no zone, which SQLite would drop.
runs = Table(
    "runs",
    metadata,
    Column("run_id", Integer, primary_key=True),
    Column("source", Text, nullable=False),
    Column("location", Text, nullable=False),
    Column("selection", Text, nullable=False),
    Column("started_at", DateTime, nullable=False),
    Column("finished_at", DateTime),
    Column("files_new", Integer, nullable=False),
    Column("files_known", Integer, nullable=False),
    Column("files_ignored", Integer, nullable=False),
    Column("files_unselected", Integer, nullable=False),
    Column("files_unfinished", Integer, nullable=False),
    Column("known_until", Integer, nullable=False),
    Column("plan_s", Double, nullable=False),
    Column("docproc_version", Text, nullable=False),
    Column("ocr_engine", Text),
    Column("ocr_version", Text),
    Column("ocr_fallback", Text),
    Column("classifier", Text),
    Column("long_classifier", Text),
    Column("extractor", Text),
    Column("settings", Text, nullable=False),
)


def _part_of_run(name: str, *columns: Column[Any]) -> Table:
    return Table(name, metadata, Column("run_id", Integer, ForeignKey("runs.run_id"), primary_key=True), *columns)


shards = _part_of_run(
    "shards",
    Column("key", Text, primary_key=True),
    Column("published_at", DateTime, nullable=False),
    *(Column(name, Integer, nullable=False) for name in ("files_published", "files_superseded")),
    *(Column(name, Double, nullable=False) for name in ("read_s", "understand_s", "publish_s")),
)
batches = _part_of_run(
    "batches",
    *(Column(name, Integer, nullable=False) for name in ("documents", "rejected", "in_review", "payable")),
    Column("confidence", Double, nullable=False),
)
alerts = _part_of_run("alerts", Column("code", Text, primary_key=True), Column("message", Text, nullable=False))

changes = Table(
    "changes", metadata, Column("change", Integer, primary_key=True), Column("made_at", DateTime, nullable=False)
)

files = Table(
    "files",
    metadata,
    Column("file_key", Integer, primary_key=True),
    Column("run_id", Integer, ForeignKey("runs.run_id"), nullable=False, index=True),
    Column("last_run_id", Integer, nullable=False),  # a later run may have found nothing to change
    Column("is_current", Boolean, nullable=False),
    Column("source", Text, nullable=False),
    Column("location", Text, nullable=False, index=True),
    Column("container", Text, index=True),  # the location of the archive or mail that holds it
    Column("content_hash", Text, index=True),
    Column("size", BigInteger, nullable=False),
    Column("stamp", Text, nullable=False),
    Column("arrived_at", DateTime, nullable=False),
    Column("page_count", Integer, nullable=False),
    Column("ignored", Integer, nullable=False),  # members
    Column("try_again", Boolean, nullable=False),
    Column("has_rejection", Boolean, nullable=False),  # it, or one of its members
    Index("one_current_file", "location", unique=True, **_CURRENT),  # type: ignore[arg-type]
)

documents = Table(
    "documents",
    metadata,
    Column("document_key", Integer, primary_key=True),
    Column("id", Text, nullable=False, index=True),
    Column("file_key", Integer, ForeignKey("files.file_key"), nullable=False, index=True),
    Column("run_id", Integer, ForeignKey("runs.run_id"), nullable=False, index=True),
    Column("is_current", Boolean, nullable=False),
    Column("source", Text, nullable=False),
    Column("pages", Text, nullable=False),
    Column("type", Text),
    Column("status", Text, nullable=False),
    Column("duplicate_of", Text),
    Column("engine", Text),
    Column("vendor_id", Text),
    Column("reviewed_by", Text, index=True),  # the person whose correction made this row
    Column("date_order", Text),  # that a reviewed document shows its vendor to use
    *_value_columns(FIELDS),
    Column("own_status", Text, nullable=False),  # before it is compared with other documents
    Column("confidence", Double),  # of a payable document's weakest key field
    Column("digest", Text, nullable=False),  # of its values
    Column("pending_run_id", Integer, index=True),  # the unfinished run that last changed it
    Column("is_settled", Boolean, nullable=False),  # it was there when a run finished
    Column("change", Integer, index=True),  # see changes.py; NULL until its run finishes
    Column("booked_in_change", Integer),  # NULL while its booking is provisional
    Column("first_id", Text, nullable=False),  # its own id, or that of the booked document whose place it took
    Column("contests", Text),  # the id of a booked document that this one's file no longer agrees with
    Column("number_key", Text, index=True),  # these two find the documents that it may be a copy of
    Column("amount_key", Text, index=True),
    Column("vendor_key", Text, index=True),  # these two find its vendor's other documents
    Column("tax_id_key", Text, index=True),
    Index("one_current_document", "id", unique=True, **_CURRENT),  # type: ignore[arg-type]
    Index("queue", "status", "file_key", "document_key", **_CURRENT),  # type: ignore[arg-type]
)

# Rows are only ever added.
corrections = Table(
    "corrections",
    metadata,
    Column("correction_key", Integer, primary_key=True),
    Column("id", Text, nullable=False, index=True),
    Column("before_key", Integer, ForeignKey("documents.document_key"), nullable=False),
    Column("change", Integer, nullable=False),  # the documents that it made have this one too
    Column("made_at", DateTime, nullable=False),
    Column("made_by", Text, nullable=False),
    Column("edit", Text, nullable=False),  # JSON
)

fields = _part_of_document(
    "fields",
    Column("name", Text, nullable=False),
    Column("value", Text, nullable=False),
    Column("text", Text),
    Column("confidence", Double),
    Column("page", Integer),
    *(Column(f"box_{side}", Double) for side in ("left", "top", "right", "bottom")),
    Column("corrected", Boolean, nullable=False),
)
line_items = _part_of_document("line_items", *_value_columns(LINE_CELLS), Column("cells", Text, nullable=False))
taxes = _part_of_document("taxes", *_value_columns(TAX_CELLS), Column("cells", Text, nullable=False))
explanations = _part_of_document(
    "explanations", Column("text", Text, nullable=False), Column("page", Integer), Column("weight", Double)
)
pairs = _part_of_document("pairs", *(Column(name, Text, nullable=False) for name in ("key", "value", "cells")))
reasons = _part_of_document(
    "reasons",
    Column("is_warning", Boolean, nullable=False),
    Column("code", Text, nullable=False),
    Column("message", Text, nullable=False),
    Column("overridden", Boolean, nullable=False),
)

# The reason that comparing documents gives stands first, and is the only one that ever changes.
COMPARISON = 0
