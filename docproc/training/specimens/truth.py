"""The right record for a specimen, from its first line and its labelled values."""

from collections.abc import Callable, Sequence
from decimal import Decimal

from docproc.core.identifiers import compact
from docproc.core.schema import FIELDS, LINE_CELLS, Kind
from docproc.extraction.dates import date_readings, parse_time
from docproc.extraction.numbers import decimal_mark_of, parse_number
from docproc.training.example import Entity
from docproc.training.specimens.notation import Specimen


def truth_of(specimen: Specimen, entities: Sequence[Entity]) -> dict[str, object]:
    printed = [(entity.label, " ".join(word.text for word in entity.words)) for entity in entities]
    truth: dict[str, object] = {"file": specimen.name, "type": specimen.type, "language": specimen.language}
    if specimen.type == "not_payable":
        return truth | {"status": ["filed", "review"]}
    mark = decimal_mark_of(word for _, text in printed for word in text.split())
    sign = -1 if specimen.type == "credit_note" else 1

    def number(text: str) -> Decimal:
        return parse_number(text, mark) or Decimal(0)

    def amount(text: str) -> str:
        return str(sign * abs(number(text)))

    issued = next((text for label, text in printed if label == "issue_date"), "")
    orders = [order for order, day in date_readings(issued).items() if day.isoformat() == specimen.issue_date]

    def day(text: str) -> str:
        readings = date_readings(text, specimen.language)
        return str(next((readings[order] for order in (*orders, *readings) if order in readings), ""))

    parsers: dict[Kind, Callable[[str], str]] = {Kind.AMOUNT: amount, Kind.DATE: day}
    parsers[Kind.TIME] = lambda text: str(parse_time(text) or "")
    fields = {label: parsers.get(FIELDS[label], str)(text) for label, text in reversed(printed) if label in FIELDS}
    fields |= {name: compact(fields[name]) for name in ("iban", "vendor_tax_id") if name in fields}
    fields |= {"issue_date": specimen.issue_date, "total": specimen.total, "currency": specimen.currency}
    fields.pop("rounding", None)  # vendors print it with either sign
    by_rate = [number(text) for label, text in printed if label == "tax.amount"]
    if by_rate and "tax" not in fields:
        fields["tax"] = str(sign * abs(sum(list(set(by_rate)) if len(by_rate) > 2 else by_rate, Decimal(0))))
    names = sorted({text for label, text in printed if label == "vendor_name"}, key=len, reverse=True)
    fields["vendor_name"] = next(iter(names), "")
    lines = _lines(printed, number) if sign > 0 else []
    return truth | {"fields": {n: v for n, v in fields.items() if v}, "vendor_aliases": names, "line_items": lines}


def _lines(printed: list[tuple[str, str]], number: Callable[[str], Decimal]) -> list[dict[str, str]]:
    """A cell that a line has already begins the next."""
    lines: list[dict[str, str]] = []
    for label, text in printed:
        if label.startswith("line."):
            cell = label.removeprefix("line.")
            if not lines or cell in lines[-1]:
                lines.append({})
            lines[-1][cell] = text if LINE_CELLS[cell] is Kind.TEXT else str(number(text))
    return lines
