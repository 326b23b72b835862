"""The vendor's and the customer's names, and the vendor's address."""

import re
from dataclasses import replace

from rapidfuzz import fuzz

from docproc.core.captions import find_captions
from docproc.core.names import LEGAL_FORMS, bare_name, fold
from docproc.extraction.candidates import Candidate, candidates, parse_text
from docproc.extraction.confidence import Choice, likeliest
from docproc.extraction.hints import web_names
from docproc.extraction.spans import Span, Tagging

_MOST_WORDS_ADDED = 3
_INTRODUCE_A_NAME = {"seller", "buyer", "ship_to", "greeting", "invoice", "receipt", "credit_note", "invoice_number"}


def parties(tagging: Tagging) -> dict[str, Choice | None]:
    vendors, customers = (_names(tagging, label) for label in ("vendor_name", "customer_name"))
    domains = web_names(word.text for page in tagging.pages for word in page.words)
    addresses = tagging.blocks("vendor_address")
    return {
        "vendor_name": _party(vendors, customers, domains, addresses, least=0.05),
        "customer_name": _party(customers, vendors, set(), [], least=0.4),
        "vendor_address": _fullest(candidates(addresses, _parse_address, key=fold)),
    }


def _names(tagging: Tagging, label: str) -> list[Candidate]:
    spans = (_whole_line(_trimmed(part)) for block in tagging.blocks(label) for part in _up_to_legal_forms(block))
    return candidates(spans, _parse_name, key=fold)


def _up_to_legal_forms(block: Span) -> list[Span]:
    """A name may run over two lines, but not past its legal form, nor into a copy of itself."""
    parts, start = [], 0
    for at in range(1, len(block.words)):
        if block.lines[at] != block.lines[at - 1]:
            before, after = block.part(start, at), block.part(at, len(block.words))
            ended = _ends_in_legal_form(before.text) and bare_name(after.text)
            if ended or _same_party(before.text, after.text):
                parts.append(before)
                start = at
    if start and not _same_party(parts[-1].text, block.part(start, len(block.words)).text):
        return parts
    return [*parts, block.part(start, len(block.words))]


def _trimmed(span: Span) -> Span:
    """Without a caption that introduces it, and what follows a separator or, in lower case, its legal form."""
    texts = [word.text for word in span.words]
    captions = [caption for caption in find_captions(texts) if caption.meaning in ("seller", "buyer", "greeting")]
    start = max((c.stop for c in captions if c.stop - c.start > 1 or texts[c.stop - 1].endswith(":")), default=0)
    start = next((at for at in range(start, len(texts)) if fold(texts[at])), 0)

    def ends_before(at: int) -> bool:
        prose = texts[at].isalpha() and texts[at].islower() and fold(texts[at]) not in LEGAL_FORMS
        return texts[at] in "|•·●" or (prose and at > start + 1 and fold(texts[at - 1]) in LEGAL_FORMS)

    return span.part(start, next(filter(ends_before, range(start + 1, len(texts))), len(texts)))


def _whole_line(span: Span) -> Span:
    """A name that is nearly all of its line is all of it: the tagger often drops a word that it has never seen."""
    if len(set(span.lines)) > 1:
        return span
    words = span.page.lines[span.lines[0]].words
    if span.words[0] not in words or span.words[-1] not in words:
        return span
    start, stop = words.index(span.words[0]), words.index(span.words[-1]) + 1

    def belongs(rest: list[str]) -> bool:
        plain = all(re.fullmatch(r"[^\W\d][^\d:,;|@]*|&", text) and not text.islower() for text in rest)
        introduces = any(caption.meaning in _INTRODUCE_A_NAME for caption in find_captions(rest))
        return plain and len(rest) <= _MOST_WORDS_ADDED and not introduces

    texts = [word.text for word in words]
    start = 0 if belongs(texts[:start]) else start
    stop = len(words) if belongs(texts[stop:]) and (_ends_in_legal_form(texts[-1]) or stop - start == 1) else stop
    return replace(span, words=words[start:stop], lines=span.lines[:1] * (stop - start))


def _parse_name(text: str) -> str | None:
    """Without a branch or registration number. An e-mail address, a mere caption or the tail of a name is no name."""
    text = re.sub(r"^#\d+ ", "", text)
    name = parse_text(re.sub(r"(?<=\S{2}) ?(?:\([^()]*$|\([^()]*\d{4}[^()]*\)\W*$| \d{5,}-?\w?$)", "", text))
    if name is None or "@" in name or name.startswith("(") or sum(map(str.isalpha, bare_name(name))) < 2:
        return None
    words = name.split()
    captions = [caption for caption in find_captions(words) if caption.meaning in _INTRODUCE_A_NAME]
    return None if sum(caption.stop - caption.start for caption in captions) == len(words) else name


def _parse_address(text: str) -> str | None:
    """Without the telephone number that may follow it with no caption."""
    return parse_text(re.sub(r" [+(]?0\d{1,3}\)? ?-? ?\d{3,4} ?\d{4}\W*$", "", text))


def _ends_in_legal_form(name: str) -> bool:
    words = [fold(word) for word in name.split()]
    return any("".join(words[at:]) in LEGAL_FORMS for at in range(len(words)))


def _has_legal_form(name: str) -> bool:
    return _ends_in_legal_form(name) or any(fold(word) in LEGAL_FORMS for word in name.split()[1:])


def _same_party(one: str, other: str) -> bool:
    """A logo often shows only part of the legal name."""
    shorter, longer = sorted((bare_name(one), bare_name(other)), key=len)
    return len(shorter) > 2 and fuzz.partial_ratio(shorter, longer) >= 85


def _party(
    found: list[Candidate], opposite: list[Candidate], domains: set[str], addresses: list[Span], least: float
) -> Choice | None:
    """The party with the most support, by its fullest and most legible spelling."""
    if not found or found[0].probability < least:
        return None

    def claimed(name: str, by: list[Candidate]) -> float:
        return max((other.probability for other in by if _same_party(name, other.value)), default=0)

    def has_domain(name: str) -> bool:
        return any(_same_party(name, domain) for domain in domains)

    def by_address(candidate: Candidate) -> bool:
        return any(_heads(name, address) for name in candidate.spans for address in addresses)

    def support(candidate: Candidate) -> float:
        name = candidate.value
        bonus = 0.4 * _has_legal_form(name) + 0.2 * has_domain(name) + 0.2 * by_address(candidate)
        return claimed(name, found) * (1 + bonus) - 0.5 * claimed(name, opposite) + 0.3 * candidate.probability

    def fullness(candidate: Candidate) -> float:
        legibility = max(span.legibility for span in candidate.spans)
        length = min(len(bare_name(candidate.value)), 30)
        return candidate.probability * (1 + 0.6 * _has_legal_form(candidate.value) + 0.01 * length + 0.2 * legibility)

    leader = max(found, key=support)
    spellings = [other for other in found if other is leader or _same_party(leader.value, other.value)]
    best = max(spellings, key=fullness)
    # The other party, or a brand beside the legal name, is no rival. Another company is.
    rivals = [
        other.probability * (1 - claimed(other.value, opposite)) * (0.2 if _is_brand_beside(other, best) else 1)
        for other in found
        if other not in spellings
    ]
    # With no legal form to end it, a name may be the short spelling, and the rest a branch or a department.
    if not _has_legal_form(best.value):
        bare = bare_name(best.value)
        rivals += [other.probability for other in spellings if fuzz.ratio(bare, bare_name(other.value)) < 80]
    echoed = sum(span.probability > 0.5 for other in spellings for span in other.spans) > 1
    confirmations = _has_legal_form(best.value) + (echoed + has_domain(best.value)) / 2
    placed = (by_address(best) + any(map(_fills_its_lines, best.spans))) / 2
    return Choice(best, max([*rivals, claimed(best.value, opposite)]), confirmations, placed)


def _is_brand_beside(other: Candidate, best: Candidate) -> bool:
    """Directly over the legal name, it may as well be that name's first line."""
    over = {(page, row - 1) for page, row in (span.row for span in best.spans)}
    stands_apart = len(best.spans) > 1 or all(span.row not in over for span in other.spans)
    return _has_legal_form(best.value) and not _has_legal_form(other.value) and stands_apart


def _heads(name: Span, address: Span) -> bool:
    """Whether the address follows the name, on its row or under it with at most a registration number between."""
    if name.page is not address.page or address.probability < 0.7:
        return False
    gap = address.box.top - name.box.bottom
    under = name.box.overlap_x(address.box) > 0 and -name.box.height < gap < 3 * address.words[0].box.height
    return under or (name.row == address.row and 0 <= address.words[0].box.left - name.box.right < 0.1)


def _fills_its_lines(name: Span) -> bool:
    return name.words[0] == name.page.lines[name.lines[0]].words[0] and (
        name.words[-1] == name.page.lines[name.lines[-1]].words[-1] or _ends_in_legal_form(name.text)
    )


def _fullest(found: list[Candidate]) -> Choice | None:
    likely = [candidate for candidate in found if candidate.probability >= max(0.25, 0.7 * found[0].probability)]
    return likeliest(sorted(likely, key=lambda c: -c.probability * min(len(c.spans[0].words), 12))[:1], least=0)
