"""From a tagged document to a choice for each field."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal

from babel.numbers import get_currency_precision

from docproc.core.record import Field, Fields, Reading, Reason
from docproc.core.schema import FIELDS, Kind, custom_kinds
from docproc.core.settings import Settings
from docproc.core.vendors import Vendors
from docproc.extraction.candidates import Candidate, Parse, candidates
from docproc.extraction.confidence import Calibration, Choice
from docproc.extraction.currency import choose_currency, mentions, named_codes
from docproc.extraction.dating import choose_dates
from docproc.extraction.document_type import document_type
from docproc.extraction.locale import Locale, find_locale
from docproc.extraction.numbers import parse_number, reads_either_way
from docproc.extraction.parties import parties
from docproc.extraction.proposals import after_captions, amounts_after_captions
from docproc.extraction.reconciliation import Totals, reconcile
from docproc.extraction.references import references
from docproc.extraction.spans import Span, Tagging
from docproc.extraction.spelling import respelled
from docproc.extraction.tables import Row, line_items, taxes, those_that_add_up
from docproc.extraction.values import choose_custom

_AMOUNTS = [name for name, kind in FIELDS.items() if kind is Kind.AMOUNT]
_PARTIES = ("vendor_name", "vendor_address", "customer_name")
_PROPOSED = {"subtotal": 0.15, "tax": 0.15, "total": 0.1}
# The checks that bear on each amount. One that only repeats a figure counts half.
_CONFIRMED_BY: dict[str, dict[str, float]] = {
    "total": {"sum": 1, "lines": 1, "change": 1, "due": 1, "rate": 0.5, "same": 0.5, "paid": 0.5, "at_odds": -2},
    "subtotal": {"sum": 1, "same": 0.5, "rate": 0.5},
    "tax": {"sum": 1, "rate": 1, "untaxed": 1},
}


@dataclass(frozen=True)
class Draft:
    """A reading whose choices still have their evidence instead of a confidence."""

    type: str
    choices: dict[str, Choice]
    currency: Field | None
    line_items: list[Row]
    taxes: list[Row]
    doubts: tuple[Reason, ...]

    def reading(self, calibration: Calibration, settings: Settings) -> Reading:
        fields = {
            name: choice.candidate.spans[0].field(choice.candidate.value, calibration.confidence(name, choice))
            for name, choice in self.choices.items()
        }
        # A receipt is booked without its number, and alike with a tax of zero or none. A guess would only hold it back.
        needless = ["invoice_number", *(["tax"] if "tax" in fields and not fields["tax"].number else [])]
        for name in needless if self.type == "receipt" else ():
            if name in fields and fields[name].confidence < settings.min_confidence:
                del fields[name]
        if self.currency:
            fields["currency"] = self.currency
        ordered = {name: fields[name] for name in settings.schema if name in fields}
        return Reading(self.type, ordered, _as_fields(self.line_items), _as_fields(self.taxes), self.doubts)


def _as_fields(rows: list[Row]) -> tuple[Fields, ...]:
    return tuple({cell: c.spans[0].field(c.value, c.probability) for cell, c in row.items()} for row in rows)


def interpret(tagging: Tagging, settings: Settings, vendors: Vendors | None = None) -> Draft:
    kind, type_doubt = document_type(tagging)
    choices = {name: choice for name, choice in (parties(tagging) | references(tagging)).items() if choice}
    signs = mentions(tagging)
    vendor = {name: choice.candidate.value for name, choice in choices.items()}
    known = vendors.identify(vendor) if vendors else None
    locale = find_locale(tagging.pages, vendor, named_codes(signs), settings.country, known)
    choices |= {name: _respelled(choices[name], locale) for name in _PARTIES if name in choices}
    choices |= choose_dates(tagging, locale)
    for name, its_kind in custom_kinds(settings.custom_fields).items():
        if tagging.knows(name) and (choice := choose_custom(tagging, name, its_kind, locale)):
            choices[name] = choice

    issued = date.fromisoformat(choices["issue_date"].candidate.value) if "issue_date" in choices else None
    likeliest_total = max(tagging.runs("total"), key=lambda span: span.probability, default=None)
    currency, currency_doubt = choose_currency(signs, likeliest_total, locale, issued, settings.currency)
    # In a currency with two decimals or none, 1.234 can only be thousands.
    mark = locale.decimal_mark if currency and get_currency_precision(currency.value) == 3 else None
    money, number = _number_parser(mark), _number_parser(locale.decimal_mark)

    lines = line_items(tagging, {"quantity": number, "unit_price": number, "amount": money})
    tax_rows = taxes(tagging, {"rate": _unsigned(number), "base": _unsigned(money), "amount": _unsigned(money)})
    signed = {"total", "amount_due", "rounding"}
    found = {
        name: candidates(_amount_spans(tagging, name), money if name in signed else _unsigned(money), key=Decimal)
        for name in (*_AMOUNTS, "paid", "change")
    }
    printed_negative = bool(found["total"]) and found["total"][0].number < 0
    if printed_negative:
        found |= {name: [_negated(candidate) for candidate in found[name]] for name in signed}
        lines = [_negated_row(line, ["amount"]) for line in lines]
        if kind in ("invoice", "receipt"):
            kind, type_doubt = "credit_note", Reason("uncertain_type", "a bill whose total is negative")
    choices |= _amount_choices(reconcile(found, lines, tax_rows, _rates(tagging, tax_rows)))
    lines = those_that_add_up(lines, {name: choices[name].candidate.number for name in _AMOUNTS if name in choices})

    doubts = (type_doubt, currency_doubt, _more_due(tagging, choices, money), *_ambiguities(choices, locale, currency))
    draft = Draft(kind, choices, currency, lines, tax_rows, tuple(filter(None, doubts)))
    return _as_credit(draft) if kind == "credit_note" else draft


def _respelled(choice: Choice, locale: Locale) -> Choice:
    candidate = choice.candidate
    return replace(choice, candidate=replace(candidate, value=respelled(candidate, locale.language)))


def _amount_spans(tagging: Tagging, name: str) -> list[Span]:
    tagged = tagging.runs(name, least=0.003)
    if name not in _PROPOSED or any(span.probability > 0.5 for span in tagged):
        return tagged
    return [*tagged, *amounts_after_captions(tagging, name, _PROPOSED[name])]


def _number_parser(mark: str | None) -> Parse:
    return lambda text: None if (number := parse_number(text, mark)) is None else f"{number:f}"


def _unsigned(parse: Parse) -> Parse:
    return lambda text: (value := parse(text)) and value.removeprefix("-")


def _rates(tagging: Tagging, tax_rows: list[Row]) -> set[Decimal]:
    text = " ".join(page.text for page in tagging.pages)
    printed = {parse_number(rate.replace(",", "."), ".") for rate in re.findall(r"(\d\d?(?:[.,]\d{1,3})?) ?%", text)}
    return {rate for rate in printed | {row["rate"].number for row in tax_rows if "rate" in row} if rate and rate < 40}


def _amount_choices(totals: Totals) -> dict[str, Choice]:
    return {
        name: Choice(
            candidate,
            totals.rivals.get(name, 0),
            sum(_CONFIRMED_BY.get(name, {"sum": 1}).get(check, 0) for check in totals.checks),
            placed=name in candidate.captions or (name == "total" and "amount_due" in candidate.captions),
        )
        for name, candidate in totals.chosen.items()
    }


def _more_due(tagging: Tagging, choices: dict[str, Choice], money: Parse) -> Reason | None:
    """More than the total is due only with an earlier balance or an extra. Otherwise the total may be a part of it."""
    if "total" not in choices or any(after_captions(tagging, "carried", 1)):
        return None
    extras = sum(abs(choices[name].candidate.number) for name in ("tip", "shipping") if name in choices)
    total = choices["total"].candidate.number
    spans = [*tagging.runs("amount_due", least=0.5), *amounts_after_captions(tagging, "amount_due", 1)]
    dues = [due.number for due in candidates(spans, money, key=Decimal)]
    if dues and min(dues) > total + extras + 1:
        return Reason("more_due", f"{min(dues)} is due, which is more than the total, {total}")
    return None


def _ambiguities(choices: dict[str, Choice], locale: Locale, currency: Field | None) -> Iterator[Reason]:
    for name in ("issue_date", "due_date"):
        if name in choices:
            spans = choices[name].candidate.spans
            days = min((locale.date_choices(span.text) for span in spans), key=len)
            if len(days) > 1:
                yield Reason("ambiguous_date", f"{name} {spans[0].text} may be {days[0]} or {days[1]}")
    if "total" in choices and reads_either_way(text := choices["total"].candidate.spans[0].text):
        in_thousandths = currency is None or get_currency_precision(currency.value) == 3
        contradicted = not in_thousandths and parse_number(text, locale.decimal_mark) != parse_number(text)
        if contradicted or (in_thousandths and locale.decimal_mark is None):
            yield Reason("ambiguous_amount", f"nothing settles whether {text} has decimals or thousands")


def _negated(candidate: Candidate) -> Candidate:
    return replace(candidate, value=f"{0 - candidate.number:f}")


def _negated_row(row: Row, cells: Iterable[str]) -> Row:
    return row | {cell: _negated(row[cell]) for cell in cells if cell in row}


def _as_credit(draft: Draft) -> Draft:
    """Amounts and quantities are negative and unit prices positive, whatever is printed."""

    def credited(line: Row) -> Row:
        line = _negated_row(line, ["amount"])
        sign = line["amount"].number if "amount" in line else -1
        wrong = [
            cell
            for cell, want in (("quantity", sign), ("unit_price", 1))
            if cell in line and line[cell].number * want < 0
        ]
        return _negated_row(line, wrong)

    amounts = {
        name: replace(c, candidate=_negated(c.candidate)) for name, c in draft.choices.items() if name in _AMOUNTS
    }
    return replace(
        draft,
        choices=draft.choices | amounts,
        line_items=[credited(line) for line in draft.line_items],
        taxes=[_negated_row(row, ["base", "amount"]) for row in draft.taxes],
    )
