"""One reading from an e-invoice's XML and its pages."""

from collections.abc import Sequence

from msgspec.structs import replace

from docproc.core.einvoice.invoice import EInvoice
from docproc.core.identifiers import is_iban
from docproc.core.page import Page
from docproc.core.record import Fields, Reading, Reason
from docproc.core.rules import amounts_of, lines_add_up
from docproc.core.schema import FIELDS, LINE_CELLS, TAX_CELLS, Kind, key_fields
from docproc.extraction.einvoice.comparison import Comparison

_KEY_FIELDS = key_fields("invoice")


def read_bare(invoice: EInvoice, pages: Sequence[Page]) -> Reading:
    """The page was drawn from the XML, so it has nothing to add but places."""
    return _placed(invoice, Comparison(invoice, pages, Reading(invoice.type, {}), 1))


def read_hybrid(invoice: EInvoice, pages: Sequence[Page], printed: Reading, sure: float) -> Reading:
    """The XML's values, and the page's where it has none. A disputed field shows the page's, as a reviewer sees it."""
    comparison = Comparison(invoice, pages, printed, sure)
    disputed = comparison.disputed()
    disputes = tuple(_dispute(name, invoice, printed) for name in disputed)
    is_another = {"invoice_number", "total"} <= set(disputed)
    if is_another or "total" not in invoice.fields:
        return replace(printed, doubts=(*disputes, *invoice.doubts, *printed.doubts))

    reading = _placed(invoice, comparison)
    same_sign = (printed.type == "credit_note") == (invoice.type == "credit_note")
    fields = _additions(reading.fields, printed.fields, sure) | reading.fields
    fields |= {
        name: field
        for name, field in printed.fields.items()
        if name in disputed and (same_sign or FIELDS[name] is not Kind.AMOUNT)
    }
    amounts = amounts_of(fields)
    lines = [line["amount"].number for line in printed.line_items if "amount" in line]
    taxes = [row["amount"].number for row in printed.taxes if "amount" in row]
    rests_on_print = any(name not in invoice.fields for name in _KEY_FIELDS)
    return Reading(
        reading.type,
        {name: fields[name] for name in FIELDS if name in fields} | fields,  # custom fields come last
        reading.line_items or (printed.line_items if lines and lines_add_up(lines, amounts) else ()),
        reading.taxes or (printed.taxes if taxes and sum(taxes) == amounts.get("tax") else ()),
        (*disputes, *invoice.doubts, *(printed.doubts if rests_on_print else ())),
    )


def _placed(invoice: EInvoice, comparison: Comparison) -> Reading:
    return Reading(
        invoice.type,
        {name: comparison.field(name) for name in invoice.fields},
        comparison.places.table(invoice.line_items, LINE_CELLS),
        comparison.places.table(invoice.taxes, TAX_CELLS),
        invoice.doubts,
    )


def _additions(exact: Fields, printed: Fields, sure: float) -> Fields:
    """What the page may add to a sparse profile. No guess is taken that could hold the document back."""

    def is_sound(name: str) -> bool:
        field = printed[name]
        if name == "iban":
            return is_iban(field.value)
        if name == "due_date" and "issue_date" in exact and field.value < exact["issue_date"].value:
            return False
        return field.confidence >= sure and FIELDS.get(name) is not Kind.AMOUNT

    return {name: field for name, field in printed.items() if name in _KEY_FIELDS or is_sound(name)}


def _dispute(name: str, invoice: EInvoice, printed: Reading) -> Reason:
    exact = invoice.type if name == "type" else invoice.fields[name]
    read = printed.type if name == "type" else printed.fields[name].value if name in printed.fields else None
    on_page = f"{read} on the page" if read else "the page does not show it"
    return Reason("einvoice_mismatch", f"{name} is {exact[:200]} in the XML, but {on_page}")
