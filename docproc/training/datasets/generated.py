"""Generated documents: as they were typeset, with imitated OCR faults, or really scanned and read."""

import random
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from docproc.core.page import Box, Page, Word
from docproc.core.settings import Settings
from docproc.extraction.tokens import split_captions
from docproc.training.datasets.noise import with_ocr_faults
from docproc.training.datasets.pictures import example_of
from docproc.training.example import Example
from docproc.training.reading import read_files
from docproc.training.synthetic import SyntheticDocument, generate
from docproc.training.targets import with_split_captions


def typeset(seed: int, with_images: bool = False) -> Example:
    example, rng = example_of(generate(seed), with_images), random.Random(seed)
    return with_ocr_faults(example, rng) if rng.random() < 0.5 else example


def scanned(documents: Sequence[SyntheticDocument], settings: Settings) -> list[Example]:
    with TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.tif") for number in range(len(documents))]
        for document, path in zip(documents, paths, strict=True):
            first, *rest = (page.image for page in document.scan())
            first.save(path, save_all=True, append_images=rest, compression="packbits")
        readings = read_files(paths, settings)
    return [align(document.example, pages) for document, pages in zip(documents, readings, strict=True)]


def align(example: Example, read: Sequence[Page]) -> Example:
    """Carry the labels over to what OCR read in the same places."""
    example, pages = with_split_captions(example), [split_captions(page) for page in read]
    counterparts = [_counterparts(printed, page) for printed, page in zip(example.pages, pages, strict=True)]
    return example.moved_to(pages, lambda entity, word: counterparts[entity.page - 1][word])


def _counterparts(printed: Page, read: Page) -> dict[Word, list[Word]]:
    found: dict[Word, list[Word]] = defaultdict(list)
    if (transform := _transform(printed, read)) is None:
        return found
    for word in read.words:
        x, y = np.array([word.box.centre_x, word.box.centre_y, 1]) @ transform
        half_width, half_height = word.box.width * transform[0, 0] / 2, word.box.height * transform[1, 1] / 2
        box = Box(x - half_width, y - half_height, x + half_width, y + half_height)
        for other in printed.words:
            level = box.overlap_y(other.box) > 0.55 * min(box.height, other.box.height)
            if level and box.overlap_x(other.box) > 0.5 * min(box.width, other.box.width):
                found[other].append(word)
    return found


def _transform(printed: Page, read: Page) -> np.ndarray | None:
    """The affine map from the read page to the printed one, fitted on the words that each has once."""
    in_print, in_reading = _unique_centres(printed), _unique_centres(read)
    shared = sorted(in_print.keys() & in_reading.keys())
    if len(shared) < 6:
        return None
    sources = np.array([(*in_reading[text], 1) for text in shared])
    targets = np.array([in_print[text] for text in shared])
    errors = np.abs(sources @ np.linalg.lstsq(sources, targets)[0] - targets).sum(axis=1)
    sound = errors <= np.quantile(errors, 0.8)
    return np.asarray(np.linalg.lstsq(sources[sound], targets[sound])[0])


def _unique_centres(page: Page) -> dict[str, tuple[float, float]]:
    boxes = defaultdict(list)
    for word in page.words:
        boxes[word.text].append(word.box)
    return {text: (found[0].centre_x, found[0].centre_y) for text, found in boxes.items() if len(found) == 1}
