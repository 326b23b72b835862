"""The `questions` task: questions that are made from labelled documents, and answered by their words."""

import random
import tomllib
from collections.abc import Iterator
from functools import partial
from importlib.resources import files
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import msgspec
import numpy as np
from rapidfuzz.distance import Levenshtein

from docproc.core.page import Page
from docproc.core.settings import Settings
from docproc.networks.answerer import Answerer
from docproc.networks.encoding import Encoder
from docproc.networks.layout_model import Lesson
from docproc.training import layout_tasks
from docproc.training.datasets import generated, written
from docproc.training.example import Entity, Example
from docproc.training.layout_tasks import LayoutRecipe, Log, new_model, train
from docproc.training.specimens import print_specimen

SMOKE = layout_tasks.SMOKE | {"test_documents": 1}
_WORDINGS: dict[str, list[str]] = tomllib.loads((files(__package__) / "questions.toml").read_text("utf-8"))
_FIRST_SEED = 60_000_000
_QUESTIONS_A_DOCUMENT = 4


class Question(NamedTuple):
    topic: str  # a key of questions.toml
    about: str  # the item or the caption that it names
    answers: list[Entity]  # each place where the answer is printed

    def worded(self, rng: random.Random, for_test: bool) -> str:
        """Each topic's last wording is kept for measuring."""
        wordings = _WORDINGS[self.topic]
        return (wordings[-1] if for_test else rng.choice(wordings[:-1])).format(self.about)


def fit(table: dict[str, Any], settings: Settings, folder: Path, log: Log) -> dict[str, float]:
    recipe = msgspec.convert(table, LayoutRecipe)
    model = new_model(Answerer, recipe, (), settings)
    ours, theirs = written.divide(written.HELD_OUT)
    documents = [
        partial(generated.typeset, _FIRST_SEED + seed)
        if seed % 3
        else partial(written.disguised, ours[seed // 3 % len(ours)], seed + 1, ours)
        for seed in range(recipe.documents)
    ]

    def prepare(batch: list[Example], rng: random.Random) -> list[Lesson]:
        return [lesson for example in batch for lesson in _lessons(example, model.encoder, rng)]

    train(model, documents, prepare, recipe, settings, folder, log)
    sets = {
        "generated": [generated.typeset(_FIRST_SEED - 1 - seed) for seed in range(recipe.test_documents or 200)],
        "specimens": [print_specimen(one, 0).example for one in theirs[: recipe.test_documents]],
    }
    return {f"{name}.anls": _mean_anls(model, examples) for name, examples in sets.items()}


def questions_about(example: Example) -> list[Question]:
    """One for each field, whether or not the document has it, and some about its lines and its captions."""
    entities = example.entities
    fields = [
        topic for topic in _WORDINGS if not topic.startswith(("line.", "caption")) and topic not in example.unlabelled
    ]
    found = [Question(topic, "", [entity for entity in entities if entity.label == topic]) for topic in fields]
    rows = {(page.number, word): line.row for page in example.pages for line in page.lines for word in line.words}
    items = {(e.page, rows[e.page, e.words[0]]): _text(e) for e in entities if e.label == "line.description"}
    cells = [
        Question(entity.label, item, [entity])
        for entity in entities
        if entity.label in _WORDINGS and entity.label.startswith("line.")
        if (item := items.get((entity.page, rows[entity.page, entity.words[0]])))
        and list(items.values()).count(item) == 1
    ]
    return found + cells[:3] + [question for page in example.pages for question in _by_caption(page)][:6]


def _by_caption(page: Page) -> Iterator[Question]:
    """Whatever follows a caption with a colon, so that it learns to answer beyond the fields."""
    for line, following in zip(page.lines, [*page.lines[1:], None], strict=True):
        stop = next((at + 1 for at, word in enumerate(line.words[:4]) if word.text.endswith(":")), 0)
        value = line.words[stop:] or (following.words if following and following.row == line.row else ())
        if stop and 0 < len(value) <= 6 and not any(word.text.endswith(":") for word in value):
            caption = " ".join(word.text for word in line.words[:stop]).rstrip(" :")
            yield Question("caption", caption, [Entity("", page.number, value)])


def _lessons(example: Example, encoder: Encoder, rng: random.Random) -> Iterator[Lesson]:
    questions = questions_about(example)
    for question in rng.choices(questions, [1 if each.answers else 0.2 for each in questions], k=_QUESTIONS_A_DOCUMENT):
        if pages := [page for page in example.pages if page.lines]:
            page = rng.choice(pages)
            place = {word: at for at, word in enumerate(page.words)}
            ends = [(place[e.words[0]], place[e.words[-1]]) for e in question.answers if e.page == page.number]
            window = rng.choice(encoder.windows(page, question=question.worded(rng, for_test=False)))
            marks = np.zeros((len(window.rows), 2), bool)
            for first, last in ends:
                if first in window.words and last in window.words:
                    marks[[1 + first - window.words.start, 1 + last - window.words.start], [0, 1]] = True
            marks[0] = not marks.any()
            yield window, marks


def _text(entity: Entity) -> str:
    return " ".join(word.text for word in entity.words)


def anls(given: str, right: list[str]) -> float:
    """DocVQA's measure: the likeness to the nearest right answer, or 0 where that is under a half."""
    likeness = max(Levenshtein.normalized_similarity(given.lower(), answer.lower()) for answer in right)
    return likeness if likeness >= 0.5 else 0


def _mean_anls(model: Answerer, examples: list[Example]) -> float:
    rng, scores = random.Random(0), []
    for example in examples:
        answerable = [question for question in questions_about(example) if question.answers]
        for question in rng.sample(answerable, min(_QUESTIONS_A_DOCUMENT, len(answerable))):
            answer = model.answer(example.pages, question.worded(rng, for_test=True))
            given = " ".join(word.text for word in answer.words) if answer else ""
            scores.append(anls(given, list(map(_text, question.answers))))
    return round(fmean(scores), 4)
