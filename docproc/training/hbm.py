"""Trains HBM on CUAD's contracts, or on a user's folders of examples."""

import gzip
import json
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace
from rich.console import Console
from rich.progress import track
from torch import Tensor

from docproc.core.errors import UsageError
from docproc.core.page import Page
from docproc.core.schema import PAYABLE_TYPES
from docproc.core.settings import Settings
from docproc.networks.devices import choose_device
from docproc.networks.hbm import Hbm, HbmConfig, Shape
from docproc.networks.sentence_encoder import EncoderConfig, SentenceEncoder
from docproc.routing.long_documents import OTHER, answer
from docproc.routing.sentences import sentences_of_pages, sentences_of_text
from docproc.training.class_folders import class_folders
from docproc.training.datasets import data_folder
from docproc.training.hbm_fitting import Schedule, fit_hbm
from docproc.training.reading import read_files
from docproc.training.synthetic import generate_other

SMOKE = {"shape": {"most_sentences": 2}, "schedule": {"steps": 12}, "others": {"scans_per_class": 0, "generated": 0}}
_FOLDS = 3


class Others(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Examples of what is no contract."""

    scans_per_class: int = 0
    generated: int = 0


class Recipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    task: str
    least_confidence: float
    encoder: EncoderConfig
    shape: Shape
    schedule: Schedule
    others: Others = Others()
    examples: str | None = None  # a folder with a folder for each class, in place of the contracts and the others


class Text(NamedTuple):
    label: str
    sentences: Iterable[str]


def fit(recipe: dict[str, Any], settings: Settings, folder: Path, _: object) -> dict[str, float]:
    plan = msgspec.convert(recipe, Recipe)
    if plan.examples:
        texts = list(_examples(Path(plan.examples), settings))
    else:
        texts = [*contracts(settings, "train"), *_others(plan.others, settings)]
    labels = [text.label for text in texts]
    documents = encode(texts, plan, settings)
    train(plan, documents, labels).save(folder)
    return {"documents": len(texts), "classes": len(set(labels)), **_cross_validated(plan, documents, labels)}


def encode(texts: Sequence[Text], plan: Recipe, settings: Settings) -> list[Tensor]:
    encoder = SentenceEncoder(plan.encoder, choose_device(settings.device))
    shown = track(texts, "Encoding sentences", console=Console(stderr=True))
    return [encoder.encode(list(islice(text.sentences, plan.shape.most_sentences))) for text in shown]


def train(plan: Recipe, documents: Sequence[Tensor], labels: Sequence[str]) -> Hbm:
    classes = tuple(sorted(set(labels)))
    # Each class takes one element of a sentence's vector, and its position needs as many again.
    shape = replace(plan.shape, width=plan.shape.width * math.ceil(2 * len(classes) / plan.shape.width))
    config = HbmConfig(plan.encoder, shape, documents[0].shape[1], classes, plan.least_confidence)
    return fit_hbm(config, documents, labels, plan.schedule)


def contracts(settings: Settings, split: str) -> list[Text]:
    with gzip.open(data_folder(settings, "contracts") / f"{split}.jsonl.gz") as file:
        return [Text(row["label"], list(sentences_of_text(row["text"]))) for row in map(json.loads, file)]


def _others(others: Others, settings: Settings) -> Iterator[Text]:
    classes = class_folders(data_folder(settings, "rvl-cdip/train"))
    scans = read_files([path for paths in classes.values() for path in paths[: others.scans_per_class]], settings)
    for pages in [*scans, *(generate_other(seed).example.pages for seed in range(others.generated))]:
        if len(sentences := _of_pages(pages)) >= 4:
            yield Text(OTHER, sentences)


def _examples(folder: Path, settings: Settings) -> Iterator[Text]:
    files = [(label, path) for label, paths in class_folders(folder).items() for path in paths]
    if payable := sorted({label for label, _ in files} & set(PAYABLE_TYPES)):
        raise UsageError(f"HBM types documents that are not payable, so it can have no class named {payable[0]}.")
    scanned = [path for _, path in files if path.suffix.lower() not in (".txt", ".md")]
    pages = dict(zip(scanned, read_files(scanned, settings), strict=True)) if scanned else {}
    for label, path in files:
        sentences = _of_pages(pages[path]) if path in pages else list(sentences_of_text(_text_of(path)))
        if not sentences:
            raise UsageError(f"{path} has no sentence to learn from. Take it out of the examples.")
        yield Text(label, sentences)


def _of_pages(pages: Iterable[Page]) -> list[str]:
    return [passage.text for passage in sentences_of_pages(pages)]


def _text_of(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not in UTF-8. Save it so, or as a PDF.") from None


def _cross_validated(plan: Recipe, documents: Sequence[Tensor], labels: Sequence[str]) -> dict[str, float]:
    """Each document is typed by a trial model that did not see it."""
    order = sorted(range(len(labels)), key=labels.__getitem__)
    outcomes = []
    for fold in range(_FOLDS):
        seen = [index for place, index in enumerate(order) if place % _FOLDS != fold]
        trial = train(plan, [documents[index] for index in seen], [labels[index] for index in seen])
        outcomes += [(answer(trial, documents[index])[0], labels[index]) for index in order[fold::_FOLDS]]
    counts = {
        "held_out_accuracy": sum(given == right for given, right in outcomes),
        "held_out_unsure": sum(given == OTHER != right for given, right in outcomes),
    }
    return {name: round(count / len(outcomes), 4) for name, count in counts.items()}
