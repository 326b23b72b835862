"""The `extractor` task: fit a tagger on generated documents and real receipts, then calibrate it on others."""

import random
import shutil
from collections.abc import Callable, Sequence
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
from docproc.networks.architecture import Architecture, ModelConfig
from docproc.networks.layout_model import Lesson
from docproc.networks.tagger import Tagger
from docproc.networks.tagging import load_tagger
from docproc.storage.registry import model_folder
from docproc.training import fitting
from docproc.training.calibration import fit_calibration
from docproc.training.datasets.mixture import HeldOut, Mixture, held_out_sets, training_stream
from docproc.training.example import Example
from docproc.training.fitting import Schedule
from docproc.training.layout_tasks import Log, checkpoints_of
from docproc.training.scoring import figures
from docproc.training.targets import training_windows
from docproc.validation.verdict import judge

SMOKE = {
    "start": None,
    "network": {"layers": 1},
    "held_out": {"vendors": 0, "specimens": 0.005, "specimen_scans": 0, "generated": 3},
    "stages": [{"schedule": {"learning_rate": 1e-3, "documents_a_step": 2}, "data": {"generated": 6}}],
}


class Stage(Struct, frozen=True, forbid_unknown_fields=True):
    schedule: Schedule
    data: Mixture


class Recipe(Struct, frozen=True, forbid_unknown_fields=True):
    task: str
    network: Architecture
    held_out: HeldOut
    stages: list[Stage]
    start: str | None = None  # a model whose backbone is trained further


def fit(table: dict[str, Any], settings: Settings, folder: Path, log: Log) -> dict[str, float]:
    recipe = msgspec.convert(table, Recipe)
    with_images = bool(recipe.network.picture_side)
    held_out = held_out_sets(recipe.held_out, settings, with_images)  # first, so that missing data is told of at once
    torch.manual_seed(0)
    tagger, checkpoints = Tagger(ModelConfig(recipe.network, LABELS, HINT_COUNT)), checkpoints_of(recipe, settings)
    if recipe.start:
        tagger.start_from(model_folder(recipe.start, settings))
    for number, stage in enumerate(recipe.stages):
        stream = training_stream(stage.data, recipe.held_out, number, settings, with_images)
        report = partial(_report_stage, log, number)
        fit_tagger(tagger, stream, stage.schedule, settings, checkpoints / f"{number}.pt", report)
    tagger.save(folder)
    measured = calibrate(folder, held_out, settings)
    shutil.rmtree(checkpoints)
    return measured


def fit_tagger(
    tagger: Tagger,
    stream: Sequence[Callable[[], Example]],
    schedule: Schedule,
    settings: Settings,
    checkpoint: Path,
    report: fitting.Report,
) -> None:
    fitting.fit(tagger, stream, partial(lessons_of, tagger), schedule, settings, checkpoint, report)


def lessons_of(tagger: Tagger, examples: list[Example], rng: random.Random) -> list[Lesson]:
    return [pair for one in examples for pair in training_windows(one, tagger.encoder, tagger.config.labels, rng)]


def _report_stage(log: Log, number: int, metrics: dict[str, float], step: int) -> None:
    log.log_metrics({f"stage{number + 1}.{name}": value for name, value in metrics.items()}, step)


def calibrate(folder: Path, sets: dict[str, list[Example]], settings: Settings) -> dict[str, float]:
    """Fit the saved tagger's confidences on the held-out sets, and return the figures for each."""
    tagger = load_tagger(folder, settings.device)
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
