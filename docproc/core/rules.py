"""The business rules. Each is a pure function that gives the reason for its failure, or None."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, timedelta
from decimal import Decimal
from itertools import product

from msgspec import Struct
from rapidfuzz import fuzz

from docproc.core.identifiers import is_iban, is_mistyped_tax_id
from docproc.core.names import bare_name
from docproc.core.record import Fields, Reason, Record
from docproc.core.schema import FIELDS, Kind, key_fields
from docproc.core.settings import Settings

CENT = Decimal("0.01")
OLDEST = timedelta(days=25 * 365)
# Vendors date an invoice a few days ahead, for the end of the month or from another time zone.
FURTHEST_AHEAD = timedelta(days=31)

Amounts = Mapping[str, Decimal]


class Context(Struct, frozen=True):
    """What a rule may know besides the record."""

    arrival: date
    settings: Settings


Rule = Callable[[Record, Context], Reason | None]


def amounts_of(fields: Fields) -> dict[str, Decimal]:
    return {name: field.number for name, field in fields.items() if FIELDS.get(name) is Kind.AMOUNT}


def _agree(one: Decimal, other: Decimal, slack: Decimal = CENT) -> bool:
    return abs(one - other) <= slack


def _signed_extras(amounts: Amounts) -> list[Decimal]:
    extras = [amounts[name] for name in ("shipping", "tip", "rounding") if name in amounts]
    return extras + ([-amounts["discount"]] if "discount" in amounts else [])


def _sums_with_any_of(start: Decimal, terms: Sequence[Decimal]) -> Iterable[Decimal]:
    return (start + sum(chosen) for chosen in product(*((term, Decimal(0)) for term in terms)))


def net_and_tax_make_total(amounts: Amounts) -> bool:
    """Vendors print the subtotal before or after a discount or shipping, so each of those may be inside it."""
    taxed = amounts["subtotal"] + amounts.get("tax", 0)
    return any(_agree(reached, amounts["total"]) for reached in _sums_with_any_of(taxed, _signed_extras(amounts)))


def totals_add_up(amounts: Amounts) -> bool:
    """Whether the subtotal leads to the total. Where prices include tax, the subtotal does too."""
    return net_and_tax_make_total(amounts) or net_and_tax_make_total({**amounts, "tax": Decimal(0)})


def lines_add_up(line_amounts: Sequence[Decimal], amounts: Amounts) -> bool:
    """Whether the lines, which may be net or gross, lead to the subtotal or the total."""
    slack = CENT * max(1, len(line_amounts) // 2)
    targets = [amounts[name] for name in ("subtotal", "total") if name in amounts]
    terms = _signed_extras(amounts) + ([amounts["tax"]] if "tax" in amounts else [])
    reachable = _sums_with_any_of(sum(line_amounts, Decimal(0)), terms)
    return any(_agree(reached, target, slack) for reached in reachable for target in targets)


def line_multiplies(quantity: Decimal, unit_price: Decimal, amount: Decimal) -> bool:
    """A printed unit price is itself rounded, so the slack grows with the quantity."""
    return _agree(quantity * unit_price, amount, CENT + min(abs(quantity) * CENT / 2, abs(amount) / 200))


def tax_is_on_net(rate: Decimal, net: Decimal, amount: Decimal) -> bool:
    """Tax rounded on each line drifts by a few cents."""
    return _agree(net * rate / 100, amount, max(2 * CENT, abs(amount) / 500))


def tax_matches_rate(rate: Decimal, base: Decimal, amount: Decimal) -> bool:
    """A printed base may be net or gross."""
    return tax_is_on_net(rate, base, amount) or tax_is_on_net(rate, base - amount, amount)


def _tax_was_left_out(amounts: Amounts, taxes: Sequence[Fields]) -> bool:
    """A total that equals the subtotal must include the tax, so its rate cannot be on top of that same figure."""
    tax, total = amounts.get("tax", Decimal(0)), amounts["total"]
    rates = [row["rate"].number for row in taxes if "rate" in row]
    return not net_and_tax_make_total(amounts) and any(
        tax_is_on_net(rate, total, tax) and not tax_is_on_net(rate, total - tax, tax) for rate in rates
    )


def key_fields_present(record: Record, context: Context) -> Reason | None:
    missing = [name for name in key_fields(record.type or "") if name not in record.fields]
    return Reason("missing_field", f"not found: {', '.join(missing)}") if missing else None


def key_fields_confident(record: Record, context: Context) -> Reason | None:
    """Tax and a receipt's number are not required, but they are booked where they are given."""
    booked = {*key_fields(record.type or ""), "tax", "invoice_number"}
    unsure = [
        f"{name} {field.value} ({int(field.confidence * 100) / 100:.2f})"
        for name, field in record.fields.items()
        if name in booked and field.confidence < context.settings.min_confidence
    ]
    return Reason("low_confidence", f"unsure of {'; '.join(unsure)}") if unsure else None


def totals_agree(record: Record, context: Context) -> Reason | None:
    amounts = amounts_of(record.fields)
    if "total" not in amounts:
        return None
    if "subtotal" in amounts and (not totals_add_up(amounts) or _tax_was_left_out(amounts, record.taxes)):
        terms = [amounts["subtotal"], *([amounts["tax"]] if "tax" in amounts else []), *_signed_extras(amounts)]
        written = " + ".join(map(str, terms)).replace("+ -", "- ")
        return Reason("totals_mismatch", f"{written} is not {amounts['total']}")
    if amounts.get("tax") and abs(amounts["tax"]) >= abs(amounts["total"]):
        return Reason("totals_mismatch", f"the tax, {amounts['tax']}, is not below the total, {amounts['total']}")
    return None


def sign_fits_type(record: Record, context: Context) -> Reason | None:
    total = record.fields.get("total")
    if total is None or (total.number < 0 if record.type == "credit_note" else total.number > 0):
        return None
    return Reason("implausible_total", f"a total of {total.value} does not fit the type {record.type}")


def dates_plausible(record: Record, context: Context) -> Reason | None:
    if "issue_date" not in record.fields:
        return None
    issued = date.fromisoformat(record.fields["issue_date"].value)
    if not context.arrival - OLDEST <= issued <= context.arrival + FURTHEST_AHEAD:
        return Reason("implausible_date", f"issued on {issued}, but the file arrived on {context.arrival}")
    if "due_date" in record.fields and (due := date.fromisoformat(record.fields["due_date"].value)) < issued:
        return Reason("due_before_issue", f"due on {due}, before its issue on {issued}")
    return None


def iban_checksum(record: Record, context: Context) -> Reason | None:
    iban = record.fields.get("iban")
    return Reason("iban_invalid", f"{iban.value} fails its checksum") if iban and not is_iban(iban.value) else None


def addressed_to_us(record: Record, context: Context) -> Reason | None:
    ours = [bare_name(name) for name in context.settings.own_companies]
    if not ours:
        return None

    def is_ours(name: str) -> bool:
        return any(fuzz.ratio(bare_name(name), own) >= 90 for own in ours)

    vendor, customer = record.fields.get("vendor_name"), record.fields.get("customer_name")
    if vendor and is_ours(vendor.value):
        return Reason("own_invoice", f"issued by {vendor.value}, one of own_companies")
    if customer and record.type != "receipt" and not is_ours(customer.value):
        return Reason("other_customer", f"addressed to {customer.value}, which is not in own_companies")
    return None


def tax_id_checksum(record: Record, context: Context) -> Reason | None:
    tax_id = record.fields.get("vendor_tax_id")
    if tax_id and is_mistyped_tax_id(tax_id.value):
        return Reason("tax_id_invalid", f"{tax_id.value} fails its checksum")
    return None


def lines_agree(record: Record, context: Context) -> Reason | None:
    line_amounts = [line["amount"].number for line in record.line_items if "amount" in line]
    if not line_amounts or lines_add_up(line_amounts, amounts_of(record.fields)):
        return None
    return Reason("lines_mismatch", f"the lines add up to {sum(line_amounts)}, which is neither subtotal nor total")


# For payable documents only. A failed rule means review; a failed advisory is a warning.
RULES: tuple[Rule, ...] = (
    key_fields_present,
    key_fields_confident,
    totals_agree,
    sign_fits_type,
    dates_plausible,
    iban_checksum,
    addressed_to_us,
)
# What they and the checks of form can give, as against the doubts of reading, which cannot be checked again.
RULE_CODES = frozenset(
    "missing_field low_confidence totals_mismatch implausible_total implausible_date due_before_issue iban_invalid "
    "own_invoice other_customer malformed_value check_failed".split()
)
ADVISORIES: tuple[Rule, ...] = (tax_id_checksum, lines_agree)
