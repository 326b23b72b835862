"""Labels each page, with two linear models that need no more than NumPy.

The first reads words and layout, and alone decides how likely a page is to be payable, so that a page's age or
resolution has no say in that. The second looks at the picture too, and helps to tell the other classes apart.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from docproc.core.errors import UsageError
from docproc.core.page import Page, PageClass
from docproc.routing.features import Floats, ink_share, layout_features, picture, picture_features, word_features

PAYABLE_LABELS = ("invoice", "receipt")
_WEIGHTS, _LABELS = "weights.safetensors", "labels.json"
_MOST_INK_WHEN_BLANK = 0.001


class Weights(NamedTuple):
    """Each matrix has a column for each label. Scaling and the calibrating temperature are folded in."""

    rarity: Floats  # of each word bucket
    words: Floats
    layout: Floats
    bias: Floats
    picture: Floats  # over the layout's features and the picture's
    picture_bias: Floats
    word_share: Floats  # of the first model's scores, when they are added to the second's


class PageClassifier:
    def __init__(self, folder: Path) -> None:
        try:
            self._labels: list[str] = json.loads((folder / _LABELS).read_text("utf-8"))
            arrays = load_file(folder / _WEIGHTS)
            self._weights = Weights(**{name: array.astype(np.float32) for name, array in arrays.items()})
        except (OSError, ValueError, TypeError, SafetensorError) as error:
            raise UsageError(f"{folder} does not hold a page classifier ({_WEIGHTS} and {_LABELS}).") from error
        self._payable = np.isin(self._labels, PAYABLE_LABELS)

    def classify(self, pages: Sequence[Page]) -> list[PageClass]:
        return [self._classify(page) for page in pages]

    def _classify(self, page: Page) -> PageClass:
        pixels = picture(page)
        if not any(sum(map(str.isalnum, word.text)) > 2 for word in page.words):
            ink = ink_share(pixels) / _MOST_INK_WHEN_BLANK
            if ink < 1:
                return PageClass("blank", round(1 - ink / 2, 4), 0.0)
        weights, layout = self._weights, layout_features(page)
        buckets, values = weighted_words(word_features(page), weights.rarity)
        by_words = values @ weights.words[buckets] + layout @ weights.layout + weights.bias
        by_picture = np.concatenate([layout, picture_features(pixels)]) @ weights.picture + weights.picture_bias
        chances = combine(by_words, weights.word_share * by_words + by_picture, self._payable)
        best = int(chances.argmax())
        payable = min(1.0, float(chances[self._payable].sum()))
        return PageClass(self._labels[best], round(float(chances[best]), 4), round(payable, 4))


def weighted_words(features: tuple[NDArray[np.int64], Floats], rarity: Floats) -> tuple[NDArray[np.int64], Floats]:
    buckets, counts = features
    values = counts * rarity[buckets]
    return buckets, values / max(float(np.linalg.norm(values)), 1e-6)


def combine(by_words: Floats, by_both: Floats, payable: NDArray[np.bool_]) -> Floats:
    """Probabilities from the scores of one page or of many."""
    chances = softmax(by_words)
    rest = chances[..., ~payable].sum(axis=-1, keepdims=True)
    chances[..., ~payable] = rest * softmax(by_both[..., ~payable])
    return chances


def softmax(scores: Floats) -> Floats:
    powers = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True), np.float32)


def save(folder: Path, labels: Sequence[str], weights: Weights) -> None:
    large = ("rarity", "words")
    arrays = {
        name: np.ascontiguousarray(array, np.float16 if name in large else np.float32)
        for name, array in weights._asdict().items()
    }
    save_file(arrays, folder / _WEIGHTS)
    (folder / _WEIGHTS).chmod(0o644)
    (folder / _LABELS).write_text(json.dumps(list(labels)) + "\n", "utf-8")
