"""The `regions` task: layout analysis, learnt from generated pages and measured on layouts that it has not seen."""

import random
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from docproc.core.page import Page
from docproc.core.settings import Settings
from docproc.networks.layout_model import Lesson
from docproc.networks.region_detector import KINDS, Region, RegionDetector, overlaps, wanted_cells
from docproc.training import layout_tasks
from docproc.training.layout_tasks import LayoutRecipe, Log, new_model, train
from docproc.training.synthetic.articles import SEEN_LAYOUTS, UNSEEN_LAYOUTS, article

SMOKE = layout_tasks.SMOKE | {"test_documents": 2}
_MOST_PAGES = 20_000  # further steps see them again


def fit(table: dict[str, Any], settings: Settings, folder: Path, log: Log) -> dict[str, float]:
    recipe = msgspec.convert(table, LayoutRecipe)
    model = new_model(RegionDetector, recipe, KINDS, settings)

    def prepare(batch: list[tuple[Page, list[Region]]], _: random.Random) -> list[Lesson]:
        return [(model.encoder.windows(page)[0], wanted_cells(regions)) for page, regions in batch]

    pages = [partial(article, seed, SEEN_LAYOUTS) for seed in range(min(recipe.documents, _MOST_PAGES))]
    train(model, pages, prepare, recipe, settings, folder, log)
    tests = [article(-1 - seed, UNSEEN_LAYOUTS) for seed in range(recipe.test_documents or 200)]
    pairs = [(model.find(page), regions) for page, regions in tests]
    by_overlap = [mean_average_precision(pairs, least / 100) for least in range(50, 100, 5)]
    return {"map": round(float(np.mean(by_overlap)), 4), "map_50": round(by_overlap[0], 4)}


def mean_average_precision(pairs: Sequence[tuple[list[Region], list[Region]]], least_overlap: float) -> float:
    """As in COCO: over the kinds, the mean of the best precision at 101 recalls. A pair is (found, wanted)."""
    means = []
    for kind in sorted({region.kind for _, wanted in pairs for region in wanted}):
        free = [[region.box for region in wanted if region.kind == kind] for _, wanted in pairs]
        total, hits = sum(map(len, free)), []
        found = [
            (each.score, page, each.box) for page, (some, _) in enumerate(pairs) for each in some if each.kind == kind
        ]
        for _, page, box in sorted(found, reverse=True):
            fits = overlaps(box, np.array(free[page]).reshape(-1, 4))
            hits.append(fits.max(initial=0) >= least_overlap)
            if hits[-1]:
                del free[page][fits.argmax()]
        recall, precision = np.cumsum(hits) / total, np.cumsum(hits) / np.arange(1, len(hits) + 1)
        means.append(np.mean([precision[recall >= level / 100].max(initial=0) for level in range(101)]))
    return float(np.mean(means))
