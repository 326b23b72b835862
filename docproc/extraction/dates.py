"""Printed dates and times."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, time
from functools import cache

from babel.dates import get_month_names

from docproc.core.names import fold
from docproc.core.vendors import Order

_LANGUAGES = "en de de_AT fr es it nl pt pl cs sk hr sl sv da nb fi hu ro tr id ms".split()
_YEAR = r"(?:19|20)\d\d"
# A time is often printed hard against the year.
_END = r"(?:(?!\d|\.\d\d\.)|(?=\d\d:\d\d))"
_NUMERIC = re.compile(rf"(?<!\d)(?<!\d[./-])({_YEAR}|\d\d?) ?([./-]) ?(\d\d?) ?[./-] ?({_YEAR}|\d\d?){_END}")
_SPACED = re.compile(rf"(?<!\d)({_YEAR}|\d\d)( )(\d\d) ({_YEAR}|\d\d){_END}")
_NORDIC = re.compile(rf"(?<![\d/])(\d\d?)(/)(\d\d?) ({_YEAR}){_END}")  # 20/1 2019
_COMPACT = re.compile(rf"(?<!\S)(?:({_YEAR})(\d\d)(\d\d)|(\d\d)(\d\d)({_YEAR}))(?![\w/-])")
_WORD, _GAP, _DAY = r"([^\W\d_]{3,12})", r"[\s.,/'-]*(?:(?:de|del|of)\s+)?", r"(\d\d?)(?:st|nd|rd|th|er|º|°)?"
_NAMED = (
    ("ymd", re.compile(rf"(?<!\d)({_YEAR}){_GAP}{_WORD}{_GAP}{_DAY}(?!\d)", re.I)),
    ("dmy", re.compile(rf"(?<!\d){_DAY}{_GAP}{_WORD}{_GAP}({_YEAR}|\d\d){_END}", re.I)),
    ("mdy", re.compile(rf"{_WORD}{_GAP}{_DAY}[\s.,/'-]+({_YEAR}|\d\d(?!/\d)){_END}", re.I)),
)
_TIME = re.compile(r"(\d\d?) ?[:h.] ?(\d\d)(?:[:.](\d\d))?(?![\d/]) ?([ap](?=\.?m))?", re.I)


@cache
def _months() -> dict[str, dict[str, int]]:
    """Each month name with its number in each language: "listopad" is 10 in Croatian and 11 in Polish."""
    months: dict[str, dict[str, int]] = defaultdict(dict)
    for language in _LANGUAGES:
        for width in ("wide", "abbreviated"):
            for context in ("format", "stand-alone"):
                for number, name in get_month_names(width, context, language).items():
                    months[fold(name)].setdefault(language, number)
    return dict(months) | {"feber": {"de": 2}}


def _month(word: str, language: str | None) -> int | None:
    numbers = _months().get(fold(word), {})
    return numbers.get(language or "en") or next(iter(numbers.values()), None)


def _date(year: str, month: str | int, day: str) -> date | None:
    with suppress(ValueError):
        return datetime.strptime(f"{year} {month} {day}", "%Y %m %d" if len(year) == 4 else "%y %m %d").date()
    return None


def date_readings(text: str, language: str | None = None) -> dict[Order, date]:
    """Every way in which the first date in `text` can be read, by the order of its parts."""
    for order, pattern in _NAMED:
        for match in pattern.finditer(text):
            part = dict(zip(order, match.groups(), strict=True))
            if (month := _month(part["m"], language)) and (named := _date(part["y"], month, part["d"])):
                return {"YMD": named}
    if match_numeric := _NUMERIC.search(text) or _SPACED.search(text) or _NORDIC.search(text):
        first, mark, second, third = match_numeric.groups()
    elif match_compact := _COMPACT.search(text):
        mark, (first, second, third) = "", filter(None, match_compact.groups())
    else:
        return {}
    readings: dict[Order, date | None] = {}
    if len(first) < 4 and len(third) > 1:
        readings["DMY"] = _date(third, second, first)
        # Nobody writes the month first with dots, unless the day cannot be a month.
        if mark != "." or not readings["DMY"]:
            readings["MDY"] = _date(third, first, second)
    if len(first) > 1 and len(third) < 4:
        readings["YMD"] = _date(first, second, third)
    return {order: day for order, day in readings.items() if day}


def order_shown_by(words: Iterable[str]) -> Order | None:
    """The order that a document's own dates prove, such as day first by 25/03/2026.

    Only whole words count, since document numbers often hold a date in another order.
    """
    proven = set()
    for word in words:
        if match := _NUMERIC.fullmatch(word.strip("().,;:")):
            orders = set(date_readings(word))
            # With a short year, 25/03/26 is taken for day first, but 25-03-26 may be either.
            orders -= {"YMD"} if match[2] != "-" or len(match[1]) == 4 else set()
            if len(orders) == 1 and match[2] != ".":
                proven |= orders
    return proven.pop() if len(proven) == 1 else None


def parse_time(text: str) -> time | None:
    if (match := _TIME.search(_NUMERIC.sub(" ", text) if ":" in text else text)) is None:
        return None
    hour, half = int(match[1]), (match[4] or "").lower()
    if half and hour <= 12:
        hour = hour % 12 + (12 if half == "p" else 0)
    with suppress(ValueError):
        return time(hour, int(match[2]), int(match[3] or 0))
    return None
