"""The `forms` task: entity labelling, and linking where the data set has links."""

import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np

from docproc.core.settings import Settings
from docproc.networks.encoding import Encoder
from docproc.networks.form_reader import FormLesson, FormReader, Run, geometry
from docproc.networks.layout_model import Lesson
from docproc.training import layout_tasks
from docproc.training.datasets import cord, data_folder, forms
from docproc.training.example import Entity, Example
from docproc.training.layout_tasks import LayoutRecipe, Log, f1, in_memory, new_model, train
from docproc.training.targets import allowed_tags

SMOKE = layout_tasks.SMOKE | {"test_documents": 2}

type DataSet = Literal["funsd", "xfund-zh", "cord-r"]


class Recipe(LayoutRecipe, frozen=True, forbid_unknown_fields=True, kw_only=True):
    train: list[DataSet]
    test: list[DataSet]
    ocr_order: bool = False  # words in rows and lines as reading leaves them, and not entity by entity


def fit(table: dict[str, Any], settings: Settings, folder: Path, log: Log) -> dict[str, float]:
    recipe = msgspec.convert(table, Recipe)
    examples = [example for name in recipe.train for example in _load(name, True, recipe, settings)]
    labels = sorted({entity.label for example in examples for entity in example.entities})
    model = new_model(FormReader, recipe, labels, settings)

    def prepare(batch: list[Example], _: random.Random) -> list[Lesson]:
        return [lesson for example in batch for lesson in _lessons(example, model.encoder, labels)]

    train(model, in_memory(examples), prepare, recipe, settings, folder, log)
    return {
        f"{name}.{figure}": value
        for name in recipe.test
        for figure, value in _figures(model, _load(name, False, recipe, settings)[: recipe.test_documents]).items()
    }


def _load(name: DataSet, for_training: bool, recipe: Recipe, settings: Settings) -> list[Example]:
    folder = data_folder(settings, name)
    if name == "funsd":
        examples = forms.funsd(folder / ("training_data" if for_training else "testing_data"))
    elif name == "xfund-zh":
        examples = forms.xfund(folder / f"{'train' if for_training else 'val'}.jsonl.gz")
    else:
        examples = cord.as_published(folder / f"{'train' if for_training else 'test'}.jsonl.gz")
    return list(map(forms.as_ocr_reads, examples)) if recipe.ocr_order else examples


def _runs(example: Example) -> dict[Entity, Run]:
    place = {word: at for at, word in enumerate(example.pages[0].words)}
    return {entity: Run(entity.label, tuple(place[word] for word in entity.words)) for entity in example.entities}


def _lessons(example: Example, encoder: Encoder, labels: list[str]) -> Iterator[Lesson]:
    (page,), runs = example.pages, _runs(example)
    allowed = allowed_tags(example, 1, page.words, labels)
    links = {(runs[question], runs[answer]) for question, answer in example.truth.get("links", ())}
    for window in encoder.windows(page):
        inside = [run for run in runs.values() if run.words[0] in window.words]
        questions, answers = ([run for run in inside if run.label == label] for label in ("question", "answer"))
        question_rows, answer_rows = (
            [1 + run.words[0] - window.words.start for run in some] for some in (questions, answers)
        )
        linked = np.array([[(question, answer) in links for answer in answers] for question in questions], bool)
        tags = np.vstack([np.ones_like(allowed[0]), allowed[window.words]])
        yield window, FormLesson(tags, question_rows, answer_rows, geometry(page, questions, answers), linked)


def _figures(model: FormReader, examples: list[Example]) -> dict[str, float]:
    """An entity is right with exactly its words and label. Linking is given the right entities, as in the papers."""
    entities: tuple[set[object], set[object]] = set(), set()
    links: tuple[set[object], set[object]] = set(), set()
    for number, example in enumerate(examples):
        runs = _runs(example)
        found, linked = model.read(example.pages[0], list(runs.values()))
        entities[0].update((number, run) for run in found)
        entities[1].update((number, run) for run in runs.values())
        links[0].update((number, question, answer) for question, answer, _ in linked)
        links[1].update((number, runs[question], runs[answer]) for question, answer in example.truth.get("links", ()))
    return {"entity_f1": f1(*entities), **({"link_f1": f1(*links)} if links[1] else {})}
