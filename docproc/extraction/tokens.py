"""The words as the tagger sees them: a caption that is printed hard against its value is cut off."""

import re

from msgspec.structs import replace

from docproc.core.page import Line, Page, Word

_AFTER_CAPTION = re.compile(
    r"(?<=[^\W\d][:#])(?=[^\s/:#])"  # Date:03/04
    r"|(?<=[^\W\d]\.:)(?=\S)"  # No.:17
    r"|(?<=[Nn][OoRr]\.)(?=\d)|(?<=[Nn][°º])(?=\d)"  # No.17
)


def split_word(word: Word) -> list[Word]:
    parts = _AFTER_CAPTION.split(word.text)
    if len(parts) == 1:
        return [word]
    words, left = [], word.box.left
    for part in parts:
        right = left + word.box.width * len(part) / len(word.text)
        words.append(Word(part, word.box._replace(left=left, right=right), word.confidence))
        left = right
    return words


def split_captions(page: Page) -> Page:
    lines = (Line(tuple(part for word in line.words for part in split_word(word)), line.row) for line in page.lines)
    return replace(page, lines=tuple(lines))
