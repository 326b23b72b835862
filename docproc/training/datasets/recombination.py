"""A specimen with rows of others put into it. A few hundred specimens would otherwise be learnt by heart."""

import random
import re
from collections.abc import Sequence
from functools import cache

from docproc.training.specimens.notation import Specimen

# A row with no other labels says the same in any document.
_MOVABLE = frozenset("number date due po time taxid iban ref".split())
_LABEL = re.compile(r"\{(\+?\w+) ")


def recombined(specimen: Specimen, others: Sequence[Specimen], rng: random.Random) -> Specimen:
    """Its labels stay right, though its truth does not."""
    donors = [one for one in others if one.paper == specimen.paper] or [specimen]
    lent = [row for donor in rng.choices(donors, k=12) for row in _movable_rows(donor)]
    swapped, added = rng.choice([0, 0.3, 0.7]), rng.choice([0, 0.05, 0.15])
    distractors, own = [row for labels, row in lent if not labels], {row for _, row in _movable_rows(specimen)}
    rows = []
    for row in specimen.body.split("\n"):
        labels = _labels(row)
        alike = [other for its, other in lent if its == labels] if labels and row in own else []
        if distractors and (row in own or not row) and rng.random() < added:
            rows.append(rng.choice(distractors))
        rows.append(rng.choice(alike) if alike and rng.random() < swapped else row)
    return specimen._replace(body="\n".join(rows))


def _labels(row: str) -> frozenset[str]:
    return frozenset(_LABEL.findall(row))


@cache
def _movable_rows(specimen: Specimen) -> list[tuple[frozenset[str], str]]:
    """Those that have their captions in them, and name neither party."""
    parties = [word.lower() for word in (specimen.vendor_word, specimen.customer_word) if word != "-"]
    return [
        (labels, row)
        for row in specimen.body.split("\n")
        if (labels := _labels(row)) <= _MOVABLE and re.search(r"[^\W\d]{3}", re.sub(r"\{.*?\}", "", row))
        if not any(party in row.lower() for party in parties)
    ]
