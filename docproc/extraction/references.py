"""A document's own number, and the accounts, tax ids and orders that it refers to."""

import re
from collections.abc import Callable
from dataclasses import replace

from docproc.core.captions import find_captions
from docproc.core.identifiers import compact, has_iban_form, has_vat_id_form, is_iban, is_vat_id
from docproc.core.names import fold
from docproc.extraction.candidates import Candidate, Parse, candidates
from docproc.extraction.confidence import Choice, likeliest
from docproc.extraction.proposals import after_captions
from docproc.extraction.spans import Span, Tagging


def references(tagging: Tagging) -> dict[str, Choice | None]:
    def runs(label: str, parse: Parse) -> list[Candidate]:
        return candidates(tagging.runs(label), parse, key=fold)

    proposed = [span.part(0, 1) for span in after_captions(tagging, "invoice_number", 0.1)]
    tagged = map(_with_series, tagging.runs("invoice_number", least=0.05))
    numbers = candidates(tagged, _parse_number, key=fold)
    return {
        "vendor_tax_id": _checked(runs("vendor_tax_id", _parse_tax_id), is_vat_id, has_vat_id_form),
        "iban": _checked(candidates(tagging.blocks("iban"), _parse_iban), is_iban, has_iban_form),
        "invoice_number": _number(numbers or candidates(proposed, _parse_number)),
        "po_number": likeliest(runs("po_number", _parse_reference)),
        "payment_reference": likeliest(runs("payment_reference", _parse_number)),
    }


def _with_series(span: Span) -> Span:
    """The capitals before a number, as in "FA 2026/17", are its series."""
    words = span.page.lines[span.lines[0]].words
    at = words.index(span.words[0])
    before = words[at - 1].text if at else ""
    if re.fullmatch("[A-Z]{1,3}", before) and span.text[0].isdigit() and not find_captions([before]):
        return replace(span, words=(words[at - 1], *span.words), lines=span.lines[:1] + span.lines)
    return span


def _number(found: list[Candidate]) -> Choice | None:
    def placed(candidate: Candidate) -> float:
        titled = candidate.captions & {"invoice", "credit_note", "receipt"}
        return 1 if titled or "invoice_number" in candidate.captions else 0.3 * ("number" in candidate.captions)

    ranked = sorted(found, key=lambda candidate: -candidate.probability * (1 + placed(candidate) / 2))
    return likeliest(ranked, 0, placed(ranked[0])) if ranked else None


def _checked(found: list[Candidate], is_valid: Callable[[str], bool], has_form: Callable[[str], bool]) -> Choice | None:
    """The right checksum, or else the right form, wins over a likelier candidate. Of several, the first is taken."""
    for holds in (is_valid, has_form):
        if sound := [candidate for candidate in found if candidate.probability >= 0.1 and holds(candidate.value)]:
            tagged = [candidate for candidate in sound if candidate.probability >= 0.9 * sound[0].probability]
            first = min(tagged, key=lambda candidate: min(span.row for span in candidate.spans))
            return Choice(first, confirmations=holds is is_valid)
    return likeliest(found)


def _parse_reference(text: str) -> str | None:
    """Without a caption that was tagged along. "INV" and "PO" may be part of the value, unless a colon follows."""
    words = text.split()
    for start, stop, _, _ in reversed(find_captions(words)):
        if stop < len(words) and start < 2 and (words[stop - 1].endswith((":", ".", "°")) or len(words[start]) > 4):
            words = words[stop:]
    return re.sub(r"^[\W_]+|[\W_]+$", "", " ".join(words)) or None


def _parse_number(text: str) -> str | None:
    """A whole word before the number belongs to the heading, as in "Invoice services 64"."""
    return _parse_reference(re.sub(r"^(?:[^\W\d]{6,} )+", "", text)) if any(map(str.isdigit, text)) else None


def _parse_tax_id(text: str) -> str | None:
    value = compact(_parse_reference(text) or "")
    return value if sum(map(str.isdigit, value)) >= 5 else None


def _parse_iban(text: str) -> str | None:
    match = re.search(r"[A-Z]{2}[\dO]{2}[A-Z\d]{11,30}", compact(text).removeprefix("IBAN"))
    if match is None:
        return None
    # OCR cannot tell O from 0, but the checksum can. The next word, such as the BIC, is sometimes tagged along.
    readings = (match[0], match[0][:2] + match[0][2:].replace("O", "0"))
    return next(filter(is_iban, (one[:length] for one in readings for length in range(len(one), 14, -1))), match[0])
