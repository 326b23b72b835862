"""Two sets of models, scored from pages to verdict on the same documents, which neither trained on."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from scipy.stats import permutation_test

from docproc.core.page import Page
from docproc.core.record import Record, Status
from docproc.core.rules import Context
from docproc.core.schema import FIELDS, key_fields
from docproc.core.settings import Settings
from docproc.core.vendors import Vendors
from docproc.pipeline.models import Models
from docproc.storage.store import Store
from docproc.training.datasets import generated, written
from docproc.training.retraining.labels import truth_of
from docproc.training.retraining.snapshot import Labelled
from docproc.training.scoring import Truth, books_right, field_is_right, lines_are_right, may_be_booked
from docproc.training.specimens import print_specimen
from docproc.validation.verdict import judge

_SEEDS = 930_000_000
_STANDARD_DOCUMENTS = 20  # generated ones, and as many specimens
_NOISE = 0.05
_SAME_NAME = 90  # percent alike
WRONGLY_ACCEPTED, NOT_BOOKED = "wrongly_accepted", "not_booked"


class Question(NamedTuple):
    pages: Callable[[], Sequence[Page]]
    truth: Truth
    arrival: date


class Verdict(NamedTuple):
    objections: list[str]  # none if the challenger is better
    figures: dict[str, float]


def questions(labelled: Sequence[Labelled], store: Store, settings: Settings) -> list[Question]:
    """The user's own documents, and standard ones that show what a model has forgotten."""
    specimens = written.divide(written.HELD_OUT)[1]
    standard = [generated.typeset(_SEEDS + seed) for seed in range(_STANDARD_DOCUMENTS)]
    standard += [print_specimen(one, 0).example for one in specimens[:: len(specimens) // _STANDARD_DOCUMENTS]]
    return [
        *(Question(partial(one.pages, store), truth_of(one.record), one.origin.arrived_at.date()) for one in labelled),
        *(Question(partial(list, one.pages), one.truth, date.today()) for one in standard),
    ]


def mistakes(models: Models, question: Question, settings: Settings) -> set[str]:
    """Without vendor memory, which has the answers."""
    pages = [replace(page, einvoice=b"") for page in question.pages()]
    (own, reading), *others = models.readings(lambda number: pages[number - 1], len(pages), Vendors())
    numbers = tuple(page.number for page in own)
    draft = Record(
        "0" * 32, "", numbers, reading.type, Status.REVIEW, reading.doubts, reading.fields, reading.line_items
    )
    record = judge(replace(draft, taxes=reading.taxes), Context(question.arrival, settings))
    return {*_mistakes(record, question.truth), *(["pages"] if others else [])}


def _mistakes(record: Record, truth: Truth) -> Iterator[str]:
    if record.type != truth["type"]:
        yield "type"
    yield from (name for name in truth.get("fields", ()) if not field_is_right(name, record, truth, _SAME_NAME))
    if truth.get("is_complete"):
        yield from (name for name in record.fields if name in FIELDS and name not in truth["fields"])
    if truth.get("line_items") and not lines_are_right(record, truth):
        yield "line_items"
    if record.status is Status.ACCEPTED and not books_right(record, truth):
        yield WRONGLY_ACCEPTED
    elif record.status is not Status.ACCEPTED and may_be_booked(truth):
        yield NOT_BOOKED


def verdict(of_champion: Sequence[set[str]], of_challenger: Sequence[set[str]], reviewed: Sequence[bool]) -> Verdict:
    """From each document's mistakes, and whether a person has reviewed it."""
    before, after = (Counter(name for found in side for name in found) for side in (of_champion, of_challenger))
    gains = [len(old) - len(new) for old, new in zip(of_champion, of_challenger, strict=True)]
    chance = _chance_of(gains)
    objections = [
        f"{name}: {after[name]} against {before[name]}"
        for name in (WRONGLY_ACCEPTED, *key_fields("invoice"))
        if after[name] > before[name]
    ]
    if chance > _NOISE:
        objections.append(f"no gain beyond noise: {after.total()} mistakes against {before.total()}, p = {chance:.2f}")
    losses = [-gain for gain, is_reviewed in zip(gains, reviewed, strict=True) if not is_reviewed]
    if _chance_of(losses) <= _NOISE:
        objections.append(f"it has forgotten: {sum(losses)} more mistakes on documents that nobody corrected")
    figures = {"documents": len(of_champion), "p": round(chance, 4)}
    for side, counts in (("champion", before), ("challenger", after)):
        figures[f"{side}.mistakes"] = counts.total()
        figures |= {f"{side}.{name}": counts[name] for name in sorted({*before, *after, *FIELDS, WRONGLY_ACCEPTED})}
    return Verdict(objections, figures)


def _chance_of(gains: Sequence[int]) -> float:
    """Of so large a sum, were each document as likely to lose as to gain."""
    if len(changed := [gain for gain in gains if gain]) < 2:
        return 1.0
    return float(permutation_test([changed], np.sum, permutation_type="samples", alternative="greater", rng=0).pvalue)
