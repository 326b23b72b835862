"""Printed numbers as decimals."""

import re
from collections.abc import Iterable
from decimal import Decimal

from babel.numbers import parse_decimal

_NUMBER = re.compile(r"\d+(?:(?:[.,]|['’´` ](?=\d{3}(?!\d)))\d+)*|(?<![\w.])[.,]\d\d(?!\d)")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:([.,' ])\d{2,3})*?[.,' ]\d{3}|\d*")
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_WITH_CENTS = re.compile(r"(?<![\d.,/:-])-?(?:\d{1,3}(?:[.,']\d{3})+|\d+)([.,])\d\d(?![\d/:%]|[.,-]\d)")
_MINUS = r"\-−–"
_LOCALE_WITH_MARK = {".": "en", ",": "de"}
_MOST_DIGITS = 15


def _printed_number(text: str) -> re.Match[str] | None:
    return max(_NUMBER.finditer(text), key=lambda match: len(match[0]), default=None)


def _close_up(text: str) -> str:
    """OCR often sees a space beside the decimal mark, or only the space where the mark has faded."""
    return re.sub(r"^(\D*\d+) (?=\d\d\D*$)", r"\1.", re.sub(r"(?<=\d) ?([.,]) ?(?=\d)", r"\1", text))


def parse_number(text: str, decimal_mark: str | None = None) -> Decimal | None:
    """The number in `text`, with its sign. `decimal_mark` is needed only for 1.234, which without it is 1234."""
    text = _close_up(text)
    if (match := _printed_number(text)) is None:
        return None
    printed = re.sub("[’´`]", "'", match[0])
    whole, mark, fraction = printed, ".", ""
    if last := re.fullmatch(r"(.*)([.,])(\d+)", printed):
        thousands = len(last[3]) == 3 and _groups_only(printed, last[2], decimal_mark)
        if not thousands:
            whole, mark, fraction = last.groups()
    digits = re.sub(r"\D", "", whole)
    if not _GROUPED.fullmatch(whole) or len(digits) > _MOST_DIGITS:
        return None
    value = parse_decimal(f"{digits or 0}{mark}{fraction}", locale=_LOCALE_WITH_MARK[mark])
    return -value if value and _is_negative(text[: match.start()], text[match.end() :]) else value


def _groups_only(printed: str, last_mark: str, decimal_mark: str | None) -> bool:
    if _EITHER_WAY.fullmatch(printed):
        return last_mark != decimal_mark
    marks = re.findall(r"\D", printed)
    return len(marks) > 1 and set(marks) == {last_mark}


def _is_negative(before: str, after: str) -> bool:
    bracketed = "(" in before and ")" in after
    # "12,-" is a round amount, and a row of dashes only leads the eye.
    signed = re.search(rf"(?<![{_MINUS}])[{_MINUS}] ?[^\d\s{_MINUS}]{{0,4}} ?$", before)
    return bracketed or bool(signed or re.match(rf" ?(?:[{_MINUS}](?![\w{_MINUS}])|CR\b)", after))


def reads_either_way(text: str) -> bool:
    """Whether the number is like 1.234, which is a thousand times as much in one country as in another."""
    match = _printed_number(text := _close_up(text))
    is_round = match and re.match(rf"[.,][{_MINUS}]", text[match.end() :])  # as in 1.089,-
    return bool(match and _EITHER_WAY.fullmatch(match[0]) and not is_round)


def has_cents(text: str) -> bool:
    return bool(_WITH_CENTS.search(text))


def decimal_mark_of(words: Iterable[str]) -> str | None:
    """The mark that the document's own amounts show, if they agree."""
    votes = {".": 0.0, ",": 0.0}
    for word in words:
        if match := _WITH_CENTS.search(word):
            votes[match[1]] += 1
        elif reads_either_way(word):
            votes["," if "." in word else "."] += 0.4  # usually thousands
    other, mark = sorted(votes, key=votes.__getitem__)
    return mark if votes[mark] >= 1 and votes[mark] > 1.5 * votes[other] else None
