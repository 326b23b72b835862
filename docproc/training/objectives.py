"""How each paper spoils its pages for pre-training, and what the model must then tell."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from docproc.networks.encoding import GRID, Floats, Ids, Window
from docproc.networks.pretrainer import KEY_POINT_SIDE, UNSCORED

PATCH, PATCHES = 16, 14  # pixels, and patches each way
_GREY = 128  # a masked patch is filled with it, so its embedding is one learnt vector

type Marks = NDArray[np.bool_]


class Vocabulary(NamedTuple):
    mask: int
    size: int


class Spoilt(NamedTuple):
    """Which tokens were chosen, and of those which were hidden and which swapped. The rest are kept."""

    chosen: Marks
    hidden: Marks
    swapped: Marks


def choose(chosen: Marks, rng: Generator) -> Spoilt:
    """80% are hidden, 10% swapped and 10% kept. The special tokens at the ends are never chosen."""
    chosen = np.pad(chosen[1:-1], 1)
    lots = rng.random(len(chosen))
    return Spoilt(chosen, chosen & (lots < 0.8), chosen & (lots >= 0.9))


def in_spans(length: int, share: float, rng: Generator) -> Marks:
    """Spans whose lengths are Poisson with a mean of 3."""
    marks = np.zeros(length, bool)
    while marks.sum() < share * length:
        start = rng.integers(length)
        marks[start : start + rng.poisson(3)] = True
    return marks


def in_blocks(share: float, rng: Generator) -> Marks:
    """Rectangles of patches, as in BEiT."""
    marks = np.zeros((PATCHES, PATCHES), bool)
    while (left_over := share * marks.size - marks.sum()) > 0:
        area, aspect = rng.uniform(min(16, left_over), max(left_over, 1)), np.exp(rng.uniform(-1.2, 1.2))
        height, width = (int(np.clip(np.sqrt(area * each).round(), 1, PATCHES)) for each in (aspect, 1 / aspect))
        top, left = rng.integers(PATCHES - height + 1), rng.integers(PATCHES - width + 1)
        marks[top : top + height, left : left + width] = True
    return marks


def masked_words(window: Window, spoilt: Spoilt, vocabulary: Vocabulary, rng: Generator) -> tuple[Window, Ids]:
    """The masked visual-language model: the boxes stay."""
    tokens = np.where(spoilt.swapped, rng.integers(vocabulary.size, size=len(window.tokens)), window.tokens)
    tokens[spoilt.hidden] = vocabulary.mask
    return replace(window, tokens=tokens), np.where(spoilt.chosen, window.tokens, UNSCORED)


def key_points(window: Window, spoilt: Spoilt, batch_boxes: Ids, rng: Generator) -> tuple[Window, Ids]:
    """For each chosen box, which of 49 regions hold its top left corner, its bottom right corner and its centre."""
    boxes = np.where(spoilt.swapped[:, None], rng.choice(batch_boxes, len(window.boxes)), window.boxes)
    boxes[spoilt.hidden] = 0
    corners = window.boxes.reshape(-1, 2, 2)
    points = np.concatenate([corners, corners.sum(1, keepdims=True) // 2], axis=1)
    cells = np.minimum(points * KEY_POINT_SIDE // GRID, KEY_POINT_SIDE - 1)
    regions = cells[..., 1] * KEY_POINT_SIDE + cells[..., 0]
    return replace(window, boxes=boxes), np.where(spoilt.chosen[:, None], regions, UNSCORED)


def alignment(of_words: Spoilt, of_boxes: Spoilt) -> Ids:
    """Cross-modal alignment identification: 1 where a chosen token and its box were kept, 0 where one was swapped."""
    scored = (of_words.chosen | of_boxes.chosen) & ~(of_words.hidden | of_boxes.hidden)
    return np.where(scored, ~(of_words.swapped | of_boxes.swapped), UNSCORED)


def patch_features(picture: NDArray[np.uint8]) -> Floats:
    """Each patch at a quarter of its resolution, row by row."""
    small = picture.reshape(PATCHES, 4, PATCH // 4, PATCHES, 4, PATCH // 4).mean(axis=(2, 5), dtype=np.float32)
    return np.asarray(small.transpose(0, 2, 1, 3).reshape(PATCHES**2, -1) / 255, np.float32)


def masked_image(window: Window, masked: Marks, codebook: Floats) -> tuple[Window, Ids]:
    """A masked patch's image token is the nearest entry of the codebook."""
    assert window.picture is not None
    distances = (codebook**2).sum(1) - 2 * patch_features(window.picture) @ codebook.T
    picture = np.where(masked.repeat(PATCH, 0).repeat(PATCH, 1), np.uint8(_GREY), window.picture)
    return replace(window, picture=picture), np.where(masked.ravel(), distances.argmin(1), UNSCORED)


def patch_alignment(window: Window, of_words: Spoilt, masked: Marks) -> Ids:
    """Word-patch alignment: for each token that is not masked, 1 if no patch under its box is."""
    cells = np.minimum(window.boxes * PATCHES // GRID, PATCHES - 1)
    aligned = [not masked[top : bottom + 1, left : right + 1].any() for left, top, right, bottom in cells]
    return np.where(np.pad(~of_words.chosen[1:-1], 1), aligned, UNSCORED)


def spoil(
    windows: Sequence[Window], family: str, vocabulary: Vocabulary, codebook: Floats, rng: Generator
) -> list[tuple[Window, dict[str, Ids]]]:
    """One batch, with the objectives of the family's paper."""
    lessons = []
    for window in windows:
        length, targets = len(window.tokens), {}
        of_words = choose(in_spans(length, 0.3, rng) if family == "layoutlmv3" else rng.random(length) < 0.15, rng)
        window, targets["words"] = masked_words(window, of_words, vocabulary, rng)
        if family == "lilt":
            of_boxes = choose(rng.random(length) < 0.15, rng)
            batch_boxes = np.concatenate([each.boxes[1:-1] for each in windows])
            window, targets["key_points"] = key_points(window, of_boxes, batch_boxes, rng)
            targets["alignment"] = alignment(of_words, of_boxes)
        if family == "layoutlmv3":
            masked = in_blocks(0.4, rng)
            window, targets["image"] = masked_image(window, masked, codebook)
            targets["patch_alignment"] = patch_alignment(window, of_words, masked)
        lessons.append((window, targets))
    return lessons
