"""Records into rows, and back."""

import hashlib
from collections import defaultdict
from collections.abc import Generator, Sequence

import msgspec
from sqlalchemy import ColumnElement, Connection, Table, insert, select

from docproc.core.page import Box
from docproc.core.record import Field, Fields, Pair, Reason, Record, Sentence, Status
from docproc.core.schema import FIELDS, LINE_CELLS, PAYABLE_TYPES, TAX_CELLS, key_fields
from docproc.storage.warehouse.tables import (
    AnyRow,
    column_values,
    documents,
    explanations,
    fields,
    files,
    line_items,
    pairs,
    reasons,
    taxes,
)

_BOX_COLUMNS = [f"box_{side}" for side in Box._fields]


def insert_record(connection: Connection, record: Record, **columns: object) -> None:
    """`columns` are those of `documents` that a record does not give."""
    document = {
        "id": record.id,
        "source": record.source,
        "pages": msgspec.json.encode(record.pages).decode(),
        "type": record.type,
        "status": record.status.value,
        "own_status": record.status.value,
        "duplicate_of": record.duplicate_of,
        "vendor_id": record.vendor_id,
        "reviewed_by": record.reviewed_by,
        "engine": record.engine,
        "confidence": _weakest_confidence(record),
        "digest": values_digest(record),
        "is_settled": False,
        "first_id": record.id,
        **column_values(record.fields, FIELDS),
        **columns,
    }
    key = connection.execute(insert(documents).returning(documents.c.document_key), document).scalar_one()
    parts = {
        fields: [_field_row(name, field) for name, field in record.fields.items()],
        line_items: [{**column_values(cells, LINE_CELLS), "cells": _to_json(cells)} for cells in record.line_items],
        taxes: [{**column_values(cells, TAX_CELLS), "cells": _to_json(cells)} for cells in record.taxes],
        explanations: [msgspec.structs.asdict(sentence) for sentence in record.explanation],
        pairs: [
            {"key": pair.key.value, "value": pair.value.value, "cells": _to_json(msgspec.structs.asdict(pair))}
            for pair in record.pairs
        ],
        reasons: [
            {"is_warning": is_warning, **msgspec.structs.asdict(reason)}
            for is_warning, given in ((False, record.reasons), (True, record.warnings))
            for reason in given
        ],
    }
    for table, rows in parts.items():
        if rows:
            numbered = [{"document_key": key, "position": position, **row} for position, row in enumerate(rows, 1)]
            connection.execute(insert(table), numbered)


def current_records(connection: Connection, *conditions: ColumnElement[bool]) -> Generator[Record]:
    """By file, and within a file by page. Only a few hundred are in memory at once."""
    columns = (
        "document_key",
        "id",
        "source",
        "pages",
        "type",
        "status",
        "duplicate_of",
        "engine",
        "vendor_id",
        "reviewed_by",
    )
    query = (
        select(*(documents.c[name] for name in columns))
        .join(files)
        .where(documents.c.is_current, *conditions)
        .order_by(files.c.location, documents.c.document_key)
    )
    with connection.execute(query.execution_options(yield_per=500)) as rows:
        for batch in rows.partitions():
            keys = [row.document_key for row in batch]
            parts = [
                _parts(connection, table, keys) for table in (fields, line_items, taxes, reasons, explanations, pairs)
            ]
            yield from (_record(row, *(part[row.document_key] for part in parts)) for row in batch)


def values_digest(record: Record) -> str:
    """The same for two readings that differ only in confidences and boxes."""
    tables = ([record.fields], record.line_items, record.taxes)
    values = [[sorted((name, cell.value) for name, cell in row.items()) for row in rows] for rows in tables]
    return hashlib.sha256(msgspec.json.encode([record.type, record.pages, values])).hexdigest()[:16]


def _weakest_confidence(record: Record) -> float | None:
    if record.type not in PAYABLE_TYPES:
        return None
    found = (record.fields[name].confidence if name in record.fields else 0.0 for name in key_fields(record.type or ""))
    return min(confidence if 0 <= confidence <= 1 else 0.0 for confidence in found)


def _field_row(name: str, field: Field) -> dict[str, object]:
    box = dict(zip(_BOX_COLUMNS, field.box or [None] * 4, strict=True))
    return {"name": name, **{key: value for key, value in msgspec.structs.asdict(field).items() if key != "box"}, **box}


def _to_json(cells: Fields) -> str:
    return msgspec.json.encode(cells).decode()


def _from_json(cells: str) -> Fields:
    # Not checked against Field's types: a document in review may be there for a confidence that is no number.
    return {
        name: Field(**{**cell, "box": Box(*cell["box"]) if "box" in cell else None})
        for name, cell in msgspec.json.decode(cells).items()
    }


def _parts(connection: Connection, table: Table, keys: Sequence[int]) -> dict[int, list[AnyRow]]:
    parts = defaultdict(list)
    for row in connection.execute(select(table).where(table.c.document_key.in_(keys)).order_by(*table.primary_key)):
        parts[row.document_key].append(row)
    return parts


def _field(row: AnyRow) -> Field:
    box = Box(row.box_left, row.box_top, row.box_right, row.box_bottom)
    return Field(row.value, row.confidence, row.text, row.page, None if box.count(None) == 4 else box, row.corrected)


def _record(document: AnyRow, *parts: list[AnyRow]) -> Record:
    field_rows, line_rows, tax_rows, reason_rows, sentence_rows, pair_rows = parts
    return Record(
        id=document.id,
        source=document.source,
        pages=tuple(msgspec.json.decode(document.pages)),
        type=document.type,
        status=Status(document.status),
        reasons=tuple(Reason(row.code, row.message, row.overridden) for row in reason_rows if not row.is_warning),
        fields={row.name: _field(row) for row in field_rows},
        line_items=tuple(_from_json(row.cells) for row in line_rows),
        taxes=tuple(_from_json(row.cells) for row in tax_rows),
        warnings=tuple(Reason(row.code, row.message) for row in reason_rows if row.is_warning),
        duplicate_of=document.duplicate_of,
        explanation=tuple(Sentence(row.text, row.page, row.weight) for row in sentence_rows),
        pairs=tuple(Pair(**_from_json(row.cells)) for row in pair_rows),
        vendor_id=document.vendor_id,
        reviewed_by=document.reviewed_by,
        engine=document.engine,
    )
