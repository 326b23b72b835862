"""The `extractor` task: fit a tagger on generated documents and real receipts, then calibrate it on others."""

import hashlib
import random
from collections.abc import Callable
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import torch
from msgspec import Struct
from msgspec.structs import replace

from docproc.core.record import Record, Status
from docproc.core.rules import Context
from docproc.core.schema import LABELS
from docproc.core.settings import OCR_ENGINES, Settings
from docproc.extraction.confidence import Calibration
from docproc.extraction.extractor import tag_document
from docproc.extraction.hints import HINT_COUNT
from docproc.extraction.interpretation import Draft, interpret
from docproc.networks.backbones import Architecture
from docproc.networks.devices import choose_device
from docproc.networks.tagger import Tagger, TaggerConfig
from docproc.storage.tracking import TrainingRun
from docproc.training.calibration import fit_calibration
from docproc.training.datasets import cord, data_folder, generated, sroie
from docproc.training.example import Example
from docproc.training.fitting import Schedule, fit_tagger
from docproc.training.scoring import figures
from docproc.validation.verdict import judge

# Each use of the generator has its own seeds.
_SCAN_SEEDS, _HELD_OUT_SEEDS, _HELD_OUT_SCAN_SEEDS = 1_000_000, 2_000_000, 3_000_000


class Data(Struct, frozen=True, forbid_unknown_fields=True):
    generated: int  # documents, each seen once
    generated_scans: int  # read by each OCR engine, and seen twice
    sroie: int  # receipts, read by each OCR engine
    sroie_passes: int  # by PP-OCR's reading; Tesseract's gets one
    cord: int
    cord_passes: int
    held_out_vendors: float  # the share of SROIE's rarer vendors that is kept for calibration
    held_out_generated: int
    held_out_scans: int  # for each OCR engine


class Recipe(Struct, frozen=True, forbid_unknown_fields=True):
    task: str
    network: Architecture
    schedule: Schedule
    data: Data


def fit(table: dict[str, Any], settings: Settings, folder: Path, log: TrainingRun) -> dict[str, float]:
    recipe = msgspec.convert(table, Recipe)
    stream = training_stream(recipe.data, settings)
    random.Random(recipe.schedule.seed).shuffle(stream)
    torch.manual_seed(recipe.schedule.seed)
    tagger = Tagger(TaggerConfig(recipe.network, LABELS, HINT_COUNT))
    name = hashlib.sha256(msgspec.json.encode(recipe)).hexdigest()[:16]
    checkpoint = Path(settings.home, "checkpoints", f"{name}.pt")
    pages = fit_tagger(tagger, stream, recipe.schedule, settings, checkpoint, log.log_metrics)
    tagger.save(folder)
    measured = calibrate(folder, held_out(recipe.data, settings), settings)
    checkpoint.unlink()
    return {"pages": pages, **measured}


def calibrate(folder: Path, sets: dict[str, list[Example]], settings: Settings) -> dict[str, float]:
    """Fit the saved tagger's confidences on the held-out sets, and return the figures for each."""
    tagger = Tagger.restore(folder).for_serving(choose_device(settings.device))
    drafts = {
        name: [(interpret(tag_document(tagger, example.pages), Settings()), example) for example in examples]
        for name, examples in sets.items()
    }
    calibration = fit_calibration([pair for pairs in drafts.values() for pair in pairs], folder)
    return {
        f"{name}.{figure}": value
        for name, pairs in drafts.items()
        for figure, value in figures((judged(draft, calibration, one), one.truth) for draft, one in pairs).items()
        if not figure.startswith("recall")
    }


def judged(draft: Draft, calibration: Calibration, example: Example) -> Record:
    """The record that the default settings would give."""
    found, pages = draft.reading(calibration, Settings()), tuple(page.number for page in example.pages)
    record = Record("0" * 32, "", pages, found.type, Status.REVIEW, found.doubts, found.fields, found.line_items)
    return judge(replace(record, taxes=found.taxes), Context(date.today(), Settings()))


def training_stream(data: Data, settings: Settings) -> list[Callable[[], Example]]:
    stored = cord.receipts(data_folder(settings, "cord-r") / "train.jsonl.gz")[: data.cord] * data.cord_passes
    for number, engine in enumerate(OCR_ENGINES):
        reading = replace(settings, ocr_engine=engine)
        stored += _receipts(data, reading)[0] * (data.sroie_passes if engine == "ppocr" else 1)
        stored += generated.scanned(_seeds(_SCAN_SEEDS, number, data.generated_scans), reading) * 2
    fresh = [partial(generated.typeset, seed) for seed in range(data.generated)]
    return [*fresh, *(partial(stored.__getitem__, at) for at in range(len(stored)))]


def held_out(data: Data, settings: Settings) -> dict[str, list[Example]]:
    """Documents that the tagger never saw, by source."""
    sets = {"generated": [generated.typeset(seed) for seed in _seeds(_HELD_OUT_SEEDS, 0, data.held_out_generated)]}
    for number, engine in enumerate(OCR_ENGINES):
        reading = replace(settings, ocr_engine=engine)
        sets[f"sroie_{engine}"] = _receipts(data, reading)[1]
        sets[f"scans_{engine}"] = generated.scanned(_seeds(_HELD_OUT_SCAN_SEEDS, number, data.held_out_scans), reading)
    return sets


def _receipts(data: Data, settings: Settings) -> tuple[list[Example], list[Example]]:
    receipts = sroie.receipts(data_folder(settings, "receipts") / "train", settings, data.sroie)
    return sroie.divide(receipts, data.held_out_vendors)


def _seeds(first: int, batch: int, count: int) -> range:
    return range(first + batch * count, first + (batch + 1) * count)
