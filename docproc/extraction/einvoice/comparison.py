"""Whether the page contradicts the XML, as opposed to our having misread the page."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cached_property

from docproc.core.captions import find_captions
from docproc.core.einvoice.invoice import EInvoice
from docproc.core.einvoice.values import as_date, as_decimal, as_iban, plain
from docproc.core.identifiers import is_iban
from docproc.core.names import bare_name, fold
from docproc.core.page import Page
from docproc.core.record import Field, Reading
from docproc.core.schema import FIELDS, Kind, key_fields
from docproc.extraction.currency_signs import signs_in
from docproc.extraction.einvoice.matching import shows
from docproc.extraction.einvoice.places import Places
from docproc.extraction.numbers import has_cents, parse_number

_SHORTEST_NAME = 5  # letters, for a part of a name to stand for it


class Comparison:
    def __init__(self, invoice: EInvoice, pages: Sequence[Page], printed: Reading, sure: float) -> None:
        """`printed` is what the models make of the pages, and `sure` the confidence at which they are believed."""
        self._invoice, self._pages, self._printed, self._sure = invoice, pages, printed, sure
        self.places = Places(pages)

    def field(self, name: str) -> Field:
        """The XML's value, with the likeliest place that shows it."""
        value, read = self._invoice.fields[name], self._printed.fields.get(name)
        if read and read.text and shows(read.text, FIELDS[name], value):
            return Field(value, 1.0, read.text, read.page, read.box)
        shown = self._shown(name, value)
        return next((field for field in shown if self.places.is_captioned(field, name)), [*shown, Field(value, 1.0)][0])

    def disputed(self) -> list[str]:
        """The fields, and "type", on which the page says something else."""
        checks = dict.fromkeys(key_fields("invoice"), self._key_differs) | {
            "tax": self._tax_differs,
            "iban": self._iban_differs,
        }
        names = [name for name, differs in checks.items() if name in self._invoice.fields and differs(name)]
        return ["type", *names] if self._type_differs() else names

    def _key_differs(self, name: str) -> bool:
        read = self._printed.fields.get(name)
        read = read if read and read.text else None  # a currency that was only inferred contradicts nothing
        writings = list(self._writings(name))
        if read and any(_is_same(read, name, value) for value in writings):
            return False
        if read and name == "vendor_name" and self._is_last_line_of_name(read):
            return False
        shown = [field for value in writings for field in self._shown(name, value)]
        if not shown:
            return self._is_missed(name, read)
        if read is None:
            return False
        # The page has both values. The XML's may be there as something else, such as the subtotal or the due date.
        signs = (
            (read.confidence >= self._sure)
            + (not self._is_mentioned(name, read))
            + self.places.is_captioned(read, name)
            - any(self.places.is_captioned(field, name) for field in shown)
        )
        return signs >= 2

    def _is_last_line_of_name(self, read: Field) -> bool:
        """A long name runs over two lines, of which we may have read only the second."""
        name = self._invoice.fields["vendor_name"]
        printed = {fold(word.text) for page in self._pages for word in page.words}
        return fold(name).endswith(fold(read.value)) and printed.issuperset(filter(None, map(fold, name.split())))

    def _is_missed(self, name: str, read: Field | None) -> bool:
        """Whether a value that is nowhere on the pages should have been. A page that says nothing agrees."""
        texts = (word.text for page in self._pages for word in page.words)
        if name == "total":
            return read is not None or any(map(has_cents, texts))
        if name == "currency":
            return read is not None or any(not sign.isalpha() for text in texts for sign, _ in signs_in(text))
        if name == "vendor_name" and read and read.confidence < self._sure:
            # The name may be only in a logo.
            tax_id = self._invoice.fields.get("vendor_tax_id")
            return not (tax_id and self._shown("vendor_tax_id", tax_id))
        return read is not None

    def _tax_differs(self, name: str) -> bool:
        """A page may give only the tax at each rate, so its absence proves nothing."""
        read = self._printed.fields.get(name)
        return bool(read and read.confidence >= self._sure and self._is_foreign(name, read))

    def _iban_differs(self, name: str) -> bool:
        read = self._printed.fields.get(name)
        return bool(read and is_iban(read.value) and self._is_foreign(name, read))

    def _is_foreign(self, name: str, read: Field) -> bool:
        value = self._invoice.fields[name]
        if _is_same(read, name, value) or self._is_mentioned(name, read):
            return False
        if name == "iban":  # it may run over two lines
            return not any(fold(value) in fold(page.text) for page in self._pages) and not self._shown(name, value)
        return not (Decimal(value) and self._shown(name, value))

    def _type_differs(self) -> bool:
        kind, printed = self._invoice.type, self._printed
        if kind == {"receipt": "invoice"}.get(printed.type, printed.type):
            return False
        total = printed.fields.get("total")
        if kind == "invoice" and total and (parse_number(total.text or "") or 0) < 0:
            return True
        if all(doubt.code != "uncertain_type" for doubt in printed.doubts):
            # An invoice whose total is negative is a credit, whatever its heading.
            return not (kind == "credit_note" and self._prints_minus())
        lines = (line for page in self._pages[:1] for line in page.lines)
        named = {caption.meaning for line in lines for caption in find_captions([word.text for word in line.words])}
        return printed.type in named and kind not in named and not (kind == "credit_note" and self._prints_minus())

    def _prints_minus(self) -> bool:
        total = self._invoice.fields.get("total")
        return (
            any((parse_number(field.text or "") or 0) < 0 for field in self._shown("total", total)) if total else False
        )

    def _writings(self, name: str) -> Iterator[str]:
        fields = self._invoice.fields
        yield fields[name]
        if name == "vendor_name" and self._invoice.trading_name:
            yield self._invoice.trading_name
        if name == "total" and "rounding" in fields:
            yield plain(Decimal(fields[name]) + Decimal(fields["rounding"]))

    def _shown(self, name: str, value: str) -> list[Field]:
        return [span.field(value, 1.0) for span in self.places.find(FIELDS[name], value)]

    def _is_mentioned(self, name: str, read: Field) -> bool:
        """Whether the XML has what we read as something else, such as the amount due or the delivery date."""
        mentions = self._invoice.mentions
        if FIELDS[name] is Kind.AMOUNT:
            return abs(read.number) in self._mentioned_numbers
        if FIELDS[name] is Kind.DATE:
            return read.value in map(as_date, mentions)
        if name == "iban":
            return read.value in map(as_iban, mentions)
        # If we take the buyer for the vendor, the XML may as well have swapped them.
        others = mentions - {self._invoice.fields.get("customer_name", "")}
        return any(shows(text, FIELDS[name], read.value) for text in others)

    @cached_property
    def _mentioned_numbers(self) -> set[Decimal]:
        return {abs(number) for number in map(as_decimal, self._invoice.mentions) if number is not None}


def _is_same(read: Field, name: str, value: str) -> bool:
    kind = FIELDS[name]
    if kind is Kind.AMOUNT:
        return abs(read.number) == abs(Decimal(value)) or shows(read.text or "", kind, value)
    if name == "vendor_name":
        return shows(read.value, kind, value) or _is_short_for(read.value, value) or _is_short_for(value, read.value)
    # A word beside a number may have been read along with it.
    numerals = " ".join(word for word in read.value.split() if any(map(str.isdigit, word)))
    return any(shows(text, kind, value) for text in (read.value, read.text or "", numerals))


def _is_short_for(short: str, name: str) -> bool:
    """A logo has less than the registered name, but a name with its legal form is complete."""
    letters = fold(short)
    return len(letters) >= _SHORTEST_NAME and letters == bare_name(short) and fold(name).startswith(letters)
