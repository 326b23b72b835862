"""Values as people type them. One that may mean two things is refused, with both."""

import re
import unicodedata
from collections.abc import Sequence

from babel.numbers import get_currency_precision, is_currency

from docproc.core.errors import UsageError
from docproc.core.identifiers import compact
from docproc.core.schema import Kind
from docproc.extraction.locale import Locale
from docproc.extraction.numbers import parse_number, reads_either_way
from docproc.extraction.values import meanings
from docproc.storage.warehouse.money import to_decimal, to_e4

_ANYWHERE = Locale(None, (), None, None)
_PLAIN = re.compile(r"-?[0-9]{1,18}(\.[0-9]{1,18})?")
_AFFIX = r"(?:[A-Z]{3}|[^\w.,]){0,4}"
_NUMBER = re.compile(rf"{_AFFIX}[0-9.,'’ ]+{_AFFIX}")
_EXAMPLES = {
    Kind.DATE: "2026-03-17",
    Kind.TIME: "14:05",
    Kind.CURRENCY: "EUR",
    Kind.AMOUNT: "1290.00",
    Kind.NUMBER: "2.5",
}
_LONGEST = 2000


class UnclearValueError(UsageError):
    def __init__(self, name: str, message: str, choices: Sequence[str] = ()) -> None:
        super().__init__(f"{name}: {message}")
        self.name, self.message, self.choices = name, message, choices


def value_of(name: str, typed: str, kind: Kind, currency: str | None) -> str:
    """`name` is the field's, or one like line_items.0.amount."""
    text = " ".join(unicodedata.normalize("NFC", typed).split())
    if len(text) > _LONGEST:
        raise UnclearValueError(name, f"a value has at most {_LONGEST} characters")
    choices = list(dict.fromkeys(_choices(name, text, kind, currency)))
    if not choices:
        raise UnclearValueError(name, f"{text!r} cannot be read; write it like {_EXAMPLES[kind]}")
    if len(choices) > 1:
        raise UnclearValueError(name, f"{text} may be {' or '.join(choices[:4])}", choices[:4])
    return choices[0]


def _choices(name: str, text: str, kind: Kind, currency: str | None) -> list[str]:
    if kind in (Kind.TEXT, Kind.IDENTIFIER):
        return [compact(text) or text if name in ("iban", "vendor_tax_id") else text]
    if kind is Kind.CURRENCY and is_currency(text.upper()):
        return [text.upper()]
    if kind not in (Kind.AMOUNT, Kind.NUMBER):
        return meanings(text, kind, _ANYWHERE)
    has_thousandths = kind is Kind.NUMBER or get_currency_precision(currency or "") == 3
    if _PLAIN.fullmatch(text) and (has_thousandths or not reads_either_way(text)):
        choices = [text]
    else:
        numbers = (parse_number(text, mark) for mark in ".,") if _NUMBER.fullmatch(text) else ()
        # With a fourth decimal, the smaller reading can be typed in as it is offered.
        choices = [f"{n:f}" + "0" * reads_either_way(f"{n:f}") for n in numbers if n is not None]
    return [each for each in choices if kind is Kind.NUMBER or to_e4(to_decimal(each)) is not None]
