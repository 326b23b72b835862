"""The labelled pages that the page classifier learns from."""

import random
import string
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from docproc.core.errors import UsageError
from docproc.core.page import Page
from docproc.core.settings import Settings
from docproc.routing.classifier import PAYABLE_LABELS
from docproc.training.class_folders import class_folders
from docproc.training.datasets import data_folder, pictures
from docproc.training.datasets.noise import with_ocr_faults
from docproc.training.example import Example
from docproc.training.reading import read_files
from docproc.training.synthetic import SyntheticDocument, generate, generate_other

_HELD_OUT = 4  # one document in so many, for calibration
SMOKE_DATA = {"scans_per_class": 0, "receipts": 2, "generated_bills": 8, "generated_others": 0, "pictured_share": 1}


class Data(Struct, frozen=True, forbid_unknown_fields=True):
    seed: int
    scans_per_class: int
    receipts: int
    generated_bills: int
    generated_others: int
    pictured_share: float
    disguised_share: float


class Sample(NamedTuple):
    label: str
    page: Page  # one with no image teaches only the model of words
    held_out: bool
    real: bool = False


def public_scans(data: Data, split: str, settings: Settings) -> list[Sample]:
    classes = class_folders(data_folder(settings, f"rvl-cdip/{split}"))
    files = {label: paths[: data.scans_per_class] for label, paths in classes.items()}
    if split == "train":
        files["receipt"] = sorted(data_folder(settings, "receipts/train").glob("*.webp"))[: data.receipts]
    return _read(files, settings)


def own_scans(folder: Path, settings: Settings) -> list[Sample]:
    files = class_folders(folder)
    if reserved := sorted(files.keys() & {"blank", "credit_note"}):
        raise UsageError(f"No class can be named {reserved[0]}: blank pages need none, and credit notes are invoices.")
    return _read(files, settings)


def _read(files: dict[str, list[Path]], settings: Settings) -> list[Sample]:
    listed = [(label, index, path) for label, paths in files.items() for index, path in enumerate(paths)]
    documents = read_files([path for *_, path in listed], settings)
    return [
        Sample(label, page, index % _HELD_OUT == 1, real=True)
        for (label, index, _), pages in zip(listed, documents, strict=True)
        for page in pages
    ]


def with_generated(scans: list[Sample], data: Data) -> list[Sample]:
    """Bills are always added, so that no user's classifier files them for lack of examples."""
    rng = random.Random(data.seed)
    samples = [_worn_scan(sample, rng) if sample.label == "receipt" else sample for sample in scans]
    samples += _generated(data, {sample.label for sample in scans}, rng)
    return samples + [_disguised(sample, rng) for sample in samples if rng.random() < data.disguised_share]


def _worn_scan(sample: Sample, rng: random.Random) -> Sample:
    return sample._replace(page=replace(sample.page, image=_in_any_state(sample.page.image, sample.label, rng)))


def _generated(data: Data, labels: set[str], rng: random.Random) -> Iterator[Sample]:
    def samples(label: str, document: SyntheticDocument, numbers: set[int]) -> Iterator[Sample]:
        image = _in_any_state(pictures.printed(document), label, rng) if rng.random() < data.pictured_share else b""
        for page in _worn(document.example, rng):
            if page.number in numbers:
                yield Sample(label, replace(page, image=image * (page.number == 1)), document.seed % _HELD_OUT == 1)

    for seed in range(data.seed, data.seed + data.generated_bills):
        example = (document := generate(seed)).example
        with_values = {entity.page for entity in example.entities if not entity.label.startswith("vendor")}
        # Quotes and orders count as invoices here: they look alike, and the extractor tells them apart.
        yield from samples("receipt" if example.truth["kind"] == "receipt" else "invoice", document, with_values)
    for seed in range(data.seed, data.seed + data.generated_others):
        if (label := str((document := generate_other(seed)).example.truth["type"])) in labels:
            yield from samples(label, document, {1})


def _in_any_state(image: bytes, label: str, rng: random.Random) -> bytes:
    """Only bills are blurred, so that a page too blurred to read is taken for one."""
    if (wear := rng.choice([None, None, pictures.aged, pictures.photographed])) is not None:
        image = wear(image, rng)
    return pictures.blurred(image, rng) if label in PAYABLE_LABELS and rng.random() < 0.3 else image


def _worn(example: Example, rng: random.Random) -> tuple[Page, ...]:
    return (with_ocr_faults(example, rng) if rng.random() < 0.5 else example).pages


def _disguised(sample: Sample, rng: random.Random) -> Sample:
    """The page in a language that nobody knows, so that figures and layout must tell its class."""
    letters = "".join(rng.sample(string.ascii_lowercase, 26))
    cipher = str.maketrans(string.ascii_letters, letters + letters.upper())
    lines = tuple(
        replace(line, words=tuple(replace(word, text=word.text.translate(cipher)) for word in line.words))
        for line in sample.page.lines
    )
    return Sample(sample.label, replace(sample.page, lines=lines, image=b""), sample.held_out)
