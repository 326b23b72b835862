"""Who a document is from and to, and its numbers: the fields that need no locale."""

import re
from collections.abc import Callable

from rapidfuzz import fuzz

from docproc.core.identifiers import compact, is_iban, is_vat_id
from docproc.core.names import LEGAL_FORMS, bare_name, fold
from docproc.extraction.candidates import Candidate, candidates, parse_document_number, parse_identifier, parse_text
from docproc.extraction.captions import meanings_beside
from docproc.extraction.confidence import Choice
from docproc.extraction.spans import Tagging

_GIVEN = 0.4  # below this, an optional field is taken to be absent


def identity(tagging: Tagging) -> dict[str, Choice]:
    def runs(label: str, parse: Callable[[str], str | None]) -> list[Candidate]:
        return candidates(tagging.runs(label), parse, key=fold)

    def names(label: str) -> list[Candidate]:
        return candidates(tagging.blocks(label), _parse_name, key=fold)

    found = {
        "vendor_name": _name(names("vendor_name"), least=0.05),
        "vendor_address": _fullest(names("vendor_address")),
        "customer_name": _name(names("customer_name"), least=_GIVEN),
        "vendor_tax_id": _checked(runs("vendor_tax_id", _parse_tax_id), is_vat_id),
        "iban": _checked(candidates(tagging.blocks("iban"), _parse_iban), is_iban),
        "invoice_number": _number(runs("invoice_number", parse_document_number)),
        "po_number": likeliest(runs("po_number", parse_identifier)),
        "payment_reference": likeliest(runs("payment_reference", parse_document_number)),
    }
    return {name: choice for name, choice in found.items() if choice}


def likeliest(found: list[Candidate], least: float = _GIVEN, confirmations: float = 0) -> Choice | None:
    if not found or found[0].probability < least:
        return None
    return Choice(found[0], found[1].probability if found[1:] else 0, confirmations)


def _number(found: list[Candidate]) -> Choice | None:
    captioned = bool(found) and any(
        meanings_beside(span.page, span.lines[0]) & {"invoice_number", "invoice", "credit_note", "receipt"}
        for span in found[0].spans
    )
    return likeliest(found, 0.05, captioned)


def _checked(found: list[Candidate], is_valid: Callable[[str], bool]) -> Choice | None:
    """A value with the right checksum wins over a likelier misreading. Several accounts are all the vendor's."""
    valid = [candidate for candidate in found if candidate.probability >= 0.15 and is_valid(candidate.value)]
    tagged = [candidate for candidate in valid if candidate.probability >= 0.9 * valid[0].probability]
    first = sorted(tagged, key=lambda candidate: min(span.row for span in candidate.spans))[:1]
    return likeliest(first, 0, confirmations=1) or likeliest(found)


def _parse_name(text: str) -> str | None:
    """A bracket that is never closed opens what follows the name, such as its registration number."""
    return parse_text(re.sub(r"(?<=\w{3}) \([^()\s]*$", "", text))


def _parse_tax_id(text: str) -> str | None:
    value = compact(text)
    return value if sum(map(str.isdigit, value)) >= 5 else None


def _parse_iban(text: str) -> str | None:
    match = re.search(r"[A-Z]{2}[\dO]{2}[A-Z\d]{11,30}", compact(text).removeprefix("IBAN"))
    if match is None:
        return None
    # The next word, such as the BIC, is sometimes tagged along.
    return next(filter(is_iban, (match[0][:length] for length in range(len(match[0]), 14, -1))), match[0])


def _has_legal_form(name: str) -> bool:
    words = [fold(word) for word in name.split()]
    return any("".join(words[at:stop]) in LEGAL_FORMS for at in range(1, len(words)) for stop in (at + 1, len(words)))


def _same_party(one: str, other: str) -> bool:
    """A logo often shows only part of the legal name."""
    shorter, longer = sorted((bare_name(one), bare_name(other)), key=len)
    return len(shorter) > 1 and fuzz.partial_ratio(shorter, longer) >= 85


def _name(found: list[Candidate], least: float) -> Choice | None:
    """The party with the most support, by its fullest and most legible spelling."""
    found = [candidate for candidate in found if len(bare_name(candidate.value)) > 1]
    if not found or found[0].probability < least:
        return None

    def merit(candidate: Candidate) -> float:
        echoes = sum(other.probability for other in found if _same_party(candidate.value, other.value))
        legibility = max(span.legibility for span in candidate.spans)
        weight = 1 + 0.5 * _has_legal_form(candidate.value) + 0.1 * legibility + 0.05 * min(len(candidate.spans), 3)
        return candidate.probability * weight + 0.1 * min(echoes, 3) + 0.001 * len(candidate.value)

    best = max(found, key=merit)
    rivals = [other for other in found if not _same_party(best.value, other.value)]
    # A brand beside the legal name is no rival; another company is.
    weights = [1 if _has_legal_form(other.value) or not _has_legal_form(best.value) else 0.2 for other in rivals]
    rival = max((other.probability * weight for other, weight in zip(rivals, weights, strict=True)), default=0)
    echoed = any(other is not best and other.probability > 0.5 and other not in rivals for other in found)
    return Choice(best, rival, _has_legal_form(best.value) + echoed)


def _fullest(found: list[Candidate]) -> Choice | None:
    likely = [candidate for candidate in found if candidate.probability >= max(0.25, 0.7 * found[0].probability)]
    return likeliest(sorted(likely, key=lambda c: -c.probability * min(len(c.spans[0].words), 12))[:1], least=0)
