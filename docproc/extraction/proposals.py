"""Values that only their caption speaks for, in case the tagger overlooked them.

They are too unlikely to be booked as they are. Arithmetic may bear an amount out, and a reviewer gets a suggestion.
"""

from collections.abc import Iterator

from docproc.core.captions import find_captions
from docproc.extraction.numbers import has_cents
from docproc.extraction.spans import Span, Tagging

_LONGEST = 5  # words


def after_captions(tagging: Tagging, meaning: str, probability: float) -> Iterator[Span]:
    """What follows each caption with this meaning: the rest of its line, or else the next line of its row."""
    for page in tagging.pages:
        for index, line in enumerate(page.lines):
            for caption in find_captions([word.text for word in line.words]):
                if caption.meaning != meaning:
                    continue
                places = [(index, line.words[caption.stop :])]
                places += [(index + 1, other.words) for other in page.lines[index + 1 :][:1] if other.row == line.row]
                for at, words in places:
                    if words := tuple(word for word in words if any(map(str.isalnum, word.text)))[:_LONGEST]:
                        yield Span(page, words, (at,) * len(words), probability, True)


def amounts_after_captions(tagging: Tagging, meaning: str, probability: float) -> Iterator[Span]:
    for span in after_captions(tagging, meaning, probability):
        ends = [at + 1 for at, word in enumerate(span.words) if has_cents(word.text) and "%" not in word.text]
        if len(ends) == 1:
            thousands = ends[0] > 1 and span.words[ends[0] - 2].text.isdigit()
            yield span.part(ends[0] - 1 - thousands, ends[0])
