"""Fits the page classifier to RVL-CDIP, SROIE's receipts and generated documents."""

import random
import string
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from scipy import optimize, sparse
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from docproc.core.page import Page
from docproc.core.settings import Settings
from docproc.routing import classifier, features
from docproc.routing.classifier import PAYABLE_LABELS, PageClassifier, Weights
from docproc.routing.features import Floats
from docproc.routing.splitting import split
from docproc.training.datasets import data_folder
from docproc.training.datasets.noise import with_ocr_faults
from docproc.training.example import Example
from docproc.training.reading import read_files
from docproc.training.synthetic import generate, generate_other

if TYPE_CHECKING:
    from docproc.storage.tracking import TrainingRun


class Recipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    task: str
    seed: int
    scans_per_class: int
    receipts: int
    generated_bills: int
    generated_others: int
    disguised_share: float
    held_out_share: float
    layout_scale: float
    words_c: float
    picture_c: float


class _Sample(NamedTuple):
    label: str
    page: Page
    held_out: bool


class _Table(NamedTuple):
    """The features of some samples."""

    labels: NDArray[np.str_]
    held_out: NDArray[np.bool_]
    scanned: NDArray[np.bool_]
    words: list[tuple[NDArray[np.int64], Floats]]
    layout: Floats
    both: Floats


def fit(recipe: dict[str, Any], settings: Settings, folder: Path, log: "TrainingRun") -> dict[str, float]:
    plan = msgspec.convert(recipe, Recipe)
    rng = random.Random(plan.seed)
    scans = _class_folders(data_folder(settings, "rvl-cdip/train"), plan.scans_per_class, settings)
    receipts = sorted(data_folder(settings, "receipts/train").glob("*.webp"))[: plan.receipts]
    scans += [("receipt", pages[0]) for pages in read_files(receipts, settings)]
    samples = [_Sample(label, page, rng.random() < plan.held_out_share) for label, page in scans]
    samples += _generated(plan, rng)
    samples += [_disguised(sample, rng) for sample in samples if rng.random() < plan.disguised_share]
    table = _table(samples)
    labels = sorted(set(table.labels.tolist()))

    # The scales come from pages that the trial did not see; the shipped model then learns from all of them.
    trial = _fit_models(table, ~table.held_out, plan)
    scales = _calibrate(trial, table, labels)
    classifier.save(folder, labels, _scaled(trial, *scales))
    held_out = [(sample.label, sample.page) for sample in samples if sample.held_out and sample.page.image]
    log.log_metrics(_figures("held_out", PageClassifier(folder), held_out))
    classifier.save(folder, labels, _scaled(_fit_models(table, np.ones_like(table.held_out), plan), *scales))
    dev = _class_folders(data_folder(settings, "rvl-cdip/dev"), plan.scans_per_class, settings)
    return _figures("dev", PageClassifier(folder), dev)


def _class_folders(folder: Path, limit: int, settings: Settings) -> list[tuple[str, Page]]:
    paths = [path for each in sorted(folder.glob("*/")) for path in sorted(each.glob("[!.]*"))[:limit]]
    return [(path.parent.name, pages[0]) for path, pages in zip(paths, read_files(paths, settings), strict=True)]


def _generated(plan: Recipe, rng: random.Random) -> Iterator[_Sample]:
    for seed in range(plan.seed, plan.seed + plan.generated_bills):
        example, held_out = generate(seed).example, rng.random() < plan.held_out_share
        # Quotes and orders count as invoices here: they look alike, and the extractor tells them apart.
        label = "receipt" if example.truth["kind"] == "receipt" else "invoice"
        with_values = {entity.page for entity in example.entities if not entity.label.startswith("vendor")}
        yield from (_Sample(label, page, held_out) for page in _worn(example, rng) if page.number in with_values)
    for seed in range(plan.seed, plan.seed + plan.generated_others):
        example, held_out = generate_other(seed).example, rng.random() < plan.held_out_share
        yield from (_Sample(str(example.truth["type"]), page, held_out) for page in _worn(example, rng))


def _worn(example: Example, rng: random.Random) -> tuple[Page, ...]:
    return (with_ocr_faults(example, rng) if rng.random() < 0.5 else example).pages


def _disguised(sample: _Sample, rng: random.Random) -> _Sample:
    """The page in a language that nobody knows, so that figures and layout must tell its class."""
    letters = "".join(rng.sample(string.ascii_lowercase, 26))
    cipher = str.maketrans(string.ascii_letters, letters + letters.upper())
    lines = tuple(
        replace(line, words=tuple(replace(word, text=word.text.translate(cipher)) for word in line.words))
        for line in sample.page.lines
    )
    return sample._replace(page=replace(sample.page, lines=lines, image=b""))


def _table(samples: Sequence[_Sample]) -> _Table:
    labels, pages, held_out = zip(*samples, strict=True)
    layout = np.array([features.layout_features(page) for page in pages])
    pictures = np.array([features.picture_features(features.picture(page)) for page in pages])
    scanned = np.array([bool(page.image) for page in pages])
    words = [features.word_features(page) for page in pages]
    return _Table(np.array(labels), np.array(held_out), scanned, words, layout, np.hstack([layout, pictures]))


def _word_matrix(table: _Table, rarity: Floats) -> sparse.csr_array:
    buckets, values = zip(*(classifier.weighted_words(page, rarity) for page in table.words), strict=True)
    starts = np.cumsum([0, *map(len, buckets)])
    return sparse.csr_array((np.concatenate(values), np.concatenate(buckets), starts), (len(values), features.BUCKETS))


def _fit_models(table: _Table, chosen: NDArray[np.bool_], plan: Recipe) -> Weights:
    buckets = np.concatenate([page[0] for page, used in zip(table.words, chosen, strict=True) if used])
    pages_with = np.bincount(buckets, minlength=features.BUCKETS)
    rarity = (1 + np.log((1 + chosen.sum()) / (1 + pages_with))).astype(np.float32)

    scaler = StandardScaler().fit(table.layout[chosen])
    layout = sparse.csr_array(scaler.transform(table.layout) * np.float32(plan.layout_scale))
    inputs = sparse.hstack([_word_matrix(table, rarity), layout], format="csr")[chosen]
    model = LogisticRegression(C=plan.words_c, max_iter=500).fit(inputs, table.labels[chosen])
    by_layout = model.coef_.T[features.BUCKETS :] * plan.layout_scale / scaler.scale_[:, None]
    bias = model.intercept_ - scaler.mean_ @ by_layout

    scanned = chosen & table.scanned
    scaler = StandardScaler().fit(table.both[scanned])
    second = LogisticRegression(C=plan.picture_c, max_iter=500)
    second.fit(scaler.transform(table.both[scanned]), table.labels[scanned])
    by_picture = second.coef_.T / scaler.scale_[:, None]
    picture_bias = second.intercept_ - scaler.mean_ @ by_picture
    return Weights(
        rarity, model.coef_.T[: features.BUCKETS], by_layout, bias, by_picture, picture_bias, np.ones(1, "f")
    )


def _calibrate(weights: Weights, table: _Table, labels: list[str]) -> tuple[float, float, float]:
    """The scales of the word model, of its share in the sum and of the picture model that fit held-out scans best."""
    chosen = table.held_out & table.scanned
    by_words = (_word_matrix(table, weights.rarity) @ weights.words + table.layout @ weights.layout)[chosen]
    by_words += weights.bias
    by_picture = table.both[chosen] @ weights.picture + weights.picture_bias
    right = table.labels[chosen, None] == np.array(labels)

    def surprise(scales: Floats) -> float:
        words, share, picture = scales
        both = share * words * by_words + picture * by_picture
        return float(
            -np.log(classifier.combine(words * by_words, both, np.isin(labels, PAYABLE_LABELS))[right] + 1e-9).mean()
        )

    words, share, picture = optimize.minimize(surprise, [1, 1, 0.3], method="Powell", bounds=[(0, 4)] * 3).x
    return words, share, picture


def _scaled(weights: Weights, words: float, share: float, picture: float) -> Weights:
    first = (words * array for array in (weights.words, weights.layout, weights.bias))
    second = (picture * array for array in (weights.picture, weights.picture_bias))
    return Weights(weights.rarity, *first, *second, share * weights.word_share)  # type: ignore[call-arg]


def _figures(name: str, model: PageClassifier, samples: Sequence[tuple[str, Page]]) -> dict[str, float]:
    """On RVL-CDIP's classes."""
    labels, pages = zip(*(sample for sample in samples if sample[0] != "receipt"), strict=True)
    classes = model.classify(pages)
    extracted = np.array([split([page], [kind])[0].payable for page, kind in zip(pages, classes, strict=True)])
    invoices = np.array(labels) == "invoice"
    figures = {
        "accuracy": np.mean([kind.label == label for kind, label in zip(classes, labels, strict=True)]),
        "mean_confidence": np.mean([kind.confidence for kind in classes]),
        "invoices_extracted": extracted[invoices].mean(),
        "others_filed": 1 - extracted[~invoices].mean(),
    }
    return {f"{name}_{figure}": round(float(value), 4) for figure, value in figures.items()}
