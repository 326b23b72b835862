"""A document's own number, and the accounts, tax ids and orders that it refers to."""

import re
from collections.abc import Callable
from dataclasses import replace

from docproc.core.captions import find_captions
from docproc.core.identifiers import compact, has_iban_form, has_vat_id_form, is_iban, is_vat_id
from docproc.core.names import fold
from docproc.extraction.candidates import Candidate, Parse, candidates, with_overlooked
from docproc.extraction.confidence import Choice, best_placed, likeliest
from docproc.extraction.proposals import after_captions
from docproc.extraction.spans import Span, Tagging

_OTHER_NUMBERS = {"order_number", "other_number", "tax_id", "registry", "contact", "bank", "page"}


def references(tagging: Tagging) -> dict[str, Choice | None]:
    def runs(label: str, parse: Parse) -> list[Candidate]:
        return candidates(tagging.runs(label), parse, key=fold)

    return {
        "vendor_tax_id": _checked(runs("vendor_tax_id", _parse_tax_id), is_vat_id, has_vat_id_form),
        "iban": _checked(candidates(tagging.blocks("iban"), _parse_iban), is_iban, has_iban_form),
        "invoice_number": _number(tagging),
        "po_number": likeliest(runs("po_number", _parse_reference)),
        "payment_reference": likeliest(runs("payment_reference", _parse_number)),
    }


def _whole_number(span: Span) -> Span:
    """With its series before it, as in "FA 2026/17", and its further groups, as in "721 004 418" and "1188 / 2"."""
    words = span.page.lines[span.lines[0]].words
    start, stop = words.index(span.words[0]), words.index(span.words[-1]) + 1
    before, rest = words[start - 1].text if start else "", " ".join(word.text for word in words[stop:])
    if re.fullmatch("[A-Z]{1,3}", before) and span.text[0].isdigit() and not find_captions([before]):
        start -= 1
    is_grouped = re.search(r"\d \d{3}$", span.text) and re.fullmatch(r"\d{3}( \d{3})*", rest)
    if is_grouped or re.fullmatch(r"/ \d{1,4}", rest):
        stop = len(words)
    return replace(span, words=words[start:stop], lines=span.lines[:1] * (stop - start))


def _may_be_a_number(span: Span) -> bool:
    """Not "1/2", which counts pages."""
    return not re.fullmatch(r"[1-9] ?/ ?[1-9]", span.text)


def _number(tagging: Tagging) -> Choice | None:
    def placed(candidate: Candidate) -> float:
        if candidate.captions & {"invoice", "credit_note", "receipt", "invoice_number"}:
            return 1
        if candidate.captions & _OTHER_NUMBERS:
            return -1
        return 0.3 * ("number" in candidate.captions)

    spans = {span.words: span for span in map(_whole_number, reversed(tagging.runs("invoice_number", least=0.05)))}
    tagged = candidates(filter(_may_be_a_number, spans.values()), _parse_number, key=fold)
    proposed = candidates((span.part(0, 1) for span in after_captions(tagging, "invoice_number", 0.3)), _parse_number)
    choice = best_placed(with_overlooked(tagged, proposed), placed)
    if choice is None:
        return None
    # A bill repeats its number, as the payment's reference or on each page.
    value = fold(choice.candidate.value)
    printed = sum(value in fold(line.text) for page in tagging.pages for line in page.lines)
    return replace(choice, confirmations=len(value) > 3 and printed > 1)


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
