"""What kind of word each is, by its looks and its checksum."""

import re

from docproc.core.identifiers import has_iban_form, has_vat_id_form, is_vat_id
from docproc.core.names import LEGAL_FORMS, fold
from docproc.core.page import Line
from docproc.extraction.currency_signs import signs_in
from docproc.extraction.dates import date_readings
from docproc.extraction.numbers import has_cents, parse_number

SHAPES = (
    "mark lower title upper legal_form currency web percent time zero cents negative grouped decimal "
    "digit short_number postcode long_number code date iban vat_id"
).split()
MONEY_SHAPES = {"cents", "negative", "grouped"}
NUMBER_SHAPES = {*MONEY_SHAPES, "decimal", "digit", "short_number", "postcode"}
_SHAPE_PATTERNS = [
    (name, re.compile(pattern))
    for name, pattern in {
        "web": r".*(\w@\w|www\.|https?:|\w\.(com|net|org)\b).*",
        "percent": r".*%\W*",
        "time": r"\d\d?:\d\d(:\d\d)?\w{0,2}",
        "grouped": r"\D{0,3}\d{1,3}([.,']\d{3})+\D{0,3}",
        "decimal": r"\W?\d+[.,]\d+\D{0,3}",
        "digit": r"[xX(]?\d[xX.)]?",
        "short_number": r"\W?\d{2,3}\W?",
        "postcode": r"\d{4,5},?",
        "long_number": r"#?\d+",
        "code": r".*\d.*",
    }.items()
]


def shapes_of(line: Line) -> list[str]:
    """An account, a tax id or a date may take several words, which then share its shape."""
    texts = [word.text for word in line.words]
    shapes = [_shape(text) for text in texts]
    for start in range(len(texts)):
        found = _identifier_shapes(texts[start : start + 9])
        shapes[start : start + len(found)] = found
    for length in (1, 2, 3, 4, 5):
        for start in range(len(texts) - length + 1):
            span = slice(start, start + length)
            fresh = not {"date", "iban", "vat_id", "cents", "long_number"} & set(shapes[span])
            if fresh and any(map(str.isdigit, texts[span][-1])) and date_readings(" ".join(texts[span])):
                shapes[span] = ["date"] * length
    return shapes


def _identifier_shapes(texts: list[str]) -> list[str]:
    """One for each word of the IBAN or VAT id that the words start with.

    The form is enough: one with a wrong checksum must be found too, so that it can be reported.
    """
    if re.match(r"\(?(?:[A-Z]{2,3}(?:[\d-]|$)|[A-Z]{2}[A-Z]\d)", texts[0]):
        runs = {length: "".join(texts[:length]) for length in range(len(texts), 0, -1) if fold(texts[length - 1])}
        for shape, holds in (("iban", has_iban_form), ("vat_id", is_vat_id), ("vat_id", has_vat_id_form)):
            for length, joined in runs.items():
                if 8 <= len(joined) <= 40 and sum(map(str.isdigit, joined)) >= 6 and holds(joined):
                    return [shape] * length
    return []


def _shape(text: str) -> str:
    if has_cents(text) and sum(map(str.isalpha, text)) <= 4 and "%" not in text:
        number = parse_number(text)
        return "zero" if not number else "negative" if number < 0 else "cents"
    for name, pattern in _SHAPE_PATTERNS:
        if pattern.fullmatch(text):
            return name
    if (signs := signs_in(text)) and len(signs[0][0]) >= len(text) - 2 and text.lower() != "r":
        return "currency"
    if fold(text) in LEGAL_FORMS and not (text.isalpha() and text.islower()):
        return "legal_form"
    return "upper" if text.isupper() else "lower" if text.islower() else "title" if fold(text) else "mark"
