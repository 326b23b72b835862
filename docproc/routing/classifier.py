"""Labels each page, with one linear model of its words and layout and another of its image."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from docproc.core.errors import UsageError
from docproc.core.page import Page, PageClass
from docproc.routing.clues import is_legible
from docproc.routing.features import Floats, layout_features, picture, picture_features, word_features
from docproc.routing.paper import Paper, examine

if TYPE_CHECKING:
    from docproc.networks.picture_encoder import PictureEncoder

PAYABLE_LABELS = ("invoice", "receipt")
_WEIGHTS, _CONFIG = "weights.safetensors", "classifier.json"
_PLAINLY_PAYABLE = 0.95  # by its words, so that its image is not looked at
_PAYABLE_WHEN_FAINT = 0.5


class Backbone(Struct, frozen=True, forbid_unknown_fields=True):
    name: str  # on the hub, or a folder
    layers: int
    revision: str | None = None


class Config(Struct, frozen=True):
    labels: tuple[str, ...]
    backbone: Backbone
    # Of each model's scores in their sum. They add up to less than 2, since the two often err together.
    word_share: float
    picture_share: float


class Weights(NamedTuple):
    """Each matrix has a column for each label. Scaling and each model's calibrating temperature are folded in."""

    rarity: Floats  # of each word bucket
    words: Floats
    layout: Floats
    bias: Floats
    picture: Floats
    picture_bias: Floats


class Eye:
    """A picture's features. The network is loaded for the first page that needs it, and invoices do not."""

    def __init__(self, backbone: Backbone, device: str) -> None:
        self._backbone, self._device = backbone, device

    @cached_property
    def _encoder(self) -> "PictureEncoder":
        from docproc.networks.devices import choose_device
        from docproc.networks.picture_encoder import PictureEncoder

        backbone = self._backbone
        return PictureEncoder(backbone.name, backbone.revision, backbone.layers, choose_device(self._device))

    def see(self, pixels: Floats) -> Floats:
        return np.concatenate([self._encoder.encode([pixels])[0], picture_features(pixels)])


class PageClassifier:
    def __init__(self, folder: Path, device: str = "auto") -> None:
        try:
            self._config = msgspec.json.decode((folder / _CONFIG).read_bytes(), type=Config)
            arrays = load_file(folder / _WEIGHTS)
            self._weights = Weights(**{name: array.astype(np.float32) for name, array in arrays.items()})
        except (OSError, msgspec.DecodeError, TypeError, SafetensorError) as error:
            raise UsageError(f"{folder} does not hold a page classifier ({_WEIGHTS} and {_CONFIG}).") from error
        self._payable = np.isin(self._config.labels, PAYABLE_LABELS)
        self._eye = Eye(self._config.backbone, device)

    def classify(self, pages: Iterable[Page]) -> Iterator[tuple[Page, PageClass]]:
        """The pages of one file, in order."""
        before: Page | None = None
        for page in pages:
            yield page, self._classify(page, before)
            before = page

    def _classify(self, page: Page, before: Page | None) -> PageClass:
        paper = Paper.INKED
        if not any(sum(map(str.isalnum, word.text)) > 2 for word in page.words):
            paper = examine(picture(page), picture(before) if before else None)
        if paper is Paper.BLANK:
            return PageClass("blank", 0.99, 0.0)

        weights, config = self._weights, self._config
        buckets, values = weighted_words(word_features(page), weights.rarity)
        scores = values @ weights.words[buckets] + layout_features(page) @ weights.layout + weights.bias
        payable = self._chance_of_payable(scores)
        if page.image and payable < _PLAINLY_PAYABLE:
            by_picture = self._eye.see(picture(page)) @ weights.picture + weights.picture_bias
            scores = config.word_share * scores + config.picture_share * by_picture
            payable = self._chance_of_payable(scores)
            if not is_legible(page):  # to the model of words, a blurred bill is an empty folder
                payable = max(payable, self._chance_of_payable(by_picture))
        if paper is Paper.FAINT:
            payable = max(payable, _PAYABLE_WHEN_FAINT)
        chances = softmax(scores)
        return PageClass(config.labels[chances.argmax()], round(float(chances.max()), 4), round(payable, 4))

    def _chance_of_payable(self, scores: Floats) -> float:
        return min(1.0, float(softmax(scores)[self._payable].sum()))


def weighted_words(features: tuple[NDArray[np.int64], Floats], rarity: Floats) -> tuple[NDArray[np.int64], Floats]:
    buckets, counts = features
    values = counts * rarity[buckets]
    return buckets, values / max(float(np.linalg.norm(values)), 1e-6)


def softmax(scores: Floats) -> Floats:
    powers = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True), np.float32)


def save_classifier(folder: Path, config: Config, weights: Weights) -> None:
    large = ("rarity", "words")
    arrays = {
        name: np.ascontiguousarray(array, np.float16 if name in large else np.float32)
        for name, array in weights._asdict().items()
    }
    (folder / _WEIGHTS).write_bytes(save(arrays))
    (folder / _CONFIG).write_bytes(msgspec.json.format(msgspec.json.encode(config)) + b"\n")
