"""CSV as RFC 4180 has it, in UTF-8."""

import codecs
import csv
import re
from collections.abc import Iterable
from typing import IO

import msgspec

from docproc.core.record import Record
from docproc.core.schema import Kind
from docproc.storage.exports.tables import PARTS, Table, part_rows

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")


def write(records: Iterable[Record], table: Table, file: IO[bytes]) -> None:
    """A document's lines and taxes are JSON, in a column each."""
    parts = list(PARTS) if table.has_parts else []
    writer = csv.writer(codecs.getwriter("utf-8")(file))
    writer.writerow([*table.columns, *parts])
    for record in records:
        nested = [msgspec.json.encode(list(part_rows(record, part))).decode() for part in parts]
        for row in table.rows(record):
            writer.writerow([*(_inert(row[name] or "", kind) for name, kind in table.columns.items()), *nested])


def _inert(value: str, kind: Kind) -> str:
    """CSV has no types, so only an apostrophe keeps a spreadsheet from running a text."""
    is_number = kind in (Kind.AMOUNT, Kind.NUMBER) and _NUMBER.fullmatch(value)
    return f"'{value}" if not is_number and _FORMULA.match(value) else value
