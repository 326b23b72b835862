"""The words as the tagger sees them: what is printed hard against a value is cut off."""

import re

from msgspec.structs import replace

from docproc.core.page import Line, Page, Word

_SEAMS = re.compile(
    r"(?<=[^\W\d][:#])(?=[^\s/:#])"  # Date:03/04
    r"|(?<=[^\W\d]\.:)(?=\S)"  # No.:17
    r"|(?<=[Nn][OoRr]\.)(?=\d)|(?<=[Nn][°º])(?=\d)"  # No.17
    r"|(?<=[^\W\d]{4})(?=[$€£]?\d+[.,]\d\d$)|(?<=[a-z\d]{2})(?=[A-Z]{2,3}\d+[.,]\d\d$)"  # Total9.00, TotalRM9.00
    r"|(?<=\d[./-]20\d\d)(?=\d\d?:\d\d)"  # a date and its time
    r"|(?<=[.,]\d\d[€£])(?=\d)"  # two amounts
)


def split_word(word: Word) -> list[Word]:
    parts = _SEAMS.split(word.text)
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
