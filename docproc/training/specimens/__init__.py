"""Whole documents, written out word for word. They have the wording and the oddities that no generator thinks of."""

import re
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from docproc.core.names import fold
from docproc.training.example import Entity, Example
from docproc.training.specimens.notation import CONTINUES, Specimen, pages_of, specimens_in
from docproc.training.specimens.setting import set_in_type
from docproc.training.specimens.truth import truth_of
from docproc.training.synthetic.dice import Dice
from docproc.training.synthetic.document import SyntheticDocument, read_sheets
from docproc.training.synthetic.draft import choose_font
from docproc.training.synthetic.fonts import is_western
from docproc.training.synthetic.locales import countries
from docproc.training.synthetic.parties import coined, faker
from docproc.training.synthetic.text import Value

TEXTS = Path(__file__).parent / "texts"


@cache
def specimens() -> tuple[Specimen, ...]:
    return tuple(one for path in sorted(TEXTS.glob("*.txt")) for one in specimens_in(path.read_text("utf-8")))


def print_specimen(specimen: Specimen, seed: int) -> SyntheticDocument:
    """Seed 0 keeps the names as they were written."""
    dice, till = Dice(f"{specimen.name} {seed}"), specimen.paper == "till"
    body = _renamed(specimen, dice) if seed else specimen.body
    sheets = set_in_type(pages_of(body, specimen.type), till, choose_font(dice, is_western(body), till), dice)
    pages, pieces, values = read_sheets(sheets)
    entities = _joined(pieces, values)
    example = Example(pages, entities, truth_of(specimen, entities), unlabelled=frozenset({"currency"}))
    return SyntheticDocument(seed, example, tuple(sheets))


def _renamed(specimen: Specimen, dice: Dice) -> str:
    """So that a party is learnt by its place, and not by its name."""
    body, fake = specimen.body, faker(dice, countries().get(specimen.country, countries()["GB"]))
    for word in (specimen.vendor_word, specimen.customer_word):
        if word != "-":
            new = dice.choice([coined(dice), fake.last_name(), fake.word().title(), dice.fill("???")])
            forms = {word.upper(): new.upper(), fold(word): fold(new), word: new}
            for old, replacement in forms.items():
                body = re.sub(rf"(?<![{{+\w]){re.escape(old)}", replacement, body)
    return body


def _joined(pieces: tuple[Entity, ...], values: list[Value]) -> tuple[Entity, ...]:
    entities: list[Entity] = []
    latest: dict[tuple[str, int], int] = {}
    for piece, value in zip(pieces, values, strict=True):
        if value.normal == CONTINUES and (at := latest.get((piece.label, piece.page))) is not None:
            entities[at] = replace(piece, words=entities[at].words + piece.words)
        else:
            latest[piece.label, piece.page] = len(entities)
            entities.append(piece)
    return tuple(entities)
