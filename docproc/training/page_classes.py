"""The `page-classes` task: a layout model as the page classifier."""

import random
from pathlib import Path
from statistics import fmean
from typing import Any

import msgspec

from docproc.core.settings import Settings
from docproc.networks.layout_model import Lesson
from docproc.networks.page_labeller import PageLabeller
from docproc.training import layout_tasks
from docproc.training.layout_tasks import LayoutRecipe, Log, in_memory, new_model, train
from docproc.training.page_samples import SMOKE_DATA, Data, Sample, own_scans, public_scans, with_generated

SMOKE = layout_tasks.SMOKE | {"data": SMOKE_DATA}


class Recipe(LayoutRecipe, frozen=True, forbid_unknown_fields=True, kw_only=True):
    data: Data
    examples: str | None = None  # a folder with a folder for each class, in place of RVL-CDIP and SROIE


def fit(table: dict[str, Any], settings: Settings, folder: Path, log: Log) -> dict[str, float]:
    recipe = msgspec.convert(table, Recipe)
    if recipe.examples:
        scans = own_scans(Path(recipe.examples), settings)
        scans, tests = [one for one in scans if not one.held_out], [one for one in scans if one.held_out]
    else:
        scans, tests = (public_scans(recipe.data, split, settings) for split in ("train", "dev"))
    samples = with_generated(scans, recipe.data)
    labels = sorted({sample.label for sample in samples})
    model = new_model(PageLabeller, recipe, labels, settings)

    def prepare(batch: list[Sample], _: random.Random) -> list[Lesson]:
        return [(model.window(sample.page), labels.index(sample.label)) for sample in batch]

    train(model, in_memory(samples), prepare, recipe, settings, folder, log)
    right = [labels[model.scores(sample.page).argmax()] == sample.label for sample in tests]
    return {"pages": len(samples), **({"accuracy": round(fmean(right), 4)} if right else {})}
