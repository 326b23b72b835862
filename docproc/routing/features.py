"""What the page classifier sees of a page. Training and serving share it."""

import functools
import itertools
import math
import re
import zlib
from collections import Counter
from io import BytesIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from docproc.core.names import fold
from docproc.core.page import Page
from docproc.routing.clues import AMOUNT, DATE

Floats = NDArray[np.float32]

BUCKETS = 2**16
_MOST_WORDS = 500
_HEAD_ROWS = 8
_PICTURE_SIZE = (384, 512)


def word_features(page: Page) -> tuple[NDArray[np.int64], Floats]:
    """Hashed words, pairs, letter groups and shapes, as (buckets, counts)."""
    counts: Counter[int] = Counter()
    lines = [(line.row, [word.text for word in line.words]) for line in page.lines]
    room = _MOST_WORDS
    for row, words in lines:
        terms = [_term(word) for word in words[:room]]
        if not terms:
            break
        room -= len(terms)
        for word in words[: len(terms)]:
            counts.update(_pieces(word))
        names = [f"{one} {other}" for one, other in itertools.pairwise(["^", *terms, "$"])]
        names += [f"head {term}" for term in terms if row < _HEAD_ROWS]
        counts.update(map(_bucket, names))
    return np.fromiter(counts, np.int64), 1 + np.log(np.fromiter(counts.values(), np.float32))


def _bucket(name: str) -> int:
    return zlib.crc32(name.encode(errors="replace")) % BUCKETS


@functools.lru_cache(maxsize=50_000)
def _term(word: str) -> str:
    return re.sub(r"\d", "0", fold(word) if word.isalpha() else word.lower())[:24]


@functools.lru_cache(maxsize=50_000)
def _pieces(word: str) -> tuple[int, ...]:
    marked = f"<{_term(word)}>"
    shape = re.sub(r"(\D)\1+", r"\1\1", "".join("A" if c.isupper() else "a" if c.isalpha() else c for c in word))
    groups = [marked[start : start + 4] for start in range(len(marked) - 3)]
    return tuple(map(_bucket, [marked, "shape " + re.sub(r"\d", "0", shape), *groups]))


def layout_features(page: Page) -> Floats:
    """Where the words stand and of what sorts they are. None of it depends on the language."""
    words = page.words
    boxes = np.array([word.box for word in words]).reshape(-1, 4)
    x, y = (boxes[:, 0] + boxes[:, 2]) / 2, (boxes[:, 1] + boxes[:, 3]) / 2
    count = max(1, len(words))
    grid = np.histogram2d(y, x, (6, 4), [(0, 1), (0, 1)])[0].ravel()
    texts = [word.text for word in words]
    sorts = [
        sum(bool(AMOUNT.search(text)) for text in texts),
        sum(bool(DATE.search(text)) for text in texts),
        sum(text.isdigit() for text in texts),
        sum(text.isupper() for text in texts),
        sum(text.islower() for text in texts),
        sum(text.endswith(":") for text in texts),
        sum(text.endswith("?") for text in texts),
        sum(word.confidence < 0.6 for word in words),
    ]
    line_count = max(1, len(page.lines))
    widths = np.histogram([line.box.width for line in page.lines], [0, 0.08, 0.2, 0.35, 0.55, 1.01])[0]
    heights = np.quantile(boxes[:, 3] - boxes[:, 1], [0.1, 0.5, 0.98]) if words else np.zeros(3)
    extent = [*boxes[:, :2].min(axis=0), *boxes[:, 2:].max(axis=0)] if words else [0.5] * 4
    values = [
        *np.sqrt(grid / count),
        *np.sqrt(np.array(sorts) / count),
        *np.log1p([*sorts, len(words), len(page.lines)]),
        *np.sqrt(widths / line_count),
        *np.log(heights + 0.004),
        *extent,
        math.log1p(len(page.rows)),
        len(page.rows) / line_count,
        min(max(math.log(page.width / page.height), -1.2), 0.5),
    ]
    return np.array(values, np.float32)


def picture(page: Page) -> Floats:
    """The page's image at a fixed size, from 0 for black to 1 for white."""
    if not page.image:
        return np.ones(_PICTURE_SIZE[::-1], np.float32)
    image = Image.open(BytesIO(page.image))
    image.draft("L", (image.width // 2, image.height // 2))
    pixels = np.array(image.convert("L").resize(_PICTURE_SIZE, Image.Resampling.BILINEAR), np.float32)
    pixels /= 255
    return pixels


def picture_features(pixels: Floats) -> Floats:
    """How dark the page is where, and which way its strokes run: handwriting, photographs and ruled forms."""
    dark = 1 - pixels
    ink = dark > 0.25
    steps = [
        np.abs(dark[1:, 1:] - dark[1:, :-1]),
        np.abs(dark[1:, 1:] - dark[:-1, 1:]),
        np.abs(dark[1:, 1:] - dark[:-1, :-1]),
        np.abs(dark[1:, :-1] - dark[:-1, 1:]),
    ]
    strokes = np.array([step.mean() for step in steps])
    level_rules = [ink.reshape(len(ink), -1, length).all(axis=2).mean() for length in (8, 24, 64)]
    upright_rules = [ink.reshape(-1, length, ink.shape[1]).all(axis=1).mean() for length in (4, 16, 64)]
    values = [
        *np.sqrt(dark.reshape(8, 64, 6, 64).mean(axis=(1, 3)).ravel()),
        *np.sqrt(np.bincount((dark[::2, ::2] * 5.99).astype(int).ravel(), minlength=6) * 4 / dark.size),
        *np.sqrt(strokes),
        *strokes / (strokes.sum() + 1e-4),
        *np.log(np.array([*level_rules, *upright_rules]) + 1e-4),
        ink.any(axis=1).mean(),
        ink.any(axis=0).mean(),
    ]
    return np.array(values, np.float32)
