"""The `extractor` task: fit a tagger on generated documents and real receipts, then calibrate it on others."""

import hashlib
import shutil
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
from docproc.core.settings import Settings
from docproc.extraction.confidence import Calibration
from docproc.extraction.extractor import tag_document
from docproc.extraction.hints import HINT_COUNT
from docproc.extraction.interpretation import Draft, interpret
from docproc.networks.backbones import Architecture
from docproc.networks.devices import choose_device
from docproc.networks.tagger import Tagger, TaggerConfig
from docproc.storage.tracking import TrainingRun
from docproc.training.calibration import fit_calibration
from docproc.training.datasets.mixture import HeldOut, Mixture, held_out_sets, training_stream
from docproc.training.example import Example
from docproc.training.fitting import Schedule, fit_tagger
from docproc.training.scoring import figures
from docproc.validation.verdict import judge


class Stage(Struct, frozen=True, forbid_unknown_fields=True):
    schedule: Schedule
    data: Mixture


class Recipe(Struct, frozen=True, forbid_unknown_fields=True):
    task: str
    network: Architecture
    held_out: HeldOut
    stages: list[Stage]


def fit(table: dict[str, Any], settings: Settings, folder: Path, log: TrainingRun) -> dict[str, float]:
    recipe = msgspec.convert(table, Recipe)
    held_out = held_out_sets(recipe.held_out, settings)  # first, so that missing data is told of at once
    torch.manual_seed(0)
    tagger = Tagger(TaggerConfig(recipe.network, LABELS, HINT_COUNT))
    checkpoints = Path(settings.home, "checkpoints", hashlib.sha256(msgspec.json.encode(recipe)).hexdigest()[:16])
    pages = 0
    for number, stage in enumerate(recipe.stages):
        stream = training_stream(stage.data, recipe.held_out, number, settings)
        report = partial(_report_stage, log, number)
        pages += fit_tagger(tagger, stream, stage.schedule, settings, checkpoints / f"{number}.pt", report)
    tagger.save(folder)
    measured = calibrate(folder, held_out, settings)
    shutil.rmtree(checkpoints)
    return {"pages": pages, **measured}


def _report_stage(log: TrainingRun, number: int, metrics: dict[str, float], step: int) -> None:
    log.log_metrics({f"stage{number + 1}.{name}": value for name, value in metrics.items()}, step)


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
