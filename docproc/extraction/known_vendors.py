"""What knowing its vendor does for a reading."""

from collections.abc import Sequence

from msgspec.structs import replace

from docproc.core.identifiers import compact, is_iban
from docproc.core.names import bare_name, fold, same_party
from docproc.core.page import Page
from docproc.core.record import Field, Reading, Reason, values_of
from docproc.core.schema import PAYABLE_TYPES
from docproc.core.vendors import Match, Vendors

_CERTAIN = 0.99
_KNOWN_NAME = 10  # times the odds that a name is the vendor's


def with_vendor(reading: Reading, pages: Sequence[Page], vendors: Vendors, sure: float) -> Reading:
    match = vendors.identify(values_of(reading.fields)) if reading.type in PAYABLE_TYPES else None
    if match is None:
        return reading
    name, iban = _name(reading.fields.get("vendor_name"), match, pages, sure), reading.fields.get("iban")
    doubts = reading.doubts
    if iban and is_iban(iban.value) and match.ibans and compact(iban.value) not in match.ibans:
        known = ", ".join(sorted(match.ibans)[:3])
        doubts += (Reason("new_iban", f"{iban.value} is new for this vendor, which is known with {known}"),)
    return replace(
        reading,
        fields={"vendor_name": name} | reading.fields | {"vendor_name": name},
        doubts=doubts,
        vendor_id=match.id,
    )


def _name(read: Field | None, match: Match, pages: Sequence[Page], sure: float) -> Field:
    """A name that was read with confidence stays, unless a reviewer has spelt it otherwise."""
    if read and match.by == {"vendor_name"}:
        odds = _KNOWN_NAME * read.confidence
        return replace(
            read, confidence=max(read.confidence, round(min(odds / (odds + 1 - read.confidence), _CERTAIN), 4))
        )
    if read and same_party(read.value, match.name):
        stays = read.confidence >= sure and not match.is_named_in_review
        return read if stays else replace(read, value=match.name, confidence=_CERTAIN)
    is_printed = len(bare := bare_name(match.name)) > 3 and any(bare in fold(page.text) for page in pages)
    if read and read.confidence >= sure and not match.is_named_in_review:
        return read
    # One identifier that nothing bears out may be another party's.
    is_borne_out = is_printed or len(match.by) > 1 or (read is None and not match.is_named_in_review)
    return Field(match.name, _CERTAIN if is_borne_out else 0.5)
