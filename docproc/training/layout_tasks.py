"""What the recipes of the layout models' tasks have in common."""

import hashlib
import random
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

import msgspec
import torch
from msgspec import Struct

from docproc.core.settings import Settings
from docproc.networks.architecture import Architecture, ModelConfig
from docproc.networks.devices import choose_device
from docproc.networks.layout_model import LayoutModel
from docproc.storage.registry import model_folder
from docproc.training.fitting import Prepare, Schedule, fit

SMOKE = {"steps": 3, "start": None, "network": {"layers": 4}, "schedule": {"documents_a_step": 2}}


class Log(Protocol):
    def log_metrics(self, metrics: dict[str, float], step: int | None = None) -> None: ...


class LayoutRecipe(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    task: str
    network: Architecture
    schedule: Schedule
    steps: int
    start: str | None = None  # a model whose backbone is trained further
    test_documents: int | None = None  # the most to measure on

    @property
    def documents(self) -> int:
        return self.steps * self.schedule.documents_a_step


def new_model[Model: LayoutModel](
    kind: type[Model], recipe: LayoutRecipe, labels: Sequence[str], settings: Settings
) -> Model:
    torch.manual_seed(recipe.schedule.seed)
    model = kind(ModelConfig(recipe.network, tuple(labels), task=kind.task))
    if recipe.start:
        model.start_from(model_folder(recipe.start, settings))
    return model


def checkpoints_of(recipe: Struct, settings: Settings) -> Path:
    return Path(settings.home, "checkpoints", hashlib.sha256(msgspec.json.encode(recipe)).hexdigest()[:16])


def train[Document](
    model: LayoutModel,
    documents: Sequence[Callable[[], Document]],
    prepare: Prepare[Document],
    recipe: LayoutRecipe,
    settings: Settings,
    folder: Path,
    log: Log,
) -> None:
    """Goes through the documents as often as the steps need, saves the model, and leaves it ready to be measured."""
    rng, passes = random.Random(recipe.schedule.seed), -(-recipe.documents // len(documents))
    stream = [load for _ in range(passes) for load in rng.sample(documents, len(documents))][: recipe.documents]
    checkpoint = checkpoints_of(recipe, settings).with_suffix(".pt")
    fit(model, stream, prepare, recipe.schedule, settings, checkpoint, log.log_metrics)
    model.save(folder)
    checkpoint.unlink()
    model.for_serving(choose_device(settings.device), torch.float32)


def in_memory[Document](documents: Sequence[Document]) -> list[Callable[[], Document]]:
    return [lambda document=document: document for document in documents]  # type: ignore[misc]


def f1[Item](found: set[Item], wanted: set[Item]) -> float:
    return round(2 * len(found & wanted) / max(len(found) + len(wanted), 1), 4)
