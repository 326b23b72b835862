"""FUNSD and XFUND: forms whose entities are labelled and linked."""

import gzip
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from docproc.core.layout import arrange
from docproc.core.page import Box, Line, Page, Word
from docproc.training.datasets.pictures import as_read
from docproc.training.example import Entity, Example


def funsd(folder: Path) -> list[Example]:
    examples = []
    for path in sorted((folder / "annotations").glob("*.json")):
        image, size = as_read(folder / "images" / f"{path.stem}.webp")
        examples.append(_example(json.loads(path.read_bytes())["form"], size, image))
    return examples


def xfund(path: Path) -> list[Example]:
    with gzip.open(path) as lines:
        forms = list(map(json.loads, lines))
    return [_example([_with_characters(entry) for entry in form["form"]], form["size"], b"") for form in forms]


def _with_characters(entry: dict[str, Any]) -> dict[str, Any]:
    """Chinese has no spaces, so each character is a word, with its share of the box."""
    left, top, right, bottom = entry["box"]
    step = (right - left) / max(len(entry["text"]), 1)
    boxes = ((left + at * step, top, left + (at + 1) * step, bottom) for at in range(len(entry["text"])))
    return entry | {"words": [{"text": text, "box": box} for text, box in zip(entry["text"], boxes, strict=True)]}


def _example(entries: list[dict[str, Any]], size: tuple[int, int], image: bytes) -> Example:
    def word(each: dict[str, Any]) -> Word:
        return Word(each["text"].strip(), Box(*(edge / size[at % 2] for at, edge in enumerate(each["box"]))))

    words = {entry["id"]: tuple(word(each) for each in entry["words"] if each["text"].strip()) for entry in entries}
    entities = {
        e["id"]: Entity(e["label"], 1, words[e["id"]]) for e in entries if words[e["id"]] and e["label"] != "other"
    }
    pairs = (
        sorted(pair, key=lambda at: entities[at].label)
        for e in entries
        for pair in e["linking"]
        if {*pair} <= entities.keys()
    )
    links = {
        (entities[q], entities[a]) for a, q in pairs if (entities[q].label, entities[a].label) == ("question", "answer")
    }
    page = Page(1, *size, in_given_order(word for some in words.values() for word in some), "", image=image)
    return Example((page,), tuple(entities.values()), {"links": links})


def in_given_order(words: Iterable[Word]) -> tuple[Line, ...]:
    """As the papers take them. No two words share a line, since an entity's own box would give it away."""
    return tuple(Line((word,), row) for row, word in enumerate(dict.fromkeys(words)))


def as_ocr_reads(example: Example) -> Example:
    (page,) = example.pages
    return replace(example, pages=(replace(page, lines=arrange(page.words, page.width / page.height)),))
