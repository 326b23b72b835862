"""Which documents an extractor trains on, and which are kept from it."""

import random
from collections.abc import Callable
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from docproc.core.settings import OCR_ENGINES, OcrEngine, Settings
from docproc.training.datasets import cord, data_folder, generated, sroie, written
from docproc.training.datasets.noise import with_ocr_faults
from docproc.training.datasets.pictures import example_of
from docproc.training.example import Example
from docproc.training.specimens import print_specimen
from docproc.training.synthetic import generate

# Each use of the generator has its own seeds, and so has each stage.
_SCAN_SEEDS, _HELD_OUT_SEEDS, _STAGE_SEEDS = 1_000_000, 2_000_000, 10_000_000


class Mixture(Struct, frozen=True, forbid_unknown_fields=True):
    generated: int = 0  # documents, each seen once
    generated_scans: int = 0  # read by each OCR engine, and seen twice
    specimen_passes: int = 0
    sroie_passes: dict[OcrEngine, int] = {}  # over each engine's reading
    cord_passes: int = 0


class HeldOut(Struct, frozen=True, forbid_unknown_fields=True):
    vendors: float  # the share of SROIE's rarer vendors
    specimens: float  # the share of them
    specimen_scans: int  # how many of those each OCR engine reads
    generated: int


def training_stream(
    data: Mixture, held_out: HeldOut, stage: int, settings: Settings, with_images: bool = False
) -> list[Callable[[], Example]]:
    """In a fixed, shuffled order. Most documents are made only when they are called for."""
    first = stage * _STAGE_SEEDS
    stored: list[Example] = []
    if data.cord_passes:
        stored += cord.receipts(data_folder(settings, "cord-r") / "train.jsonl.gz") * data.cord_passes
    for engine, passes in data.sroie_passes.items():
        stored += _receipts(held_out, 0, replace(settings, ocr_engine=engine)) * passes
    for number, engine in enumerate(OCR_ENGINES if data.generated_scans else ()):
        seeds = (first + _SCAN_SEEDS + number * data.generated_scans + at for at in range(data.generated_scans))
        stored += generated.scanned([generate(seed) for seed in seeds], replace(settings, ocr_engine=engine)) * 2
    ours, printings = written.divide(held_out.specimens)[0], range(first + 1, first + 1 + data.specimen_passes)
    stream: list[Callable[[], Example]] = [
        *(partial(generated.typeset, first + seed, with_images) for seed in range(data.generated)),
        *(partial(stored.__getitem__, at) for at in range(len(stored))),
        *(partial(written.disguised, one, seed, ours, with_images) for seed in printings for one in ours),
    ]
    random.Random(stage).shuffle(stream)
    return stream


def held_out_sets(held_out: HeldOut, settings: Settings, with_images: bool = False) -> dict[str, list[Example]]:
    """Documents that the tagger never saw, by source."""
    theirs, rng = written.divide(held_out.specimens)[1], random.Random(0)
    sets = {
        "generated": [generated.typeset(_HELD_OUT_SEEDS + seed, with_images) for seed in range(held_out.generated)],
        "specimens": [example_of(print_specimen(one, 0), with_images) for one in theirs],
        "specimens_with_faults": [
            with_ocr_faults(example_of(print_specimen(one, 1), with_images), rng) for one in theirs
        ],
    }
    for engine in OCR_ENGINES:
        if held_out.vendors:
            sets[f"sroie_{engine}"] = _receipts(held_out, 1, replace(settings, ocr_engine=engine))
        chosen = rng.sample(theirs, min(held_out.specimen_scans, len(theirs)))
        printed = [print_specimen(one, seed) for seed, one in enumerate(chosen, 2)]
        sets[f"scans_{engine}"] = generated.scanned(printed, replace(settings, ocr_engine=engine)) if printed else []
    return sets


def _receipts(held_out: HeldOut, side: int, settings: Settings) -> list[Example]:
    folder = data_folder(settings, "receipts") / "train"
    return sroie.receipts(folder, sroie.divide(folder, held_out.vendors)[side], settings)
