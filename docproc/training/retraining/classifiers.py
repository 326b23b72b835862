"""Fine-tuning the two classifiers on the types that people gave. Each keeps its classes, and stays near its weights."""

import random
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from docproc.core.errors import UsageError
from docproc.core.page import Page
from docproc.core.settings import Settings
from docproc.networks.devices import choose_device
from docproc.networks.hbm import Hbm
from docproc.networks.sentence_encoder import SentenceEncoder
from docproc.routing.classifier import load_classifier_files, save_classifier, weighted_words, word_scores
from docproc.routing.features import word_features
from docproc.routing.sentences import sentences_of_pages
from docproc.storage.store import Store
from docproc.training.retraining.plan import Lessons
from docproc.training.synthetic import generate, generate_other

_REPLAY_SEEDS = 920_000_000
_STEPS = 100


def tune_page_classifier(lessons: Lessons, store: Store, _: Settings, folder: Path) -> None:
    """Only the words' weights move. On generated pages it is held to the champion's own answers."""
    config, weights = load_classifier_files(lessons.champion)
    labelled = [
        (page, config.labels.index(label))
        for each in lessons.training
        if (label := "invoice" if each.record.type == "credit_note" else each.record.type) in config.labels
        for page in each.pages(store)[:1]
    ]
    _need(labelled, config.labels)
    seeds = range(_REPLAY_SEEDS, _REPLAY_SEEDS + lessons.showings // 2)
    familiar = [make(seed).example.pages[0] for seed in seeds for make in (generate, generate_other)]
    pages = [*(page for page, _ in labelled), *familiar]
    before = torch.tensor(np.array([word_scores(page, weights) for page in pages]), dtype=torch.float32)
    wanted = before.softmax(1)
    wanted[: len(labelled)] = torch.eye(len(config.labels))[[label for _, label in labelled]]
    bags = [weighted_words(word_features(page), weights.rarity) for page in pages]
    buckets, values = (torch.tensor(np.concatenate(part)) for part in zip(*bags, strict=True))
    starts = torch.tensor(np.cumsum([0, *(len(bag[0]) for bag in bags[:-1])]))
    change = torch.zeros(weights.words.shape, requires_grad=True)

    def loss() -> Tensor:
        moved = torch.nn.functional.embedding_bag(
            buckets, change, starts, mode="sum", per_sample_weights=values.float()
        )
        return cross_entropy(before + moved, wanted, reduction="sum") + 0.005 * change.square().sum()

    _minimise(loss, [change], 0.05, lessons)
    save_classifier(folder, config, weights._replace(words=weights.words + change.detach().numpy()))


def tune_hbm(lessons: Lessons, store: Store, settings: Settings, folder: Path) -> None:
    """Only the projection moves, which guesses each sentence's class."""
    model = Hbm.restore(lessons.champion)
    labels, encoder = model.config.labels, SentenceEncoder(model.config.encoder, choose_device(settings.device))

    def sentences(pages: list[Page]) -> list[str]:
        return [each.text for each in islice(sentences_of_pages(pages), model.config.shape.most_sentences)]

    labelled = [
        (encoder.encode(texts), labels.index(each.record.type))
        for each in lessons.training
        if each.record.type in labels
        and len(each.record.pages) >= settings.long_document_pages
        and (texts := sentences(each.pages(store)))
    ]
    _need(labelled, labels)
    weight, rng = model.projection.weight, random.Random(0)
    start = weight.detach().clone()

    def loss() -> Tensor:
        batch = rng.sample(labelled, min(len(labelled), 32))
        mistaken = cross_entropy(model([rows for rows, _ in batch]).scores, torch.tensor([at for _, at in batch]))
        return len(labelled) * mistaken + (weight - start).square().sum() / start.square().sum() * 10

    _minimise(loss, [weight], 0.02 * float(start.std()), lessons)
    model.save(folder)


def _need(labelled: Sequence[object], labels: Sequence[str]) -> None:
    if not labelled:
        raise UsageError(f"No reviewed document is for this model, whose classes are {', '.join(labels)}")


def _minimise(loss: Callable[[], Tensor], weights: list[Tensor], rate: float, lessons: Lessons) -> None:
    optimiser = torch.optim.Adam(weights, rate)
    for step in range(1, _STEPS + 1):
        optimiser.zero_grad()
        (value := loss()).backward()
        optimiser.step()
        if step % 10 == 0:
            lessons.log.log_metrics({"loss": value.item()}, step)
