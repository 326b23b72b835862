"""Currency signs and codes."""

import re
from datetime import date
from functools import cache

from babel.core import get_global
from babel.numbers import get_territory_currencies

# A sign and the currencies that it may stand for. Where there are several, the vendor's country decides.
_SIGNS = {
    "€": "EUR", "euro": "EUR", "euros": "EUR", "eur": "EUR", "£": "GBP", "₹": "INR", "₩": "KRW", "₺": "TRY",
    "₪": "ILS", "฿": "THB", "₱": "PHP", "₫": "VND", "₽": "RUB", "₴": "UAH", "₦": "NGN", "¥": "JPY CNY", "￥": "JPY CNY",
    "$": "USD CAD AUD NZD SGD HKD MXN ARS CLP COP TWD", "us$": "USD", "$us": "USD", "a$": "AUD", "au$": "AUD",
    "c$": "CAD", "ca$": "CAD", "can$": "CAD", "nz$": "NZD", "s$": "SGD", "hk$": "HKD", "mx$": "MXN", "r$": "BRL",
    "nt$": "TWD", "rm": "MYR", "rp": "IDR", "rs": "INR PKR LKR NPR", "₨": "INR PKR LKR NPR", "rmb": "CNY",
    "zł": "PLN", "zl": "PLN", "kč": "CZK", "kc": "CZK", "kn": "HRK", "ft": "HUF", "lei": "RON", "tl": "TRY",
    "kr": "SEK NOK DKK ISK", "sfr": "CHF", "fr": "CHF", "r": "ZAR",
}  # fmt: skip
# These are also words, units or tax letters, so they count only where the country agrees.
NEEDS_COUNTRY = frozenset({"r", "fr", "ft", "kn", "tl", "all", "top", "cup", "pen", "mad", "gel", "bob", "sos", "mop"})
_SIGN = re.compile(r"\$US|(?:(?<![^\W\d])[A-Za-z]{1,3})?\$|[€£₹₩₺₪฿₱₫₽₴₦¥￥₨]|[^\W\d_]+")


@cache
def _codes() -> frozenset[str]:
    """The currencies that some country has used since the euro came."""
    since = date(2003, 1, 1)
    territories = get_global("territory_currencies")
    return frozenset(code for land in territories for code in get_territory_currencies(land, since, date.max))


def signs_in(text: str) -> list[tuple[str, tuple[str, ...]]]:
    """Each currency sign or code in `text`, with the currencies that it may stand for."""
    found: list[tuple[str, tuple[str, ...]]] = []
    for sign in _SIGN.findall(text):
        if sign in _codes():
            found.append((sign, (sign,)))
        elif codes := _SIGNS.get(sign.lower()) or (sign.endswith("$") and _SIGNS["$"]):
            found.append((sign, tuple(codes.split())))
    return found


def currency_of(country: str, day: date | None) -> str | None:
    return next(reversed(get_territory_currencies(country, day or date.max)), None)


@cache
def countries_using(code: str) -> tuple[str, ...]:
    territories = get_global("territory_currencies")
    return tuple(land for land in territories if code in get_territory_currencies(land, date(2015, 1, 1), date.max))
