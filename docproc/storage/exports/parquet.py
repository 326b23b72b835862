"""Parquet, with exact decimals."""

from collections.abc import Iterable, Mapping
from decimal import Context, Inexact
from itertools import islice
from typing import IO

import pyarrow as pa
from pyarrow.parquet import ParquetWriter

from docproc.core.record import Record
from docproc.core.schema import Kind
from docproc.storage.exports.tables import PARTS, Row, Table, part_rows
from docproc.storage.warehouse.money import MOST_DIGITS, PLACES, to_decimal
from docproc.storage.warehouse.tables import to_date

_ROWS_AT_ONCE = 5000
_DECIMALS = {Kind.AMOUNT: pa.decimal128(MOST_DIGITS + PLACES, PLACES), Kind.NUMBER: pa.decimal128(36, 18)}
_TYPES = {Kind.DATE: pa.date32(), **_DECIMALS}


def write(records: Iterable[Record], table: Table, file: IO[bytes]) -> None:
    """A document's lines and taxes are lists of structs."""
    parts = PARTS if table.has_parts else {}
    nested = [(part, pa.list_(pa.struct(_fields(cells)))) for part, cells in parts.items()]
    schema = pa.schema([*_fields(table.columns), *nested])
    rows = (
        _typed(row, table.columns)
        | {part: [_typed(line, cells) for line in part_rows(record, part)] for part, cells in parts.items()}
        for record in records
        for row in table.rows(record)
    )
    with ParquetWriter(file, schema) as writer:
        while batch := list(islice(rows, _ROWS_AT_ONCE)):
            writer.write_table(pa.Table.from_pylist(batch, schema))


def _fields(columns: Mapping[str, Kind]) -> list[tuple[str, object]]:
    return [(name, _TYPES.get(kind, pa.string())) for name, kind in columns.items()]


def _typed(row: Row, columns: Mapping[str, Kind]) -> dict[str, object]:
    return {name: _value(value, kind) if (value := row[name]) else None for name, kind in columns.items()}


def _value(text: str, kind: Kind) -> object:
    """None for a misreading that its column cannot hold. Its document is in review, and the reason quotes it."""
    if kind is Kind.DATE:
        return to_date(text)
    if kind not in _DECIMALS:
        return text
    number, column = to_decimal(text), _DECIMALS[kind]
    if number is None:
        return None
    context = Context(column.precision, traps=[])
    exact = context.quantize(number, context.scaleb(1, -column.scale))
    return None if exact.is_nan() or context.flags[Inexact] else exact
