"""Finding the captions on a line, such as "Rechnungsnummer" or "amount due", and what they mean."""

import tomllib
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from importlib.resources import files
from typing import NamedTuple

from rapidfuzz import fuzz, process

from docproc.core.names import fold
from docproc.core.page import Page

_LONGEST = 5  # words
_SHORTEST_FUZZY = 7  # letters; shorter words differ from each other by no more than a misreading


class Caption(NamedTuple):
    start: int
    stop: int
    meaning: str
    languages: frozenset[str]


def _load() -> tuple[dict[str, str], dict[str, frozenset[str]]]:
    meanings: dict[str, str] = {}
    languages = defaultdict(set)
    for language, table in tomllib.loads((files(__package__) / "captions.toml").read_text("utf-8")).items():
        for meaning, phrases in table.items():
            for phrase in map(fold, phrases.split(",")):
                meanings.setdefault(phrase, meaning)
                languages[phrase].add(language)
    return meanings, {phrase: frozenset(found) for phrase, found in languages.items()}


_MEANING_OF, _LANGUAGES_OF = _load()
_LONG_PHRASES = [phrase for phrase in _MEANING_OF if len(phrase) >= _SHORTEST_FUZZY]
_COMPOUND_ENDINGS = {phrase for phrase, languages in _LANGUAGES_OF.items() if languages & {"de", "nl", "sv", "da"}}
MEANINGS = tuple(sorted(set(_MEANING_OF.values())))


def find_captions(words: Sequence[str]) -> list[Caption]:
    """The longest phrases that do not overlap, from left to right."""
    folded = [fold(word) for word in words]
    found, start = [], 0
    while start < len(words):
        length, phrase = _phrase_at(folded, start)
        if phrase:
            found.append(Caption(start, start + length, _MEANING_OF[phrase], _LANGUAGES_OF[phrase]))
        start += length
    return found


def _phrase_at(folded: list[str], start: int) -> tuple[int, str | None]:
    if not folded[start][:1].isalpha():
        return 1, None
    for stop in range(min(len(folded), start + _LONGEST), start, -1):
        if folded[stop - 1] and (phrase := "".join(folded[start:stop])) in _MEANING_OF:
            return stop - start, phrase
    return 1, _nearest(folded[start]) if len(folded[start]) >= _SHORTEST_FUZZY else None


@lru_cache(maxsize=50_000)
def _nearest(word: str) -> str | None:
    match = process.extractOne(word, _LONG_PHRASES, scorer=fuzz.ratio, score_cutoff=86)
    if match:
        return match[0]
    # The last part of a compound says what it is: a Beitragsrechnung is a Rechnung.
    return next((word[at:] for at in range(3, len(word) - 4) if word[at:] in _COMPOUND_ENDINGS), None)


def meanings_beside(page: Page, line_index: int) -> set[str]:
    """What the captions say that may belong to a line: its own, the one to its left, and the one above it."""
    line = page.lines[line_index]
    left = [other for other in page.lines[max(line_index - 2, 0) : line_index] if other.row == line.row]
    above = [other for other in page.lines if 0 < line.row - other.row <= 2 and other.box.overlap_x(line.box) > 0]
    near = [line, *[other for other in left if fold(other.text)][-1:], *above[-1:]]
    return {caption.meaning for other in near for caption in find_captions([word.text for word in other.words])}
