"""Records against the truth. Only labelled fields count."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from rapidfuzz import fuzz

from docproc.core.names import bare_name, fold
from docproc.core.record import Fields, Record, Status
from docproc.core.schema import FIELDS, LINE_CELLS, Kind, key_fields

Truth = Mapping[str, Any]

_KINDS = FIELDS | LINE_CELLS
_SAME_VENDOR = 80  # percent alike; a name with a letter misread still names the vendor


def is_right(name: str, value: str | None, wanted: str | None, likeness: int = 100) -> bool:
    if value is None or wanted is None:
        return False
    kind = _KINDS.get(name, Kind.TEXT)
    if kind in (Kind.AMOUNT, Kind.NUMBER):
        return Decimal(value) == Decimal(wanted)
    if kind is Kind.TIME:
        return value[:5] == wanted[:5]
    if name.endswith("_name"):
        return fuzz.ratio(bare_name(value), bare_name(wanted)) >= likeness
    if name == "description":
        return fold(wanted) in fold(value) or fuzz.ratio(fold(value), fold(wanted)) >= 80
    return fold(value) == fold(wanted)


def matches_truth(name: str, value: str | None, truth: Truth, likeness: int = 100) -> bool:
    answers = [truth.get("fields", {}).get(name), *(truth.get("vendor_aliases", []) if name == "vendor_name" else [])]
    return any(is_right(name, value, answer, likeness) for answer in answers)


def field_is_right(name: str, record: Record, truth: Truth, likeness: int = 100) -> bool:
    return name in record.fields and matches_truth(name, record.fields[name].value, truth, likeness)


def lines_are_right(record: Record, truth: Truth) -> bool:
    return len(record.line_items) == len(truth["line_items"]) == _matched(record.line_items, truth["line_items"])


def may_be_booked(truth: Truth) -> bool:
    return "accepted" in truth.get("status", ["accepted"])


def books_right(record: Record, truth: Truth) -> bool:
    """Whether booking this record would be no mistake."""
    booked = {*key_fields(truth.get("type", "invoice")), *({"tax", "invoice_number"} & record.fields.keys())}
    labelled = booked & truth.get("fields", {}).keys()
    return may_be_booked(truth) and all(field_is_right(name, record, truth, _SAME_VENDOR) for name in labelled)


def figures(pairs: Iterable[tuple[Record, Truth]]) -> dict[str, float]:
    """A share whose whole is zero is left out."""
    tally: Counter[str] = Counter()
    for record, truth in pairs:
        tally.update(documents=1, bookable=may_be_booked(truth))
        for name in truth.get("fields", {}):
            right = field_is_right(name, record, truth)
            tally.update({"labelled": 1, "given": name in record.fields, "right": right, name: 1, f"{name} ok": right})
        if lines := truth.get("line_items"):
            tally.update(lines=len(lines) + len(record.line_items), matched=_matched(record.line_items, lines))
        if record.status is Status.ACCEPTED:
            tally.update(accepted=1, accepted_wrong=not books_right(record, truth))
    shares = {
        "field_f1": (2 * tally["right"], tally["labelled"] + tally["given"]),
        "line_f1": (2 * tally["matched"], tally["lines"]),
        "straight_through": (tally["accepted"] - tally["accepted_wrong"], tally["bookable"]),
        **{f"recall.{name}": (tally[f"{name} ok"], tally[name]) for name in FIELDS},
    }
    counts: dict[str, float] = {name: tally[name] for name in ("documents", "accepted", "accepted_wrong")}
    return counts | {name: round(part / whole, 3) for name, (part, whole) in shares.items() if whole}


def _matched(found: Sequence[Fields], wanted: Sequence[Mapping[str, str]]) -> int:
    left = [{cell: field.value for cell, field in line.items()} for line in found]
    for line in wanted:
        fits = (other for other in left if all(is_right(cell, other.get(cell), line[cell]) for cell in line))
        if (match := next(fits, None)) is not None:
            left.remove(match)
    return len(found) - len(left)
