"""Records laid out as rows, the same in every format."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from docproc.core.record import Fields, Reason, Record
from docproc.core.schema import FIELDS, LINE_CELLS, TAX_CELLS, Kind

Row = dict[str, str | None]

PARTS = {"line_items": LINE_CELLS, "taxes": TAX_CELLS}
# What each line repeats of its document. It has no amounts, which a sum over the lines would multiply.
_HEADING = ("id", "source", "type", "status", "vendor_name", "invoice_number", "issue_date", "currency")


class Table(NamedTuple):
    title: str
    columns: Mapping[str, Kind]
    rows: Callable[[Record], list[Row]]
    has_parts: bool = False  # whether a record's lines and taxes go with it


def part_rows(record: Record, part: str) -> Iterator[Row]:
    return (_values(cells, PARTS[part]) for cells in getattr(record, part))


def _values(cells: Fields, schema: Mapping[str, Kind]) -> Row:
    return {name: cells[name].value if name in cells else None for name in schema}


def _joined(reasons: tuple[Reason, ...]) -> str | None:
    return (
        "; ".join(f"{reason.code}{' (overridden)' * reason.overridden}: {reason.message}" for reason in reasons) or None
    )


def _document(record: Record, schema: Mapping[str, Kind] = FIELDS) -> Row:
    return {
        "id": record.id,
        "source": record.source,
        "pages": " ".join(map(str, record.pages)) or None,
        "type": record.type,
        "status": record.status.value,
        **_values(record.fields, schema),
        "reasons": _joined(record.reasons),
        "warnings": _joined(record.warnings),
        "duplicate_of": record.duplicate_of,
        "vendor_id": record.vendor_id,
        "reviewed_by": record.reviewed_by,
    }


def _part_table(title: str, part: str, *, of_every_document: bool = False) -> Table:
    def rows(record: Record) -> list[Row]:
        document = _document(record)
        heading = {name: document[name] for name in _HEADING}
        lines = [{"position": str(number), **row} for number, row in enumerate(part_rows(record, part), 1)]
        if of_every_document and not lines:
            return [dict.fromkeys(columns) | heading]
        return [heading | line for line in lines]

    columns = {**{name: FIELDS.get(name, Kind.TEXT) for name in _HEADING}, "position": Kind.NUMBER, **PARTS[part]}
    return Table(title, columns, rows)


def documents_table(schema: Mapping[str, Kind]) -> Table:
    columns = {
        **dict.fromkeys(("id", "source", "pages", "type", "status"), Kind.TEXT),
        **schema,
        **dict.fromkeys(("reasons", "warnings", "duplicate_of", "vendor_id", "reviewed_by"), Kind.TEXT),
    }
    return Table("Documents", columns, lambda record: [_document(record, schema)], has_parts=True)


PART_TABLES = (_part_table("Line items", "line_items"), _part_table("Taxes", "taxes"))
# When it stands alone, a document without lines must not drop out.
LINE_ITEMS = _part_table("Line items", "line_items", of_every_document=True)
