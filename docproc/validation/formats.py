"""The form that each value must have, written once for both Great Expectations and `extract`.

A record is laid out as rows: one for the document and one for each value. A row has only the columns that apply to
it, and a check passes where its column is absent.
"""

import math
import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from babel.numbers import list_currencies
from msgspec import Struct

from docproc.core.page import Box
from docproc.core.record import Field, Reason, Record
from docproc.core.schema import LINE_CELLS, TAX_CELLS, Kind
from docproc.core.settings import Settings
from docproc.storage.warehouse.money import MOST_DIGITS, PLACES

Row = dict[str, Any]


class Check(Struct, frozen=True):
    column: str
    expected: str  # completes "... is not"

    def holds(self, value: Any) -> bool:  # noqa: ANN401
        raise NotImplementedError

    def reason(self, row: Row) -> Reason:
        shown = str(row[self.column])
        shown = shown if len(shown) <= 40 else f"{shown[:40]}…"
        return Reason("malformed_value", f"{row['name']}: {shown!r} is not {self.expected}")


class Matches(Check, frozen=True):
    pattern: str

    def holds(self, value: str) -> bool:
        return re.search(self.pattern, value) is not None


class IsDate(Check, frozen=True):
    format: str

    def holds(self, value: str) -> bool:
        try:
            datetime.strptime(value, self.format)
        except ValueError:
            return False
        return True


class Among(Check, frozen=True):
    values: frozenset[str]

    def holds(self, value: object) -> bool:
        return value in self.values


class IsFraction(Check, frozen=True):
    def holds(self, value: float) -> bool:
        return 0 <= value <= 1


def _whole(pattern: str) -> str:
    return rf"\A{pattern}\Z"


CHECKS = (
    Matches("id", "an id", _whole("[0-9a-f]{32}")),
    Matches("type", "a document type", _whole("[a-z_]+")),
    Among("unknown", "a value that the field schema lists", frozenset({""})),
    Matches(Kind.TEXT, "text", r"\S"),
    Matches(Kind.IDENTIFIER, "an identifier", r"\S"),
    Matches(Kind.DATE, "written as an ISO 8601 date", _whole("[0-9]{4}-[0-9]{2}-[0-9]{2}")),
    IsDate(Kind.DATE, "a day of the calendar", "%Y-%m-%d"),
    Matches(Kind.TIME, "an ISO 8601 time", _whole("(?:[01][0-9]|2[0-3])(?::[0-5][0-9]){1,2}")),
    Among(Kind.CURRENCY, "an ISO 4217 currency", frozenset(list_currencies())),
    Matches(
        Kind.AMOUNT,
        f"an amount of up to {MOST_DIGITS} digits and {PLACES} decimals",
        _whole(rf"-?[0-9]{{1,{MOST_DIGITS}}}(?:\.[0-9]{{1,{PLACES}}}0*)?"),
    ),
    Matches(Kind.NUMBER, "a plain decimal", _whole(r"-?[0-9]{1,18}(?:\.[0-9]{1,18})?")),
    IsFraction("confidence", "a confidence from 0 to 1"),
    *(IsFraction(side, f"a box's {side} from 0 to 1") for side in (*Box._fields, "width", "height")),
    Matches("page", "one of the document's pages", _whole("own")),
)


def rows_of(record: Record, settings: Settings) -> Iterator[Row]:
    yield {"name": "the document", "id": record.id, "type": record.type}
    kinds = settings.schema
    for name, field in record.fields.items():
        yield _row(record, name, kinds.get(name), field)
    for label, lines, schema in (("line", record.line_items, LINE_CELLS), ("tax", record.taxes, TAX_CELLS)):
        for number, cells in enumerate(lines, 1):
            for name, field in cells.items():
                yield _row(record, f"{label} {number} {name}", schema.get(name), field)


def _row(record: Record, name: str, kind: Kind | None, field: Field) -> Row:
    fractions = {"confidence": field.confidence}
    if field.box:
        fractions.update(field.box._asdict(), width=field.box.width, height=field.box.height)
    return {
        "name": name,
        kind or "unknown": field.value,
        "page": "own" if field.page is None or field.page in record.pages else f"page {field.page}",
        # pandas would take NaN for a missing value, which passes every check.
        **{column: math.inf if math.isnan(value) else float(value) for column, value in fractions.items()},
    }
