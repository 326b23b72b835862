"""Fits the page classifier to RVL-CDIP and SROIE or to a user's folders, and to generated documents."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import track
from scipy import optimize, sparse, special
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from docproc.core.settings import Settings
from docproc.routing import features
from docproc.routing.classifier import Backbone, Config, Eye, PageClassifier, Weights, save_classifier, weighted_words
from docproc.routing.features import Floats
from docproc.training.page_samples import SMOKE_DATA, Data, Sample, own_scans, public_scans, with_generated

SMOKE = {"backbone": {"layers": 1}, "data": SMOKE_DATA}


class Recipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    task: str
    layout_scale: float
    words_c: float
    picture_c: float
    word_share: float
    picture_share: float
    backbone: Backbone
    data: Data
    examples: str | None = None  # a folder with a folder for each class, in place of RVL-CDIP and SROIE


def fit(recipe: dict[str, Any], settings: Settings, folder: Path, _: object) -> dict[str, float]:
    plan = msgspec.convert(recipe, Recipe)
    scans = own_scans(Path(plan.examples), settings) if plan.examples else public_scans(plan.data, "train", settings)
    samples = with_generated(scans, plan.data)
    labels = tuple(sorted({sample.label for sample in samples}))

    rarity, words, layout, bias, by_words = fit_words(samples, labels, plan)
    pictured, eye = [sample for sample in samples if sample.page.image], Eye(plan.backbone)
    shown = track(pictured, "Encoding images", console=Console(stderr=True))
    seen = np.array([eye.see(features.picture(sample.page)) for sample in shown])
    picture, picture_bias, by_picture = fit_pictures(seen, pictured, labels, plan)
    config = Config(labels, plan.backbone, plan.word_share, plan.picture_share)
    save_classifier(folder, config, Weights(rarity, words, layout, bias, picture, picture_bias))

    given = np.array(labels)[(plan.word_share * by_words + plan.picture_share * by_picture).argmax(axis=1)]
    figures = {"held_out_accuracy": np.mean(given == [scan.label for scan in scans if scan.held_out])}
    if not plan.examples and (dev := public_scans(plan.data, "dev", settings)):
        model = PageClassifier(folder)
        figures["dev_accuracy"] = np.mean([next(model.classify([one.page]))[1].label == one.label for one in dev])
    return {name: round(float(value), 4) for name, value in figures.items()}


def fit_words(
    samples: Sequence[Sample], labels: Sequence[str], plan: Recipe
) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    """Each bucket's rarity, the weights of words and of layout, the bias, and the held-out scans' scores."""
    bags = [features.word_features(sample.page) for sample in samples]
    pages_with = np.bincount(np.concatenate([buckets for buckets, _ in bags]), minlength=features.BUCKETS)
    rarity = (1 + np.log((1 + len(bags)) / (1 + pages_with))).astype(np.float32)
    buckets, values = zip(*(weighted_words(bag, rarity) for bag in bags), strict=True)
    starts = np.cumsum([0, *map(len, buckets)])
    words = sparse.csr_array((np.concatenate(values), np.concatenate(buckets), starts), (len(bags), features.BUCKETS))

    scaler = StandardScaler()
    layout = scaler.fit_transform([features.layout_features(sample.page) for sample in samples]) * plan.layout_scale
    inputs = sparse.hstack([words, sparse.csr_array(layout.astype(np.float32))], format="csr")
    weights, bias, scores = _calibrated(LogisticRegression(C=plan.words_c, max_iter=500), inputs, samples, labels)
    by_layout = weights[features.BUCKETS :] * plan.layout_scale / scaler.scale_[:, None]
    return rarity, weights[: features.BUCKETS], by_layout, bias - scaler.mean_ @ by_layout, scores


def fit_pictures(
    seen: Floats, samples: Sequence[Sample], labels: Sequence[str], plan: Recipe
) -> tuple[Floats, Floats, Floats]:
    """The weights, the bias, and the held-out scans' scores."""
    scaler = StandardScaler()
    model = LogisticRegression(C=plan.picture_c, class_weight="balanced", max_iter=500)
    weights, bias, scores = _calibrated(model, scaler.fit_transform(seen), samples, labels)
    weights = weights / scaler.scale_[:, None]
    return weights, bias - scaler.mean_ @ weights, scores


def _calibrated(
    model: LogisticRegression, inputs: Floats | sparse.csr_array, samples: Sequence[Sample], labels: Sequence[str]
) -> tuple[Floats, Floats, Floats]:
    """Weights and bias from all the samples, at the temperature that suits a trial model on unseen scans."""
    targets = np.array([labels.index(sample.label) for sample in samples])
    held_out = np.array([sample.held_out for sample in samples])
    checked = held_out & [sample.real for sample in samples]

    def fitted(chosen: NDArray[np.bool_]) -> tuple[Floats, Floats]:
        model.fit(inputs[chosen], targets[chosen])
        weights, bias = np.zeros((inputs.shape[1], len(labels)), np.float32), np.zeros(len(labels), np.float32)
        columns = model.classes_[-len(model.coef_) :]  # of two classes, only the second has weights
        weights[:, columns], bias[columns] = model.coef_.T, model.intercept_
        return weights, bias

    weights, bias = fitted(~held_out)
    scores = inputs[checked] @ weights + bias
    # As if one more scan had been wrong, or a few that are all right would make it certain of everything.
    wanted = np.eye(len(labels))[targets[checked]] + 1 / scores.size
    scale = optimize.minimize_scalar(
        lambda scale: -(wanted * special.log_softmax(scale * scores, axis=1)).sum(), bounds=(0.2, 4)
    ).x
    weights, bias = fitted(np.ones_like(held_out))
    return scale * weights, scale * bias, scale * scores
