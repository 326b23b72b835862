"""A person's edit, and the values that it gives a record."""

from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace
from rapidfuzz import fuzz

from docproc.core.captions import meanings_beside
from docproc.core.errors import UsageError
from docproc.core.names import fold
from docproc.core.page import Box, Page
from docproc.core.record import Field, Fields, Record
from docproc.core.schema import FIELDS, LINE_CELLS, TAX_CELLS, Kind
from docproc.extraction.values import places_of, shows
from docproc.review.typed import value_of

_SIGNED_BY_TYPE = [name for name, kind in FIELDS.items() if kind is Kind.AMOUNT and name != "rounding"]
_MISREAD = 70  # percent alike: the printed text is that of the corrected value


class Placed(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A value with its place. It has a record's shape, so that a field can be copied from an export."""

    value: str
    confidence: float = 1
    text: str | None = None
    page: int | None = None
    box: Box | None = None
    corrected: bool = True


type Given = Placed | str | int | float | None  # None or "" takes the value out
type Cells = dict[str, Given]


class Edit(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """What it leaves out stays as it is. With no status, the checks decide."""

    id: str
    fields: Cells = {}
    line_items: list[Cells] | None = None
    taxes: list[Cells] | None = None
    type: Annotated[str, Meta(pattern=r"\A[a-z_]{1,60}\Z")] | None = None
    status: Literal["accepted", "review", "filed", "duplicate"] | None = None
    duplicate_of: str | None = None
    by: str | None = None
    version: str | None = None  # of the document as the person saw it


def edited(record: Record, edit: Edit, schema: Mapping[str, Kind], pages: Callable[[], Sequence[Page]]) -> Record:
    """Its status and reasons are still the old ones."""
    kind = edit.type or record.type or "unknown"
    if (kind == "credit_note") != (record.type == "credit_note"):
        record = _with_other_sign(record)
    given_currency = edit.fields.get("currency", record.fields.get("currency"))
    currency = str(getattr(given_currency, "value", given_currency)).strip().upper()

    def cells(given: Cells, old: Fields, kinds: Mapping[str, Kind], prefix: str = "") -> Fields:
        if unknown := next((name for name in given if name not in kinds), None):
            raise UsageError(f"{prefix}{unknown} is none of {', '.join(kinds)}. The setting custom_fields adds fields.")
        fields = {}
        for name, cell in given.items():
            placed = cell if isinstance(cell, Placed) else Placed("" if cell is None else _as_text(cell))
            if name in old and placed.value == old[name].value and not prefix and placed.box is None:
                fields[name] = replace(old[name], confidence=1, corrected=True)
            elif placed.value.strip():
                value = (
                    placed.value
                    if prefix and not placed.corrected
                    else value_of(prefix + name, placed.value, kinds[name], currency)
                )
                if kind == "credit_note" and not prefix and name in _SIGNED_BY_TYPE:
                    value = f"{0 - abs(Decimal(value)):f}"
                field = Field(value, placed.confidence, placed.text, placed.page, placed.box, placed.corrected)
                fields[name] = (
                    field if field.box or prefix else _located(field, name, kinds[name], old.get(name), pages())
                )
        return fields

    def table(name: str, kinds: Mapping[str, Kind]) -> tuple[Fields, ...]:
        if (rows := getattr(edit, name)) is None:
            return tuple(getattr(record, name))
        return tuple(filter(None, (cells(row, {}, kinds, f"{name}.{at}.") for at, row in enumerate(rows))))

    fields = {name: field for name, field in record.fields.items() if name not in edit.fields}
    fields |= cells(edit.fields, record.fields, schema)
    ordered = {name: fields[name] for name in schema if name in fields} | fields
    lines, taxes = table("line_items", LINE_CELLS), table("taxes", TAX_CELLS)
    return replace(record, type=kind, fields=ordered, line_items=lines, taxes=taxes)


def _as_text(cell: str | float) -> str:
    """A JSON number has no thousands mark, so 1.234 gets the decimal that says so."""
    if isinstance(cell, float):
        number = Decimal(repr(cell))
        return f"{number:f}" + {-3: "0", -1: "0"}.get(int(number.as_tuple().exponent), "")
    return str(cell)


def _located(field: Field, name: str, kind: Kind, old: Field | None, pages: Sequence[Page]) -> Field:
    """A typed value's place: where the old one stood, or else by its caption, or else where such values tend to."""
    if old and old.text and shows(old.text, kind, field.value):
        return replace(old, value=field.value, confidence=1, corrected=True)
    places = list(places_of(field.value, kind, pages)) if kind is not Kind.CURRENCY else []
    best = max(
        reversed(places) if kind is Kind.AMOUNT else places,
        key=lambda span: name in meanings_beside(span.page, span.lines[0]),
        default=None,
    )
    if best:
        return replace(best.field(field.value, 1), corrected=True)
    if old and old.text and (kind is Kind.CURRENCY or fuzz.ratio(fold(old.value), fold(field.value)) >= _MISREAD):
        return replace(old, value=field.value, confidence=1, corrected=True)
    return field


def _with_other_sign(record: Record) -> Record:
    def negated(cells: Fields, names: Sequence[str]) -> Fields:
        return cells | {
            name: replace(cells[name], value=f"{0 - cells[name].number:f}") for name in names if name in cells
        }

    return replace(
        record,
        fields=negated(record.fields, [*_SIGNED_BY_TYPE, "rounding"]),
        line_items=tuple(negated(line, ["quantity", "amount"]) for line in record.line_items),
        taxes=tuple(negated(row, ["base", "amount"]) for row in record.taxes),
    )
