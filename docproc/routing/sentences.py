"""A document as sentences, cut alike whether it comes as pages or as plain text."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from docproc.core.page import Page

_BREAK = re.compile(
    r"(?<=[.!?])(?<!\b\w\.)(?<!\bInc\.)(?<!\bLtd\.)(?<!\bCorp\.)(?<!\bCo\.)(?<!\bNo\.)(?<!\bMr\.)(?<!\bDr\.) "
    r"|(?<=\w) (?=(?:This|THIS|WHEREAS|Whereas) )"  # a heading has no full stop before the text that follows it
    r"|(?<=[A-Z]{4}) (?=[A-Z][a-z])|(?<=\d) (?=[A-Z][A-Z-]{3,} [A-Z]{2})"  # either end of a heading in capitals
)
_WORD = re.compile(r"[^\W\d_]{2,}")
_MOST_WORDS = 80  # text without stops, such as a table, is cut at this length


class Passage(NamedTuple):
    text: str
    page: int


def sentences_of_pages(pages: Iterable[Page]) -> Iterator[Passage]:
    """Lazily, so that the rest of a long document costs nothing."""
    for page in pages:
        yield from (Passage(text, page.number) for text in sentences_of_text(_paragraphs(page)))


def sentences_of_text(text: str) -> Iterator[str]:
    for paragraph in re.split(r"\n\s*\n", text):
        for sentence in _BREAK.split(" ".join(paragraph.split())):
            words = sentence.split()
            pieces = (" ".join(words[start : start + _MOST_WORDS]) for start in range(0, len(words), _MOST_WORDS))
            yield from (piece for piece in pieces if len(_WORD.findall(piece)) > 1)


def _paragraphs(page: Page) -> str:
    """A row that is much narrower than the widest ends its paragraph."""
    rows = [(" ".join(line.text for line in row), row[-1].box.right - row[0].box.left) for row in page.rows]
    widest = max((width for _, width in rows), default=0)
    return "".join(text + ("\n\n" if width < 0.7 * widest else " ") for text, width in rows)
