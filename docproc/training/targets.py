"""From a labelled document to the tagger's inputs and the tags that each word may have."""

import random
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from docproc.core.captions import MEANINGS
from docproc.core.page import Word
from docproc.core.schema import FIELDS, PAYABLE_TYPES, Kind
from docproc.extraction.currency_signs import signs_in
from docproc.extraction.hints import forget_captions, hints_for
from docproc.extraction.spans import BEGIN, END, INSIDE, SINGLE, tags_of
from docproc.extraction.tokens import split_captions, split_word
from docproc.networks.encoding import Encoder, Window
from docproc.training.example import Entity, Example

Allowed = NDArray[np.bool_]


def with_split_captions(example: Example) -> Example:
    def value_parts(entity: Entity, word: Word) -> list[Word]:
        parts = split_word(word)
        is_text = FIELDS.get(entity.label) is Kind.TEXT or entity.label == "line.description"
        return parts if is_text else parts[:1] if entity.label.startswith("title.") else parts[-1:]

    return example.moved_to([split_captions(page) for page in example.pages], value_parts)


def training_windows(
    example: Example, encoder: Encoder, labels: Sequence[str], rng: random.Random
) -> Iterator[tuple[Window, Allowed]]:
    example = with_split_captions(example)
    # Real vendors use captions that are in no list, so the tagger must also learn to do without.
    share_unknown = rng.choice([0, 0, 0, 0, 0, 0.15, 0.15, 0.3, 0.3, 1])
    unknown = [meaning for meaning in MEANINGS if rng.random() < share_unknown]
    for page, hints in zip(example.pages, hints_for(example.pages), strict=True):
        if not page.lines:
            continue
        allowed = allowed_tags(example, page.number, page.words, labels)
        for window in encoder.windows(page, forget_captions(hints, unknown)):
            opens_document = page.number == 1 and window.words.start == 0
            whole = _type_tags(example, labels) if opens_document else np.ones(allowed.shape[1], dtype=bool)
            yield window, np.vstack([whole, allowed[window.words]])


def allowed_tags(example: Example, page_number: int, words: list[Word], labels: Sequence[str]) -> Allowed:
    """One tag for a labelled word. Any other word is O, or has a label that its data set does not mark."""
    row_of = {word: row for row, word in enumerate(words)}
    allowed = np.zeros((len(words), 1 + 4 * len(labels)), dtype=bool)
    allowed[:, 0] = True
    for label in example.unlabelled.intersection(labels):
        allowed[:, tags_of(labels.index(label))] = np.array([_could_be(label, word) for word in words])[:, None]
    for entity in example.unsure:
        if entity.page == page_number:
            allowed[[row_of[word] for word in entity.words], tags_of(labels.index(entity.label))] = True
    # A word that OCR joined from an amount and its currency keeps the amount's label.
    for entity in sorted(example.entities, key=lambda entity: entity.label != "currency"):
        if entity.page == page_number:
            rows = [row_of[word] for word in entity.words]
            places = [SINGLE] if len(rows) == 1 else [BEGIN, *[INSIDE] * (len(rows) - 2), END]
            allowed[rows] = False
            allowed[rows, tags_of(labels.index(entity.label)).start + np.array(places)] = True
    return allowed


def _could_be(label: str, word: Word) -> bool:
    if label == "currency":
        return bool(signs_in(word.text))
    is_number = label in ("paid", "change") or label.startswith(("line.", "tax.")) or FIELDS.get(label) is Kind.AMOUNT
    return not is_number or label == "line.description" or any(map(str.isdigit, word.text))


def _type_tags(example: Example, labels: Sequence[str]) -> Allowed:
    """The page as a whole is tagged with the title that the document's type would have."""
    kind = example.truth["type"] if example.truth["type"] in PAYABLE_TYPES else "not_payable"
    allowed = np.zeros(1 + 4 * len(labels), dtype=bool)
    allowed[tags_of(labels.index(f"title.{kind}")).start + SINGLE] = True
    return allowed
