"""OCR's usual faults, imitated on a generated document at a thousandth of the cost of scanning it."""

import random
import unicodedata

from msgspec.structs import replace

from docproc.core.layout import arrange
from docproc.core.page import Box, Line, Word, enclosing
from docproc.training.example import Example

_LOOKALIKES = ["0Oo", "1lI|", "5S", "8B", "2Z", "ce", "nh", "uv", "tf", ".,", ":;", "mn", "ao", "€E", "TI"]
_CONFUSIONS = {character: group for group in _LOOKALIKES for character in group}


def with_ocr_faults(example: Example, rng: random.Random) -> Example:
    rate, slope = rng.choice([0.005, 0.02, 0.06]), rng.gauss(0, 0.002)
    counterpart: dict[tuple[int, Word], Word] = {}
    pages = []
    for page in example.pages:
        words: list[Word] = []
        for line in page.lines:
            if rng.random() < rate / 3:
                continue
            swell = rng.gauss(0, 0.06)
            for group in _joined(line, rate, rng):
                box = enclosing(word.box for word in group)
                shift, margin = slope * box.centre_x, swell * box.height
                box = Box(box.left, box.top + shift - margin, box.right, box.bottom + shift + margin)
                words.append(Word(_misread("".join(word.text for word in group), rate, rng), box))
                counterpart |= {(page.number, word): words[-1] for word in group}
        pages.append(replace(page, lines=arrange(words, page.width / page.height)))
    return example.moved_to(pages, lambda entity, word: filter(None, [counterpart.get((entity.page, word))]))


def _joined(line: Line, rate: float, rng: random.Random) -> list[list[Word]]:
    groups: list[list[Word]] = []
    for word in line.words:
        if groups and rng.random() < rate:
            groups[-1].append(word)
        else:
            groups.append([word])
    return groups


def _misread(text: str, rate: float, rng: random.Random) -> str:
    if rng.random() < 4 * rate:
        text = "".join(c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c)) or text
    if rng.random() < rate:
        at = rng.randrange(len(text))
        text = text[:at] + rng.choice(_CONFUSIONS.get(text[at], text[at])) + text[at + 1 :]
    return text
