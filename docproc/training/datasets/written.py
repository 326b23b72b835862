"""Specimens as a data set. They are few, so each printing for training is disguised."""

import random
import zlib
from collections.abc import Sequence
from functools import cache

from msgspec.structs import replace

from docproc.core.captions import find_captions
from docproc.core.names import LEGAL_FORMS, fold
from docproc.core.page import Line, Word
from docproc.training.datasets.noise import with_ocr_faults
from docproc.training.datasets.pictures import example_of
from docproc.training.datasets.recombination import recombined
from docproc.training.example import Example
from docproc.training.specimens import print_specimen, specimens
from docproc.training.specimens.notation import Specimen

HELD_OUT = 0.3  # the share, as in the shipped recipes, so that no model has seen these
_NAMES = ("vendor_name", "customer_name")


def divide(held_out_share: float) -> tuple[list[Specimen], list[Specimen]]:
    """Those to train on, and the others. Adding specimens moves none from one side to the other."""
    held_out = [one for one in specimens() if zlib.crc32(one.name.encode()) / 2**32 < held_out_share]
    return [one for one in specimens() if one not in held_out], held_out


def disguised(specimen: Specimen, seed: int, others: Sequence[Specimen], with_images: bool = False) -> Example:
    """With lines left out and words taken from `others`, so that the tagger cannot know it by heart."""
    rng = random.Random(f"{specimen.name} {seed}")
    donors = [one for one in others if one.language == specimen.language] or [specimen]
    lent = [_words_of(donor) for donor in rng.choices(donors, k=4)]
    plain, of_names = [word for words, _ in lent for word in words], [word for _, words in lent for word in words]
    printed = print_specimen(recombined(specimen, donors, rng), seed)
    example = _reworded(example_of(printed, with_images), plain, of_names, rng)
    return with_ocr_faults(example, rng) if rng.random() < 0.5 else example


@cache
def _words_of(specimen: Specimen) -> tuple[list[str], list[str]]:
    """Its words that say nothing of a value, and those of its parties' names."""
    example = print_specimen(specimen, 1).example
    lines = (line for page in example.pages for line in page.lines)
    named = (word for entity in example.entities if entity.label in _NAMES for word in entity.words)
    return [word.text for line in lines for word in _free_words(line)], [word.text for word in named if _is_plain(word)]


def _is_plain(word: Word) -> bool:
    return word.text.isalpha() and len(word.text) > 3 and fold(word.text) not in LEGAL_FORMS


def _free_words(line: Line) -> list[Word]:
    captions = find_captions([word.text for word in line.words])
    captioned = {at for caption in captions for at in range(caption.start, caption.stop)}
    return [word for at, word in enumerate(line.words) if at not in captioned and _is_plain(word)]


def _reworded(example: Example, plain: list[str], of_names: list[str], rng: random.Random) -> Example:
    labels = {(entity.page, word): entity.label for entity in example.entities for word in entity.words}
    lost, changed, renamed = rng.choice([0, 0.03, 0.1]), rng.choice([0, 0.1, 0.3]), rng.choice([0, 0.6, 1])
    in_names = sorted({fold(word.text) for (_, word), label in labels.items() if label in _NAMES and _is_plain(word)})
    new_names = {old: rng.choice(of_names) for old in in_names if of_names and rng.random() < renamed}
    counterpart: dict[tuple[int, Word], Word] = {}
    pages = []
    for page in example.pages:
        lines = []
        for line in page.lines:
            is_caption = find_captions([word.text for word in line.words])
            if rng.random() < lost and not is_caption:
                continue
            free = _free_words(line) if plain else []
            for word in line.words:
                label, new = labels.get((page.number, word)), new_names.get(fold(word.text))
                if not new and word in free and label in (None, "line.description") and rng.random() < changed:
                    new = rng.choice(plain)
                counterpart[page.number, word] = replace(word, text=_in_case_of(word.text, new)) if new else word
            lines.append(replace(line, words=tuple(counterpart[page.number, word] for word in line.words)))
        pages.append(replace(page, lines=tuple(lines)))
    return example.moved_to(pages, lambda entity, word: filter(None, [counterpart.get((entity.page, word))]))


def _in_case_of(model: str, text: str) -> str:
    return text.upper() if model.isupper() else text.lower() if model.islower() else text.capitalize()
