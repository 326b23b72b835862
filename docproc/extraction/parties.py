"""The vendor's and the customer's names, and the vendor's address."""

import re

from docproc.core.names import fold, same_party
from docproc.extraction.candidates import Candidate, candidates, parse_text
from docproc.extraction.confidence import Choice, likeliest
from docproc.extraction.party_names import has_legal_form, names
from docproc.extraction.spans import Tagging
from docproc.extraction.vendor import choose_vendor, fullest_spelling, party_spellings


def parties(tagging: Tagging) -> dict[str, Choice | None]:
    vendors, customers = (names(tagging, label) for label in ("vendor_name", "customer_name"))
    vendor = choose_vendor(tagging, vendors, customers)
    others = [other for other in customers if not (vendor and same_party(other.value, vendor.candidate.value))]
    return {
        "vendor_name": vendor,
        "customer_name": _customer(others or customers),
        "vendor_address": _fullest(candidates(tagging.blocks("vendor_address"), _parse_address, key=fold)),
    }


def _customer(found: list[Candidate]) -> Choice | None:
    """A company rather than the person there who is addressed."""
    spellings = (fullest_spelling(party) for party in party_spellings(found))
    return likeliest(sorted(spellings, key=lambda name: -name.probability * (1 + 0.4 * has_legal_form(name.value))))


def _parse_address(text: str) -> str | None:
    """Without the telephone number that may follow it with no caption."""
    return parse_text(re.sub(r" [+(]?0\d{1,3}\)? ?-? ?\d{3,4} ?\d{4}\W*$", "", text))


def _fullest(found: list[Candidate]) -> Choice | None:
    likely = [candidate for candidate in found if candidate.probability >= max(0.25, 0.7 * found[0].probability)]
    return likeliest(sorted(likely, key=lambda c: -c.probability * min(len(c.spans[0].words), 12))[:1], least=0)
