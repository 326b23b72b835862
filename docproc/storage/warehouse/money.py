"""Exact amounts in any database.

SQLite has no decimal type and sums text as floats. So an amount is kept as the text of its decimal, and again as a
whole number of ten-thousandths, which holds every currency's smallest unit and sums exactly.
"""

from decimal import Decimal, InvalidOperation

from sqlalchemy import Dialect, Numeric, Text, TypeDecorator
from sqlalchemy.types import TypeEngine

PLACES = 4
MOST_DIGITS = 12  # before the point; leaves a 64-bit integer room for sums


class ExactDecimal(TypeDecorator[Decimal]):
    impl = Text
    cache_ok = True

    def load_dialect_impl(self, dialect: Dialect) -> TypeEngine[str] | TypeEngine[Decimal]:
        return Text() if dialect.name == "sqlite" else Numeric()

    def process_bind_param(self, value: Decimal | None, dialect: Dialect) -> str | Decimal | None:
        return f"{value:f}" if value is not None and dialect.name == "sqlite" else value

    def process_result_value(self, value: str | Decimal | None, dialect: Dialect) -> Decimal | None:
        return None if value is None else Decimal(value)


def to_decimal(text: str) -> Decimal | None:
    """None for a misreading that is no number, or one of more digits than a database may hold."""
    try:
        number = Decimal(text)
    except InvalidOperation:
        return None
    return number if number.is_finite() and abs(number.adjusted()) < 100 else None


def to_e4(amount: Decimal | None) -> int | None:
    """None where the integer would not be exact. Validation sends such a document to review."""
    if amount is None or abs(amount) >= 10**MOST_DIGITS:
        return None
    scaled = amount.scaleb(PLACES)
    return int(scaled) if scaled == int(scaled) else None


def from_e4(e4: int, least_places: int) -> Decimal:
    amount = Decimal(e4).scaleb(-PLACES)
    shortened = (round(amount, places) for places in range(least_places, PLACES))
    return next((short for short in shortened if short == amount), amount)
