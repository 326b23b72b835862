"""Mending OCR's usual slips in a name or an address. Numbers, dates and amounts never come here."""

import re
import unicodedata

from rapidfuzz.distance import Levenshtein

from docproc.core.names import fold
from docproc.core.page import Page, Word
from docproc.extraction.candidates import Candidate

_SURE = 0.95
# Long enough that a word one letter away is a misreading.
_LEGAL_ENDINGS = ("Sdn Bhd", "Pty Ltd", "Pte Ltd", "Pvt Ltd", "GmbH", "Limited", "Berhad", "Corporation")


def respelled(name: Candidate, language: str | None) -> str:
    span = name.spans[0]
    if span.page.engine == "text-layer":
        return name.value
    # Specks above letters are read as accents. A page that really has accents shows some of them clearly.
    speckled = language in (None, "en") and not any(_is_accented(w) and w.confidence >= _SURE for w in span.page.words)
    mended = {word.text: _without_lookalikes(_surer_reading(word, span.page)) for word in span.words}
    texts = [mended.get(text, text) for text in name.value.split()]
    return " ".join(_with_legal_ending([_unaccented(text) for text in texts] if speckled else texts))


def _surer_reading(word: Word, page: Page) -> Word:
    def is_the_same_word(other: Word) -> bool:
        level = other.box.overlap_y(word.box) > 0.5 * word.box.height and other.box.overlap_x(word.box) > 0
        return level and len(word.text) > 2 and Levenshtein.distance(other.text, word.text) == 1

    return max([word, *filter(is_the_same_word, page.second_reading)], key=lambda reading: reading.confidence)


def _unaccented(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c))


def _is_accented(word: Word) -> bool:
    return _unaccented(word.text) != word.text


def _without_lookalikes(word: Word) -> str:
    """A zero or one among letters, an O after a digit, and a capital I among small letters."""
    text = word.text
    if word.confidence < _SURE:
        text = re.sub(r"(?<=[A-Z]{2})0(?=[A-Z])|(?<=\b[A-Z])0(?=[A-Z]{2})", "O", text)
        text = re.sub(r"(?<=[a-z])0(?=[a-z])", "o", text)
        text = re.sub(r"(?<=[A-Z][a-z])11\b|(?<=[a-z]{3})1\b", lambda ones: "l" * len(ones[0]), text)
        text = re.sub(r"(?<=\d)O(?![^\W\d])", "0", text)
    return re.sub(r"(?<=\b[BCFGJP])I(?=[a-z])", "l", text)


def _with_legal_ending(texts: list[str]) -> list[str]:
    for ending in map(str.split, _LEGAL_ENDINGS):
        name, tail = texts[: -len(ending)], texts[-len(ending) :]
        read, known = fold("".join(tail)), fold("".join(ending))
        is_cut_off = any(fold(other).startswith(read) for other in _LEGAL_ENDINGS)
        if name and Levenshtein.distance(read, known) == 1 and not is_cut_off:
            return [*name, *(word.upper() if "".join(tail).isupper() else word for word in ending)]
    return texts
