"""Fits HBM's upper level to documents whose sentences are encoded already.

Trained end to end on a few documents, it learns their parties' names by heart. So its input projection is fitted
first, in closed form, to guess each sentence's class. The BERT above it then learns which sentences to heed, from
guesses that were made without the sentence's own document, and so are as often wrong as they will be in use.
"""

from collections.abc import Sequence
from typing import Any

import torch
from msgspec import Struct
from msgspec.structs import replace
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize, one_hot

from docproc.networks.hbm import Hbm, HbmConfig

_DOCUMENTS_A_STEP = 32
_FOLDS = 10


class Schedule(Struct, frozen=True, forbid_unknown_fields=True):
    steps: int
    learning_rate: float
    penalty: float = 1.0  # of the projection's ridge regression
    opening: float = 0.0  # in that regression, how much less a sentence counts than the one before it
    by_document: bool = False  # regress on documents' means, where a class lies in the whole and in no one sentence
    sentence_dropout: float = 0.15
    seed: int = 0


def fit_hbm(config: HbmConfig, documents: Sequence[Tensor], labels: Sequence[str], schedule: Schedule) -> Hbm:
    torch.manual_seed(schedule.seed)
    targets = torch.tensor([config.labels.index(label) for label in labels])
    weight, bias, guesses = _fit_projection(documents, targets, len(config.labels), schedule)
    model = Hbm(replace(config, inputs=len(config.labels)))
    _start(model)
    _fit_upper(model, guesses, targets, schedule)

    upper, model.projection, model.config = model.projection, nn.Linear(config.inputs, config.shape.width), config
    with torch.no_grad():  # two linear maps are one
        model.projection.load_state_dict({"weight": upper.weight @ weight.T, "bias": upper(bias)})
    return model.eval()


def _fit_projection(
    documents: Sequence[Tensor], targets: Tensor, classes: int, schedule: Schedule
) -> tuple[Tensor, Tensor, Sequence[Tensor]]:
    """A linear map from a sentence to a score for each class, and each document's scores from a map made without it."""
    sentences = torch.cat(list(documents))
    centre, spread = sentences.mean(0), sentences.std(0) + 1e-4
    inputs = [(rows - centre) / spread for rows in documents]
    balance = len(targets) / classes / targets.bincount()[targets]
    # Dealt class by class, so that each fold has its share of each.
    folds = (targets.argsort(stable=True).argsort() % _FOLDS).tolist()
    squares, products = torch.zeros(_FOLDS, len(centre), len(centre)), torch.zeros(_FOLDS, len(centre), classes)
    for rows, target, share, fold in zip(inputs, one_hot(targets, classes), balance, folds, strict=True):
        # Of unit length, or short sentences would outweigh the rest.
        units = normalize(rows.mean(0, keepdim=True) if schedule.by_document else rows)
        weighted = units * share * torch.exp(-schedule.opening * torch.arange(len(units)))[:, None]
        squares[fold] += weighted.T @ units
        products[fold] += weighted.sum(0)[:, None] * (target - 1 / classes)
    square, product = squares.sum(0) + schedule.penalty * torch.eye(len(centre)), products.sum(0)
    without = torch.linalg.solve(square - squares, product - products)
    guesses = [rows @ without[fold] for rows, fold in zip(inputs, folds, strict=True)]
    scale = torch.cat(guesses).std()
    weight = torch.linalg.solve(square, product) / spread[:, None] / scale
    return weight, -centre @ weight, [rows / scale for rows in guesses]


@torch.no_grad()
def _start(model: Hbm) -> None:
    """As a plain vote of the sentences, with positions that are alike when they are near."""
    width, classes = model.config.shape.width, len(model.config.labels)
    model.projection.load_state_dict({"weight": torch.eye(width, classes) * 0.3, "bias": torch.zeros(width)})
    model.pooler.load_state_dict({"weight": torch.eye(width), "bias": torch.zeros(width)})
    model.head.load_state_dict({"weight": torch.eye(classes, width) * 4, "bias": torch.zeros(classes)})
    positions = model.bert.embeddings.position_embeddings.weight
    angles = torch.arange(1, len(positions) + 1).log()[:, None] * torch.linspace(0, 2, width - classes)
    positions[:, classes:] = (angles + 2 * torch.pi * torch.rand(width - classes)).sin()
    attention: Any = model.bert.encoder.layer[-1].attention
    for layer in (attention.self.value, attention.output.dense):
        layer.weight.copy_(torch.eye(width) * 1.5)


def _fit_upper(model: Hbm, guesses: Sequence[Tensor], targets: Tensor, schedule: Schedule) -> None:
    optimiser = torch.optim.AdamW(model.parameters(), fused=True)
    rates = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, schedule.learning_rate, schedule.steps, pct_start=0.1, anneal_strategy="linear"
    )
    chances = 1 / targets.bincount()[targets]  # so that a small class counts as much as a large one
    for _ in range(schedule.steps):
        batch, right = [], []
        for index in chances.multinomial(_DOCUMENTS_A_STEP, replacement=True).tolist():
            rows = guesses[index]
            kept = rows[torch.rand(len(rows)) >= schedule.sentence_dropout]
            # With the classes renamed, it learns how to weigh sentences, and nothing of these few documents.
            order = torch.randperm(rows.shape[1])
            batch.append((kept if len(kept) else rows)[:, order])
            right.append(order.argsort()[targets[index]])
        optimiser.zero_grad()
        cross_entropy(model(batch).scores, torch.stack(right)).backward()
        optimiser.step()
        rates.step()
