"""Labels each page: by linear models of its words and of its image, or by a layout model."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from PIL import Image
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from docproc.core.errors import UsageError
from docproc.core.page import Page, PageClass
from docproc.networks.architecture import CONFIG_FILE
from docproc.networks.compiled import Compiled, compiled_folder
from docproc.networks.hub import pretrained_folder
from docproc.networks.tagging import softmax
from docproc.routing.clues import is_legible
from docproc.routing.features import Floats, layout_features, picture, picture_features, word_features
from docproc.routing.paper import Paper, examine

PAYABLE_LABELS = ("invoice", "receipt")
_WEIGHTS, _CONFIG = "weights.safetensors", "classifier.json"
_PLAINLY_PAYABLE = 0.95  # by its words, so that its image is not looked at
_SEEN_AT = (196, 252)  # pixels: 14 by 18 patches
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

    def __init__(self, backbone: Backbone) -> None:
        self._backbone = backbone

    @cached_property
    def _network(self) -> Compiled:
        name, layers, revision = self._backbone.name, self._backbone.layers, self._backbone.revision

        def export(target: Path) -> None:
            from docproc.networks.picture_encoder import export_picture_encoder

            export_picture_encoder(pretrained_folder(name, revision), layers, _SEEN_AT, target)

        return Compiled(compiled_folder([msgspec.json.encode(self._backbone)], export))

    def see(self, pixels: Floats) -> Floats:
        small = np.array(Image.fromarray(pixels).resize(_SEEN_AT, Image.Resampling.BILINEAR))
        return np.concatenate([self._network.run(small), picture_features(pixels)])


class Verdict(NamedTuple):
    chances: Floats  # of each label
    payable: float


class LinearModel:
    def __init__(self, folder: Path) -> None:
        self._config, self._weights = load_classifier_files(folder)
        self.labels, self._eye = self._config.labels, Eye(self._config.backbone)

    def judge(self, page: Page) -> Verdict:
        weights, config = self._weights, self._config
        scores = word_scores(page, weights)
        by_words = _verdict(scores, self.labels)
        if not page.image or by_words.payable >= _PLAINLY_PAYABLE:
            return by_words
        by_picture = self._eye.see(picture(page)) @ weights.picture + weights.picture_bias
        both = _verdict(config.word_share * scores + config.picture_share * by_picture, self.labels)
        if is_legible(page):
            return both
        # To the model of words, a blurred bill is an empty folder.
        return Verdict(both.chances, max(both.payable, _verdict(by_picture, self.labels).payable))


class LayoutClassifier:
    def __init__(self, folder: Path, device: str) -> None:
        from docproc.networks.devices import choose_device
        from docproc.networks.page_labeller import PageLabeller

        self._model = PageLabeller.restore(folder).for_serving(choose_device(device))
        self.labels = self._model.config.labels

    def judge(self, page: Page) -> Verdict:
        return _verdict(self._model.scores(page), self.labels)


def word_scores(page: Page, weights: Weights) -> Floats:
    buckets, values = weighted_words(word_features(page), weights.rarity)
    return np.asarray(values @ weights.words[buckets] + layout_features(page) @ weights.layout + weights.bias)


def _verdict(scores: Floats, labels: Sequence[str]) -> Verdict:
    chances = softmax(scores)
    return Verdict(chances, min(1.0, float(chances[np.isin(labels, PAYABLE_LABELS)].sum())))


class PageClassifier:
    def __init__(self, folder: Path, device: str = "auto") -> None:
        self._model = LayoutClassifier(folder, device) if (folder / CONFIG_FILE).is_file() else LinearModel(folder)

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
        chances, payable = self._model.judge(page)
        if paper is Paper.FAINT:
            payable = max(payable, _PAYABLE_WHEN_FAINT)
        return PageClass(self._model.labels[chances.argmax()], round(float(chances.max()), 4), round(payable, 4))


def weighted_words(features: tuple[NDArray[np.int64], Floats], rarity: Floats) -> tuple[NDArray[np.int64], Floats]:
    buckets, counts = features
    values = counts * rarity[buckets]
    return buckets, values / max(float(np.linalg.norm(values)), 1e-6)


def load_classifier_files(folder: Path) -> tuple[Config, Weights]:
    try:
        config, arrays = msgspec.json.decode((folder / _CONFIG).read_bytes(), type=Config), load_file(folder / _WEIGHTS)
        return config, Weights(**{name: array.astype(np.float32) for name, array in arrays.items()})
    except (OSError, msgspec.DecodeError, TypeError, SafetensorError) as error:
        raise UsageError(f"{folder} does not hold a page classifier ({_WEIGHTS} and {_CONFIG}).") from error


def save_classifier(folder: Path, config: Config, weights: Weights) -> None:
    large = ("rarity", "words")
    arrays = {
        name: np.ascontiguousarray(array, np.float16 if name in large else np.float32)
        for name, array in weights._asdict().items()
    }
    (folder / _WEIGHTS).write_bytes(save(arrays))
    (folder / _CONFIG).write_bytes(msgspec.json.format(msgspec.json.encode(config)) + b"\n")
