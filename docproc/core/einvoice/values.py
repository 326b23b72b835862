"""The text of an XML element as a record's value. Each function gives None for text that is no such value."""

import re
from contextlib import suppress
from datetime import date, time
from decimal import Decimal

from docproc.core.identifiers import compact

_DECIMAL = re.compile(r"[+-]?(?:\d{1,18}(?:\.\d{0,30})?|\.\d{1,30})", re.ASCII)
_DATE = re.compile(r"(\d{4})-?(\d\d)-?(\d\d)(?:[T \d+Z-].*)?", re.ASCII)
_TIME = re.compile(r"(?:\d{8}|[\d-]{10}T|(?=\d\d:))(\d\d):?(\d\d):?(\d\d)?", re.ASCII)


def as_text(raw: str) -> str:
    return " ".join(raw.split())


def as_name(raw: str) -> str:
    """ZUGFeRD 1's basic profile has no place for a party's ids, so they are lines of its name."""
    return as_text(" ".join(line for line in raw.splitlines() if not re.search(r"\d{5}\s*$", line)) or raw)


def as_decimal(raw: str) -> Decimal | None:
    return Decimal(raw) if _DECIMAL.fullmatch(raw) else None


def as_date(raw: str) -> str | None:
    if match := _DATE.fullmatch(raw):
        with suppress(ValueError):
            return date(*map(int, match.groups())).isoformat()
    return None


def as_time(raw: str) -> str | None:
    """Midnight is what programs write for no time."""
    if match := _TIME.match(raw):
        with suppress(ValueError):
            clock = time(int(match[1]), int(match[2]), int(match[3] or 0))
            return clock.isoformat("seconds" if clock.second else "minutes") if clock != time() else None
    return None


def as_iban(raw: str) -> str | None:
    """One that is mistyped is kept, for its checksum to fail. A national account number is none."""
    account = compact(raw).removeprefix("IBAN")
    return account if re.fullmatch(r"[A-Z]{2}\d\d[A-Z\d]{8,}", account) else None


def as_tax_id(raw: str) -> str | None:
    return compact(raw) if any(map(str.isdigit, raw)) else None


def plain(number: Decimal) -> str:
    return f"{number if number else abs(number):f}"
