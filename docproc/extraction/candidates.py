"""The values that a field may have, each with every place where it is printed."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from math import prod

from docproc.core.captions import meanings_beside
from docproc.core.page import Word
from docproc.extraction.spans import Span

Parse = Callable[[str], str | None]


@dataclass(frozen=True)
class Candidate:
    value: str
    spans: tuple[Span, ...]  # the likeliest first
    probability: float
    disputed: bool = False  # whether two readings of it differ

    @property
    def number(self) -> Decimal:
        return Decimal(self.value)

    @cached_property
    def captions(self) -> set[str]:
        """The meanings of the captions beside it."""
        return {meaning for span in self.spans[:4] for meaning in meanings_beside(span.page, span.lines[0])}


def candidates(spans: Iterable[Span], parse: Parse, key: Callable[[str], object] = str) -> list[Candidate]:
    """One for each distinct value, the likeliest first. A second reading that differs is a candidate too."""
    found: list[Candidate] = []
    for span in spans:
        value, again = parse(span.text), _read_again(span)
        other = parse(again.text) if again else None
        differs = value is not None and other is not None and key(value) != key(other)
        if value is not None:
            found.append(Candidate(value, (span,), span.probability, differs))
        if again and other is not None and (differs or value is None):
            share = 0.9 if value is None else 0.6 if again.legibility > span.legibility else 0.2
            found.append(Candidate(other, (again,), span.probability * share, disputed=True))
    return pooled(found, key)


def pooled(found: Iterable[Candidate], key: Callable[[str], object] = str) -> list[Candidate]:
    groups: dict[object, list[Candidate]] = {}
    for candidate in sorted(found, key=lambda candidate: -candidate.probability):
        groups.setdefault(key(candidate.value), []).append(candidate)
    merged = (
        Candidate(
            group[0].value,
            tuple(span for candidate in group for span in candidate.spans),
            1 - prod(1 - min(candidate.probability, 0.9995) for candidate in group[:3]),
            all(candidate.disputed for candidate in group),
        )
        for group in groups.values()
    )
    return sorted(merged, key=lambda candidate: -candidate.probability)


def with_overlooked(tagged: list[Candidate], proposed: list[Candidate]) -> list[Candidate]:
    """A value that only its caption speaks for is at least a rival to those that were tagged."""
    places = {word for candidate in tagged for span in candidate.spans for word in span.words}
    values = {candidate.value for candidate in tagged}
    return [*tagged, *(c for c in proposed if c.value not in values and places.isdisjoint(c.spans[0].words))]


def _read_again(span: Span) -> Span | None:
    def covers(word: Word) -> bool:
        return any(
            word.box.overlap_y(first.box) > 0.5 * first.box.height
            and word.box.overlap_x(first.box) > 0.5 * min(word.box.width, first.box.width)
            for first in span.words
        )

    words = tuple(sorted(filter(covers, span.page.second_reading), key=lambda word: word.box.left))
    if not words or len(set(span.lines)) > 1:
        return None
    return replace(span, words=words, lines=span.lines[:1] * len(words))


def parse_text(text: str) -> str | None:
    cleaned = re.sub(r"^[\s,:;|·•*=_–-]+|[\s,:;|·•*=_–-]+$", "", text)
    return cleaned if any(map(str.isalnum, cleaned)) else None
