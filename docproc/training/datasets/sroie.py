"""SROIE receipts. Their labels are four values with no place, so each is looked for in our own OCR's words."""

import json
import zlib
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any

from rapidfuzz import fuzz

from docproc.core.captions import find_captions
from docproc.core.names import bare_name, fold
from docproc.core.page import Page, Word
from docproc.core.schema import LABELS
from docproc.core.settings import Settings
from docproc.extraction.dates import date_readings
from docproc.extraction.numbers import has_cents, parse_number
from docproc.extraction.tokens import split_captions
from docproc.training.example import Entity, Example
from docproc.training.reading import read_files

Truth = dict[str, Any]

_LEAST_LIKENESS = 78
_RARE, _MOST_OF_A_VENDOR = 6, 14


def receipts(folder: Path, truths: list[Truth], settings: Settings) -> list[Example]:
    documents = read_files([folder / truth["file"] for truth in truths], settings)
    return [label_receipt(split_captions(pages[0]), truth) for pages, truth in zip(documents, truths, strict=True)]


def divide(folder: Path, held_out_share: float) -> tuple[list[Truth], list[Truth]]:
    """Receipts to train on, and those of other vendors. A few vendors issued half of the set, so each is capped."""
    by_vendor: dict[str, list[Truth]] = defaultdict(list)
    for truth in map(json.loads, (folder / "truth.jsonl").read_text("utf-8").splitlines()):
        by_vendor[bare_name(truth["fields"].get("vendor_name", ""))[:5]].append(truth)
    training, held_out = [], []
    for vendor, own in by_vendor.items():
        if len(own) <= _RARE and zlib.crc32(vendor.encode()) / 2**32 < held_out_share:
            held_out += own
        else:
            training += own[:_MOST_OF_A_VENDOR]
    return training, held_out


def label_receipt(page: Page, truth: Truth) -> Example:
    fields = truth["fields"]
    entities: list[Entity] = []
    unsure: list[Entity] = []
    taken: set[Word] = set()
    for label in ("vendor_name", "vendor_address"):
        for number, words in enumerate(_occurrences([w for w in page.words if w not in taken], fields.get(label, ""))):
            (unsure if number else entities).append(Entity(label, 1, words))
            taken.update(words)
    if "issue_date" in fields:
        entities += [Entity("issue_date", 1, words) for words in _dates(page, date.fromisoformat(fields["issue_date"]))]
    if "total" in fields:
        totals = list(_amounts(page, Decimal(fields["total"])))
        for word, captioned in totals:
            (entities if captioned or len(totals) == 1 else unsure).append(Entity("total", 1, (word,)))
    for word, captioned in _possible_numbers(page, taken):
        (entities if captioned else unsure).append(Entity("invoice_number", 1, (word,)))
    unlabelled = frozenset(LABELS) - {"invoice_number", *(entity.label for entity in entities)}
    return Example((page,), tuple(entities), truth, unlabelled, tuple(unsure))


def _occurrences(words: list[Word], text: str) -> Iterator[tuple[Word, ...]]:
    """The runs of words that resemble the text, best first."""
    wanted = fold(text)
    while wanted:
        owners = [word for word in words for _ in fold(word.text)]
        printed = "".join(fold(word.text) for word in words)
        match = fuzz.partial_ratio_alignment(wanted, printed, score_cutoff=_LEAST_LIKENESS)
        if match is None or len(printed) < len(wanted):
            return
        covered = owners[match.dest_start : match.dest_end]
        found = [at for at, word in enumerate(words) if 2 * covered.count(word) > len(fold(word.text))]
        if not found:
            return
        yield tuple(words[found[0] : found[-1] + 1])
        words = words[: found[0]] + words[found[-1] + 1 :]


def _dates(page: Page, day: date) -> Iterator[tuple[Word, ...]]:
    for line in page.lines:
        runs = (line.words[at : at + length] for length in range(1, 6) for at in range(len(line.words) - length + 1))
        if run := next((run for run in runs if day in date_readings(" ".join(w.text for w in run)).values()), None):
            yield run


def _amounts(page: Page, total: Decimal) -> Iterator[tuple[Word, bool]]:
    """Each word that shows the total's figure, and whether its row plainly calls it a total."""
    for row in page.rows:
        meanings = {found.meaning for line in row for found in find_captions([word.text for word in line.words])}
        captioned = bool(meanings & {"total", "amount_due"}) and not meanings & {"subtotal", "paid", "exclusive"}
        for line in row:
            yield from ((word, captioned) for word in line.words if parse_number(word.text) == total)


def _possible_numbers(page: Page, letterhead: set[Word]) -> Iterator[tuple[Word, bool]]:
    """Each word that may be the receipt's number, and whether its caption says so.

    SROIE does not label it, and left to itself a tagger takes the company's registration number for it.
    """
    below = max((line.row for line in page.lines if line.row < 12 and letterhead & set(line.words)), default=-1)
    for row in page.rows[below + 1 :]:
        words = [word for line in row for word in line.words if fold(word.text)]
        meaning_before = {found.stop: found.meaning for found in find_captions([word.text for word in words])}
        for at, word in enumerate(words):
            is_code = (
                sum(map(str.isdigit, word.text)) >= 3 and not has_cents(word.text) and not date_readings(word.text)
            )
            if is_code and meaning_before.get(at) not in ("tax_id", "registry", "contact"):
                yield word, meaning_before.get(at) == "invoice_number"
