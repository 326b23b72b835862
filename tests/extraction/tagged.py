"""Documents written as text, with the tags that a tagger might give them."""

import re

import numpy as np

from docproc.core.layout import arrange
from docproc.core.page import Box, Page, Word
from docproc.core.schema import LABELS
from docproc.core.settings import Settings
from docproc.extraction.interpretation import interpret
from docproc.extraction.spans import BEGIN, END, INSIDE, SINGLE, Tagging, tags_of

PIECE = re.compile(r"\{([^|]+)\|([^}]+)\}|\S+")


def page_of(text, number=1, second_reading=()):
    """`{total|12.00}` is a tagged value; `{total 0.6, tax 0.3|12.00}` gives chances, and `{+label|x}` continues."""
    tags = {}
    for row, line in enumerate(text.strip("\n").splitlines()):
        column = end = 0
        for match in PIECE.finditer(line):
            column += match.start() - end
            end, texts = match.end(), (match[2] or match[0]).split()
            for at, word in enumerate(texts):
                box = Box(column / 100, row / 50, (column + len(word)) / 100, (row + 0.7) / 50)
                tags[Word(word, box)] = _tags(match[1], at, len(texts))
                column += len(word) + (at < len(texts) - 1)
    page = Page(number, 1000, 1200, arrange(tags, 1000 / 1200), "ppocr", second_reading)
    return page, [tags[word] for word in page.words]


def _tags(labels, at, count):
    row = np.zeros(1 + 4 * len(LABELS), dtype=np.float32)
    for entry in labels.split(",") if labels else []:
        label, chance = [*entry.split(), "0.99"][:2]
        first, last = at == 0 and not label.startswith("+"), at == count - 1
        place = SINGLE if first and last else BEGIN if first else END if last else INSIDE
        row[tags_of(LABELS.index(label.lstrip("+"))).start + place] = float(chance)
    row[0] = 1 - row.sum()
    return row


def draft_of(*texts, kind="invoice", second_reading=(), **settings):
    pages = [page_of(text, number, second_reading) for number, text in enumerate(texts, 1)]
    tags = [np.array([_tags(f"title.{kind}", 0, 1), *rows]) for _, rows in pages]
    return interpret(Tagging([page for page, _ in pages], tags, LABELS), Settings(**settings))


def values(draft):
    found = {name: choice.candidate.value for name, choice in draft.choices.items()}
    return found | ({"currency": draft.currency.value} if draft.currency else {})


def doubts(draft):
    return [doubt.code for doubt in draft.doubts]


def cells(rows):
    return [{cell: candidate.value for cell, candidate in row.items()} for row in rows]
