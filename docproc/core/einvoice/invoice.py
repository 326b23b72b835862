"""What an e-invoice says, in the record's terms."""

from collections.abc import Callable, Iterator
from decimal import Decimal

from lxml import etree
from msgspec import Struct

from docproc.core.einvoice import values
from docproc.core.einvoice.kinds import kind_of
from docproc.core.einvoice.markup import Element, invoice_element
from docproc.core.einvoice.syntaxes import CII, UBL, Paths, Syntax
from docproc.core.record import Reason
from docproc.core.rules import CENT, line_multiplies
from docproc.core.schema import FIELDS, TAX_CELLS, Kind

Values = dict[str, str]
Numbers = dict[str, Decimal]

_TEXTS: dict[str, Callable[[str], str | None]] = {
    "vendor_name": values.as_name,
    "vendor_tax_id": values.as_tax_id,
    "customer_name": values.as_name,
    "invoice_number": values.as_text,
    "po_number": values.as_text,
    "currency": str.upper,
    "iban": values.as_iban,
    "payment_reference": values.as_text,
    "issue_time": values.as_time,
}
_SUMS = ("line_total", "subtotal", "discount", "shipping", "rounding", "total", "prepaid", "amount_due")
_ONLY_IF_NOT_ZERO = ("discount", "shipping", "rounding")
_MOST_FAULTS = 5


class EInvoice(Struct, frozen=True):
    type: str
    fields: Values
    line_items: tuple[Values, ...]
    taxes: tuple[Values, ...]
    doubts: tuple[Reason, ...]
    trading_name: str | None
    mentions: frozenset[str]  # the text of every element, whatever it means


def parse_einvoice(data: bytes) -> EInvoice:
    """Raises UnreadableFileError if it is none. A value that cannot be read is left out, and becomes a doubt."""
    root = invoice_element(data)
    for element in root.iter():
        element.tag = etree.QName(element).localname
    syntax = CII if root.tag.startswith("CrossIndustry") else UBL
    reader = _Reader(root, syntax)
    amounts, taxes, lines = reader.amounts(), reader.taxes(), reader.lines()
    _complete(amounts, taxes)
    reader.check_sum(amounts)

    total = amounts.get("total", Decimal(0))
    kind, type_doubt = kind_of(reader.first("type_code"), total, credit_root=root.tag == "CreditNote")
    # A credit is written with its own type and positive amounts, or with negative ones under any type.
    sign = -1 if kind == "credit_note" and total > 0 else 1
    found = reader.texts() | reader.dates() | _signed(amounts, sign)
    faults = list(dict.fromkeys(reader.faults))[:_MOST_FAULTS]
    return EInvoice(
        type=kind,
        fields={name: found[name] for name in FIELDS if name in found},
        line_items=tuple(text | _signed(_credited(n, sign) if kind == "credit_note" else n, 1) for text, n in lines),
        taxes=tuple(_signed(row, sign) for row in taxes),
        doubts=(*filter(None, [type_doubt]), *(Reason("einvoice_invalid", fault) for fault in faults)),
        trading_name=reader.first("trading_name"),
        mentions=frozenset(values.as_text(text) for text in root.itertext() if not text.isspace()),
    )


class _Reader:
    def __init__(self, root: Element, syntax: Syntax) -> None:
        self._root, self._syntax = root, syntax
        self.faults: list[str] = []
        self._currency = (self.first("currency") or "").upper()

    def first(self, name: str) -> str | None:
        return next(self._all(name), None)

    def texts(self) -> Values:
        found = {name: next(filter(None, map(parse, self._all(name))), None) for name, parse in _TEXTS.items()}
        parts = (text for path in self._syntax.address for text, _ in _texts(self._root, (path,)))
        found["vendor_address"] = values.as_text(" ".join(parts))
        return {name: value for name, value in found.items() if value}

    def dates(self) -> Values:
        """Of several due dates the last counts: the earlier ones earn a cash discount."""
        found = {}
        for name in (name for name, kind in FIELDS.items() if kind is Kind.DATE):
            days = {text: values.as_date(text) for text in self._all(name)}
            self.faults += [f"its {name}, {text[:40]!r}, is no date" for text, day in days.items() if not day]
            found[name] = max(filter(None, days.values()), default="")
        return {name: day for name, day in found.items() if day}

    def amounts(self) -> Numbers:
        header = self._syntax.header
        amounts = self._numbers(self._root, {name: header[name] for name in _SUMS})
        # The tax is repeated in the currency in which the vendor declares it.
        given = list(_texts(self._root, header["tax"]))
        own = [text for text, unit in given if unit == self._currency] or [text for text, unit in given if not unit]
        if given and not own:
            self.faults.append(f"its tax is not given in {self._currency}")
        if parts := [number for text in own if (number := self._number("tax", text)) is not None]:
            amounts["tax"] = sum(parts[1:], parts[0]) if self._syntax is UBL else parts[0]
        return amounts

    def taxes(self) -> list[Numbers]:
        rows = self._root.xpath(self._syntax.taxes)
        own = (row for row in rows if all(self._is_own(unit) for _, unit in _texts(row, self._syntax.tax["amount"])))
        return list(filter(None, (self._numbers(row, self._syntax.tax) for row in own)))

    def lines(self) -> list[tuple[Values, Numbers]]:
        """Without those that are only a heading or a remark."""
        cells = dict(self._syntax.line)
        described = cells.pop("description")
        lines = []
        for element in self._root.xpath(self._syntax.lines):
            numbers = _priced_by_unit(self._numbers(element, cells))
            if numbers.get("quantity") or numbers.get("amount"):
                name = next(_texts(element, described), None)
                lines.append(({"description": values.as_text(name[0])} if name else {}, numbers))
        return lines

    def check_sum(self, amounts: Numbers) -> None:
        """Stricter than the rule for print, where a subtotal may stand before a discount or include the tax."""
        if "subtotal" in amounts and "total" in amounts:
            net, tax, total = amounts["subtotal"], amounts.get("tax", 0), amounts["total"]
            if all(abs(net + tax + rounding - total) > CENT for rounding in (0, amounts.get("rounding", 0))):
                self.faults.append(f"its net amount and tax, {net} and {tax}, do not make its total, {total}")

    def _all(self, name: str) -> Iterator[str]:
        return (text for text, _ in _texts(self._root, self._syntax.header[name]))

    def _is_own(self, unit: str) -> bool:
        return unit in ("", self._currency)

    def _numbers(self, element: Element, paths: Paths) -> Numbers:
        numbers = {}
        for name, alternatives in paths.items():
            given = list(_texts(element, alternatives))
            own = next((text for text, unit in given if self._is_own(unit)), None)
            if own is None and given:
                self.faults.append(f"its {name} is in {given[0][1][:10]}, not in {self._currency[:10]}")
            elif own is not None and (number := self._number(name, own)) is not None:
                numbers[name] = number
        return numbers

    def _number(self, name: str, text: str) -> Decimal | None:
        if (number := values.as_decimal(text)) is None:
            self.faults.append(f"its {name}, {text[:40]!r}, is no plain decimal")
        return number


def _texts(element: Element, paths: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """Each text, with its currency, under the first path that has any."""
    for path in paths:
        nodes = element.xpath(path)
        found = [
            (node, "") if isinstance(node, str) else (node.text or "", node.get("currencyID", "")) for node in nodes
        ]
        if filled := [(text.strip(), unit.strip().upper()) for text, unit in found if text.strip()]:
            return iter(filled)
    return iter(())


def _complete(amounts: Numbers, taxes: list[Numbers]) -> None:
    """Work out the sums that a sparse profile leaves out."""
    if parts := [row["amount"] for row in taxes if "amount" in row]:
        amounts.setdefault("tax", sum(parts, Decimal(0)))
    if "line_total" in amounts:
        amounts.setdefault("subtotal", amounts["line_total"] - amounts.get("discount", 0) + amounts.get("shipping", 0))
    if "amount_due" in amounts:
        amounts.setdefault("total", amounts["amount_due"] + amounts.get("prepaid", 0) - amounts.get("rounding", 0))


def _priced_by_unit(line: Numbers) -> Numbers:
    """A price may be for 100 pieces. Some programs name such a quantity and give the price of one all the same."""
    per = line.pop("priced_quantity", 0)
    if per in (0, 1) or "unit_price" not in line:
        return line
    if (
        "quantity" in line
        and "amount" in line
        and line_multiplies(line["quantity"], line["unit_price"], line["amount"])
    ):
        return line
    return line | {"unit_price": Decimal(f"{line['unit_price'] / per:.10f}").normalize()}


def _credited(line: Numbers, sign: int) -> Numbers:
    """On a credit note a quantity has its amount's sign, and a price has none."""
    credited = {cell: abs(number) if cell == "unit_price" else number * sign for cell, number in line.items()}
    if "quantity" in credited and credited.get("amount"):
        credited["quantity"] = credited["quantity"].copy_sign(credited["amount"])
    return credited


def _signed(numbers: Numbers, sign: int) -> Values:
    return {
        name: values.plain(number if TAX_CELLS.get(name) is Kind.NUMBER else number * sign)
        for name, number in numbers.items()
        if number or name not in _ONLY_IF_NOT_ZERO
    }
