"""The one list of fields. It drives the tagger's labels, parsing, the warehouse's columns and exports."""

from collections.abc import Iterable
from enum import StrEnum


class Kind(StrEnum):
    TEXT = "text"
    IDENTIFIER = "identifier"
    DATE = "date"
    TIME = "time"
    CURRENCY = "currency"
    AMOUNT = "amount"
    NUMBER = "number"  # a quantity, a rate or a unit price, which may have more decimals than money


FIELDS = {
    "vendor_name": Kind.TEXT,
    "vendor_address": Kind.TEXT,
    "vendor_tax_id": Kind.IDENTIFIER,
    "customer_name": Kind.TEXT,
    "invoice_number": Kind.IDENTIFIER,
    "po_number": Kind.IDENTIFIER,
    "issue_date": Kind.DATE,
    "due_date": Kind.DATE,
    "currency": Kind.CURRENCY,
    "subtotal": Kind.AMOUNT,
    "tax": Kind.AMOUNT,
    "discount": Kind.AMOUNT,
    "shipping": Kind.AMOUNT,
    "tip": Kind.AMOUNT,
    "rounding": Kind.AMOUNT,
    "total": Kind.AMOUNT,
    "amount_due": Kind.AMOUNT,
    "iban": Kind.IDENTIFIER,
    "payment_reference": Kind.IDENTIFIER,
    "issue_time": Kind.TIME,
}
LINE_CELLS = {"description": Kind.TEXT, "quantity": Kind.NUMBER, "unit_price": Kind.NUMBER, "amount": Kind.AMOUNT}
TAX_CELLS = {"rate": Kind.NUMBER, "base": Kind.AMOUNT, "amount": Kind.AMOUNT}

PAYABLE_TYPES = ("invoice", "credit_note", "receipt")

# Tagged, though no field of the record: they confirm the total, or tell the document's type.
EVIDENCE = ("paid", "change", "title.invoice", "title.credit_note", "title.receipt", "title.not_payable")
LABELS = (*FIELDS, *(f"line.{cell}" for cell in LINE_CELLS), *(f"tax.{cell}" for cell in TAX_CELLS), *EVIDENCE)


def key_fields(document_type: str) -> tuple[str, ...]:
    """The fields that must be present and confident before a document is booked."""
    always = ("vendor_name", "issue_date", "currency", "total")
    return always if document_type == "receipt" else (*always, "invoice_number")


def custom_kinds(declared: Iterable[str]) -> dict[str, Kind]:
    """From the setting custom_fields, whose entries are like "project" and "delivered_on:date"."""
    return {name: Kind(kind or "text") for name, _, kind in (entry.partition(":") for entry in declared)}
