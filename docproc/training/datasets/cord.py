"""CORD-r receipts: labelled characters with boxes. Their headers were blurred, so they teach lines and sums."""

import gzip
import json
from itertools import groupby
from pathlib import Path
from typing import Any

from docproc.core.layout import arrange
from docproc.core.page import Box, Page, Word, enclosing
from docproc.training.datasets.forms import in_given_order
from docproc.training.example import Entity, Example

_LABELS = {
    "menu.nm": "line.description",
    "menu.cnt": "line.quantity",
    "menu.unitprice": "line.unit_price",
    "menu.price": "line.amount",
    "sub_total.subtotal_price": "subtotal",
    "sub_total.tax_price": "tax",
    "sub_total.service_price": "tip",
    "sub_total.discount_price": "discount",
    "total.total_price": "total",
    "total.cashprice": "paid",
    "total.creditcardprice": "paid",
    "total.emoneyprice": "paid",
    "total.changeprice": "change",
}
_UNLABELLED = frozenset({"currency", "rounding", "amount_due", "tax.rate", "tax.base", "tax.amount"})


def receipts(path: Path) -> list[Example]:
    return [_example(receipt) for receipt in _lines(path)]


def as_published(path: Path) -> list[Example]:
    """With all of CORD's own labels, and the words entity by entity as the papers take them."""
    examples = []
    for receipt in _lines(path):
        word_of, size = _words(receipt), (receipt["img"]["width"], receipt["img"]["height"])
        found = (Entity(each["label"], 1, _words_in(each, word_of)) for each in receipt["label_entities"])
        entities = sorted((each for each in found if each.words), key=lambda each: each.words[0].box[1::-1])
        lines = in_given_order([*(word for entity in entities for word in entity.words), *word_of.values()])
        examples.append(Example((Page(1, *size, lines, ""),), tuple(entities), {}))
    return examples


def _lines(path: Path) -> list[dict[str, Any]]:
    with gzip.open(path) as lines:
        return list(map(json.loads, lines))


def _words_in(entity: dict[str, Any], word_of: dict[int, Word]) -> tuple[Word, ...]:
    return tuple(dict.fromkeys(word_of[at] for at in entity["word_idx"] if at in word_of))


def _words(receipt: dict[str, Any]) -> dict[int, Word]:
    """The word of each character."""
    width, height = receipt["img"]["width"], receipt["img"]["height"]
    word_of: dict[int, Word] = {}
    for segment in receipt["document"]:
        for is_space, group in groupby(segment["words"], key=lambda character: character["text"].isspace()):
            if not is_space:
                characters = list(group)
                left, top, right, bottom = enclosing(Box(*character["box"]) for character in characters)
                box = Box(left / width, top / height, right / width, bottom / height)
                word = Word("".join(character["text"] for character in characters), box)
                word_of |= {character["id"]: word for character in characters}
    return word_of


def _example(receipt: dict[str, Any]) -> Example:
    word_of, width, height = _words(receipt), receipt["img"]["width"], receipt["img"]["height"]
    entities = []
    for entity in receipt["label_entities"]:
        if label := _LABELS.get(entity["label"]):
            words = list(_words_in(entity, word_of))
            if label != "line.description":  # CORD's amounts take in their captions
                words = [word for word in words if any(map(str.isdigit, word.text)) and "%" not in word.text][-1:]
            if words:
                entities.append(Entity(label, 1, tuple(words)))
    page = Page(1, width, height, arrange(dict.fromkeys(word_of.values()), width / height), "ppocr")
    unlabelled = _UNLABELLED | ({"total"} - {entity.label for entity in entities})
    return Example((page,), tuple(entities), {"type": "receipt"}, unlabelled)
