"""Values of each kind in any text, for fields that have no rules of their own and for what a reviewer points at."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from docproc.core.names import fold
from docproc.core.page import Page
from docproc.core.schema import Kind
from docproc.extraction.candidates import candidates, parse_text
from docproc.extraction.confidence import Choice, likeliest
from docproc.extraction.currency_signs import signs_in
from docproc.extraction.dates import date_readings, parse_time
from docproc.extraction.locale import Locale
from docproc.extraction.numbers import parse_number
from docproc.extraction.spans import Span, Tagging

_MOST_WORDS = 12


def meanings(text: str, kind: Kind, locale: Locale) -> list[str]:
    """Each value that the text may stand for."""
    match kind:
        case Kind.DATE:
            return [day.isoformat() for day in locale.date_choices(text)]
        case Kind.TIME:
            return [clock.isoformat("seconds" if clock.second else "minutes")] if (clock := parse_time(text)) else []
        case Kind.CURRENCY:
            codes = [code for word in text.split() for _, codes in signs_in(word) for code in codes]
            return [code for code in codes if code in locale.currencies(None)] or codes
        case Kind.AMOUNT | Kind.NUMBER:
            return [] if (number := parse_number(text, locale.decimal_mark)) is None else [f"{number:f}"]
    return [value] if (value := parse_text(text)) else []


def choose_custom(tagging: Tagging, name: str, kind: Kind, locale: Locale) -> Choice | None:
    """A text that may mean two things gives no value."""

    def parse(text: str) -> str | None:
        found = meanings(text, kind, locale)
        return found[0] if len(found) == 1 else None

    return likeliest(candidates(tagging.blocks(name) if kind is Kind.TEXT else tagging.runs(name), parse))


def places_of(value: str, kind: Kind, pages: Sequence[Page]) -> Iterator[Span]:
    """In each line that shows the value, the fewest words that do."""
    for page in pages:
        for index, line in enumerate(page.lines):
            words = line.words
            runs = (words[at : at + n] for n in range(1, _MOST_WORDS + 1) for at in range(len(words) - n + 1))
            if run := next((run for run in runs if shows(" ".join(word.text for word in run), kind, value)), None):
                yield Span(page, run, (index,) * len(run), 1, True)


def shows(text: str, kind: Kind, value: str) -> bool:
    if kind in (Kind.AMOUNT, Kind.NUMBER):
        return any(abs(parse_number(text, mark) or 0) == abs(Decimal(value)) != 0 for mark in ".,")
    if kind is Kind.DATE:
        return value in map(str, date_readings(text).values())
    return fold(text) == fold(value) != ""
