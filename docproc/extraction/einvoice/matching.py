"""Whether some printed text shows a value that is known."""

import re
from decimal import Decimal
from functools import lru_cache

from rapidfuzz import fuzz

from docproc.core.names import bare_name, fold
from docproc.core.schema import Kind
from docproc.extraction.currency_signs import signs_in
from docproc.extraction.dates import date_readings, parse_time
from docproc.extraction.numbers import parse_number

_LOOKALIKES = str.maketrans("oil", "011")
_GLUED_CAPTION = re.compile(r"^[^\W\d]+[.:#°º]+")
_ALIKE = 90


def shows(text: str, kind: Kind, value: str) -> bool:
    """Whether `text` is `value` in some locale's writing. Signs are ignored, as credits are printed either way."""
    match kind:
        case Kind.AMOUNT | Kind.NUMBER:
            return abs(Decimal(value)) in numbers_in(text)
        case Kind.DATE:
            return value in _dates_in(text)
        case Kind.TIME:
            return ":" in text and (clock := parse_time(text)) is not None and clock.isoformat().startswith(value)
        case Kind.CURRENCY:
            return any(value in codes for _, codes in signs_in(text))
        case Kind.IDENTIFIER:
            return _glyphs(value) in (_glyphs(text), _glyphs(_GLUED_CAPTION.sub("", text)))
        case Kind.TEXT:
            return fuzz.ratio(_bare(text), _bare(value)) >= _ALIKE


@lru_cache(maxsize=50_000)
def numbers_in(text: str) -> frozenset[Decimal]:
    """Without sign, and both ways where 1.234 can be read in two."""
    if not any(map(str.isdigit, text)):
        return frozenset()
    return frozenset(abs(number) for mark in ".," if (number := parse_number(text, mark)) is not None)


@lru_cache(maxsize=50_000)
def _dates_in(text: str) -> frozenset[str]:
    if not any(map(str.isdigit, text)):
        return frozenset()
    # Croatian and Polish give one name to two months.
    return frozenset(day.isoformat() for language in ("hr", "pl") for day in date_readings(text, language).values())


@lru_cache(maxsize=50_000)
def _glyphs(text: str) -> str:
    return fold(text).translate(_LOOKALIKES) or text


@lru_cache(maxsize=50_000)
def _bare(name: str) -> str:
    return bare_name(name) or name
