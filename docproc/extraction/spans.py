"""From each word's tag probabilities to the runs of words that may be a value."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from docproc.core.page import Box, Page, Word, enclosing
from docproc.core.record import Field

BEGIN, INSIDE, END, SINGLE = range(4)
LEAST_PROBABILITY = 0.01


def tags_of(label_index: int) -> slice:
    return slice(1 + 4 * label_index, 5 + 4 * label_index)


@dataclass(frozen=True)
class Span:
    page: Page
    words: tuple[Word, ...]
    lines: tuple[int, ...]  # for each word, the index of its line on the page
    probability: float  # the mean over its words, of having the label
    opens: bool  # whether its first word begins a value, rather than continuing one

    @cached_property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)

    @cached_property
    def box(self) -> Box:
        return enclosing(word.box for word in self.words)

    @property
    def row(self) -> tuple[int, int]:
        return self.page.number, self.page.lines[self.lines[0]].row

    @property
    def legibility(self) -> float:
        """One wrong digit spoils a number, but a name survives a wrong letter."""
        with_digits = [word.confidence for word in self.words if any(map(str.isdigit, word.text))]
        return min(with_digits, default=fmean(word.confidence for word in self.words))

    def __add__(self, other: Span) -> Span:
        """Words that lie between the two on one line are taken in."""
        line = self.page.lines[self.lines[-1]].words
        same_line = self.lines[-1] == other.lines[0]
        between = line[line.index(self.words[-1]) + 1 : line.index(other.words[0])] if same_line else ()
        weighted = self.probability * len(self.words) + other.probability * len(other.words)
        lines = self.lines + self.lines[-1:] * len(between) + other.lines
        probability = weighted / (len(self.words) + len(other.words))
        return Span(self.page, self.words + between + other.words, lines, probability, self.opens)

    def part(self, start: int, stop: int) -> Span:
        return replace(self, words=self.words[start:stop], lines=self.lines[start:stop])

    def field(self, value: str, confidence: float) -> Field:
        return Field(value, round(confidence, 4), self.text, self.page.number, self.box.rounded())


class Tagging:
    """A document's pages with what the tagger made of them."""

    def __init__(self, pages: Sequence[Page], tags: Sequence[NDArray[np.float32]], labels: Sequence[str]) -> None:
        self.pages = pages
        self._tags = tags  # for each page, a row for the whole and then one for each word
        self._index = {label: index for index, label in enumerate(labels)}
        self._line_of = [[at for at, line in enumerate(page.lines) for _ in line.words] for page in pages]
        self._words = [page.words for page in pages]

    def knows(self, label: str) -> bool:
        return label in self._index

    def of_whole(self, label: str) -> float:
        """The probability that the tagger gives the label for the first page with words, taken as a whole."""
        first = next((tags for tags in self._tags if len(tags) > 1), self._tags[0])
        return float(first[0, tags_of(self._index[label])].sum())

    def runs(self, label: str, least: float = LEAST_PROBABILITY) -> list[Span]:
        """Runs within a line, in reading order."""
        spans = []
        for page, tags, words, line_of in zip(self.pages, self._tags, self._words, self._line_of, strict=True):
            places = tags[1:, tags_of(self._index[label])]
            chance = places.sum(axis=1)
            opens = places[:, BEGIN] + places[:, SINGLE] > chance / 2
            closes = places[:, END] + places[:, SINGLE] > chance / 2
            for run in sorted(_grow(chance, opens, closes, line_of, least), key=lambda run: run.start):
                mean = min(float(chance[run].mean()), 1.0)
                spans.append(Span(page, tuple(words[run]), tuple(line_of[run]), mean, bool(opens[run.start])))
        return spans

    def blocks(self, label: str) -> list[Span]:
        """Runs joined across lines, as an address is, whatever other columns come between them in reading order."""
        blocks: list[Span] = []
        likeness = 0.7 if label.endswith("_name") else 0.45  # of the probabilities of two runs that are joined
        for run in self.runs(label, least=0.05):
            # A short first line of an address is often taken for a whole one.
            may_continue = not run.opens or label == "vendor_address"
            before = next(
                (block for block in reversed(blocks) if may_continue and _continues(block, run, likeness)), None
            )
            if before is None:
                blocks.append(run)
            else:
                blocks[blocks.index(before)] = before + run
        return blocks


def _grow(
    chance: NDArray[np.float32], opens: NDArray[np.bool_], closes: NDArray[np.bool_], line_of: list[int], least: float
) -> Iterator[slice]:
    """From each likely word, take in the neighbours that are about as likely, up to the end of a value."""
    free = chance >= least
    for seed in sorted(np.flatnonzero(free), key=lambda at: -chance[at]):
        if not free[seed]:
            continue
        fits = free & (chance >= 0.45 * chance[seed])
        start = stop = int(seed)
        while (
            start and fits[start - 1] and line_of[start - 1] == line_of[seed] and not closes[start - 1] & opens[start]
        ):
            start -= 1
        last = len(chance) - 1
        while (
            stop < last and fits[stop + 1] and line_of[stop + 1] == line_of[seed] and not closes[stop] & opens[stop + 1]
        ):
            stop += 1
        free[start : stop + 1] = False
        yield slice(start, stop + 1)


def _continues(block: Span, run: Span, least: float) -> bool:
    if block.page is not run.page or not least < run.probability / block.probability < 1 / least:
        return False
    last = block.words[-1].box
    if block.page.lines[block.lines[-1]].row == run.row[1]:
        return not run.opens and -last.height < run.box.left - last.right < 0.15
    if run.opens and (len(set(block.lines)) > 1 or len(block.words) > 4):
        return False
    return block.box.overlap_x(run.box) > 0 and run.box.top - last.bottom < 2 * max(last.height, run.box.height)
