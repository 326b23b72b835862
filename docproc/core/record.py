"""What docproc says about one document."""

import hashlib
from decimal import Decimal
from enum import StrEnum

from msgspec import Struct

from docproc.core.page import Box


class Status(StrEnum):
    ACCEPTED = "accepted"
    REVIEW = "review"
    DUPLICATE = "duplicate"
    FILED = "filed"
    REJECTED = "rejected"


class Reason(Struct, frozen=True, omit_defaults=True):
    code: str
    message: str
    overridden: bool = False  # a person accepted the document in spite of it


class Field(Struct, frozen=True, omit_defaults=True):
    """A value and where it was printed. One that was inferred, such as a locale's currency, has no place."""

    value: str  # a plain decimal, an ISO 8601 date or time, an ISO 4217 code, or text
    confidence: float
    text: str | None = None
    page: int | None = None
    box: Box | None = None
    corrected: bool = False  # a person gave it

    @property
    def number(self) -> Decimal:
        return Decimal(self.value)


Fields = dict[str, Field]


def values_of(fields: Fields) -> dict[str, str]:
    return {name: field.value for name, field in fields.items()}


class Sentence(Struct, frozen=True):
    """One of those that a long document's class rests on."""

    text: str
    page: int
    weight: float


class Pair(Struct, frozen=True):
    """A question on a form, and an answer to it."""

    key: Field
    value: Field


class Reading(Struct, frozen=True):
    """What extraction makes of a document's pages, before validation judges it."""

    type: str  # a payable type, or "not_payable" for a quote, an order, a pro forma and the like
    fields: Fields
    line_items: tuple[Fields, ...] = ()
    taxes: tuple[Fields, ...] = ()
    doubts: tuple[Reason, ...] = ()  # each sends the document to review
    explanation: tuple[Sentence, ...] = ()
    pairs: tuple[Pair, ...] = ()
    vendor_id: str | None = None


class Record(Struct, frozen=True, omit_defaults=True):
    id: str
    source: str
    pages: tuple[int, ...]
    type: str | None  # None for a rejected file
    status: Status
    reasons: tuple[Reason, ...]
    fields: Fields
    line_items: tuple[Fields, ...]
    taxes: tuple[Fields, ...] = ()
    warnings: tuple[Reason, ...] = ()
    duplicate_of: str | None = None
    explanation: tuple[Sentence, ...] = ()
    pairs: tuple[Pair, ...] = ()
    vendor_id: str | None = None  # of a listed or reviewed vendor
    reviewed_by: str | None = None
    engine: str | None = None  # what read its pages: "text-layer", "ppocr", "tesseract", or several joined by "+"


def record_id(location: str, content_hash: str, first_page: int) -> str:
    identity = f"{location}\0{content_hash}\0{first_page}"
    return hashlib.sha256(identity.encode(errors="surrogateescape")).hexdigest()[:32]
