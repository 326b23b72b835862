"""From tagged words to whole names. The tagger often drops a word that it has never seen, or runs on into a street."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from docproc.core.captions import find_captions
from docproc.core.names import LEGAL_FORMS, bare_name, fold, same_party
from docproc.extraction.candidates import Candidate, candidates, parse_text
from docproc.extraction.spans import Span, Tagging

_MOST_WORDS_ADDED = 4
_INTRODUCE_A_NAME = {"seller", "buyer", "ship_to", "greeting", "invoice", "receipt", "credit_note", "invoice_number"}
_SEPARATORS = frozenset("|•·●/-–—")
_SUFFIX = re.compile(r"[^\W\d]+|\([^\W\d]+\)|de C\.?V\.?", re.I)
_NAME_WORD = re.compile(r"[^\W\d][^\d:,;|@]*|&|\+|\([^\W\d]+\)")


def names(tagging: Tagging, label: str) -> list[Candidate]:
    whole = (_completed(_trimmed(part)) for block in tagging.blocks(label) for part in _up_to_legal_forms(block))
    # Several pieces of one name are one mention of it.
    likeliest = {span.words: span for span in sorted(whole, key=lambda span: span.probability)}
    return candidates(likeliest.values(), _parse_name, key=fold)


def has_legal_form(name: str) -> bool:
    return bool(_legal_form_end(name.split()))


def _legal_forms(texts: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Where each starts and stops. "Sp. z o.o." is three words, and "as" in small letters is prose."""
    for start in range(1, len(texts)):
        for stop in range(start + 1, min(start + 4, len(texts) + 1)):
            form = texts[start:stop]
            is_other = len(form[0]) < 3 and "".join(form).isalpha() and not "".join(form).isupper()
            is_other |= form == ["CO"] and texts[start - 1].endswith(",")  # Colorado
            if fold(form[0]) and fold(form[-1]) and fold("".join(form)) in LEGAL_FORMS and not is_other:
                yield start, stop


def _legal_form_end(texts: Sequence[str]) -> int:
    """After the first legal form and those that go with it, as in "GmbH & Co. KG"; 0 if there is none."""
    end = 0
    for start, stop in _legal_forms(texts):
        is_weak = fold(texts[end - 1]) in ("co", "corp", "corporation") and start - end <= _MOST_WORDS_ADDED
        if not end or is_weak or not any(len(fold(text)) > 3 for text in texts[end:start]):
            end = max(end, stop)
    return end


def _ends_in_legal_form(name: str) -> bool:
    return any(stop == len(name.split()) for _, stop in _legal_forms(name.split()))


def _up_to_legal_forms(block: Span) -> list[Span]:
    """A name may run over two lines, but not past its legal form, nor into a copy of itself."""
    parts, start = [], 0
    for at in range(1, len(block.words)):
        if block.lines[at] != block.lines[at - 1]:
            before, after = block.part(start, at), block.part(at, len(block.words))
            ended = _ends_in_legal_form(before.text) and bare_name(after.text)
            if ended or same_party(before.text, after.text):
                parts.append(before)
                start = at
    if start and not same_party(parts[-1].text, block.part(start, len(block.words)).text):
        return parts
    return [*parts, block.part(start, len(block.words))]


def _trimmed(span: Span) -> Span:
    """Without a caption that introduces it, and what follows its legal form or a separator."""
    texts = [word.text for word in span.words]
    captions = [caption for caption in find_captions(texts) if caption.meaning in ("seller", "buyer", "greeting")]
    starts = [caption.stop for caption in captions if caption.stop - caption.start > 1]
    start = max([*starts, *(at + 1 for at, text in enumerate(texts[:3]) if text.endswith(":"))], default=0)
    start = next((at for at in range(start, len(texts)) if fold(texts[at])), 0)
    if length := _legal_form_end(texts[start:]):
        return span.part(start, len(texts) if _is_suffix(span, start + length) else start + length)
    stops = (at for at in range(start + 1, len(texts)) if texts[at] in _SEPARATORS)
    return span.part(start, next(stops, len(texts)))


def _is_suffix(span: Span, at: int) -> bool:
    """As in "AB (publ)" and "SA de CV", a word after the legal form that ends the line is part of the name."""
    rest = " ".join(word.text for word in span.words[at:])
    ends_line = span.words[-1] == span.page.lines[span.lines[-1]].words[-1] and span.lines[at - 1] == span.lines[-1]
    return ends_line and span.words[at - 1].text[-1] != "," and bool(_SUFFIX.fullmatch(rest))


def _completed(span: Span) -> Span:
    """Each of its lines is completed by itself."""
    lines = list(dict.fromkeys(span.lines))
    parts = [span.part(span.lines.index(line), span.lines.index(line) + span.lines.count(line)) for line in lines]
    parts = [_completed_line(part, is_inner=len(lines) > 1) for part in parts]
    return replace(span, words=sum((part.words for part in parts), ()), lines=sum((part.lines for part in parts), ()))


def _completed_line(span: Span, is_inner: bool) -> Span:
    """It takes in the plain words up to a legal form, and those up to either end of its line or phrase."""
    words = span.page.lines[span.lines[0]].words
    if span.words[0] not in words or span.words[-1] not in words:
        return span
    texts = [word.text for word in words]
    start, stop = words.index(span.words[0]), words.index(span.words[-1]) + 1

    def belongs(rest: Sequence[str]) -> bool:
        plain = all(_NAME_WORD.fullmatch(text) and not text.islower() for text in rest)
        introduces = any(caption.meaning in _INTRODUCE_A_NAME for caption in find_captions(rest))
        return plain and len(rest) <= _MOST_WORDS_ADDED and not introduces

    def opens_at(at: int) -> bool:
        return at == 0 or texts[at - 1].endswith(":") or texts[at - 1] in _SEPARATORS

    first = next((at for at in range(start, -1, -1) if opens_at(at) and belongs(texts[at:start])), start)
    end = first + _legal_form_end(texts[first:])
    form = min((begin for begin, _ in _legal_forms(texts[first:])), default=0) + first
    if end > stop and belongs(" ".join(texts[stop:form]).rstrip(",").split()):
        stop = end
    elif end == first and (is_inner or stop - start == 1) and belongs(texts[stop:]):
        stop = len(words)
    return replace(span, words=words[first:stop], lines=span.lines[:1] * (stop - first))


def _parse_name(text: str) -> str | None:
    """Without a branch or registration number. An e-mail address, a mere caption or the tail of a name is no name."""
    text = re.sub(r"^#\d+ |^(?:Copyright )?(?:© ?)?(?:19|20)\d\d(?:-\d{4})? ", "", text)
    name = parse_text(re.sub(r"(?<=\S{2}) ?(?:\([^()]*$|\([^()]*\d{4}[^()]*\)\W*$| \d{5,}-?\w?$)", "", text))
    if name is None or "@" in name or name.startswith("(") or sum(map(str.isalpha, bare_name(name))) < 2:
        return None
    words = name.split()
    captions = [caption for caption in find_captions(words) if caption.meaning in _INTRODUCE_A_NAME]
    return None if sum(caption.stop - caption.start for caption in captions) == len(words) else name
