"""Forms: entity labelling, and the linking of each question to its answers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from docproc.core.page import Page, enclosing
from docproc.networks.architecture import ModelConfig
from docproc.networks.encoding import Floats, merged
from docproc.networks.layout_model import Lesson
from docproc.networks.tagger import Tagger

_LINK_WIDTH = 128


class Run(NamedTuple):
    """An entity: its label, and its words' places among the page's."""

    label: str
    words: tuple[int, ...]


class FormLesson(NamedTuple):
    allowed: NDArray[np.bool_]
    questions: list[int]  # the row of each one's first word
    answers: list[int]
    geometry: Floats  # question, answer, feature
    linked: NDArray[np.bool_]  # question, answer


class FormReader(Tagger):
    task = "forms"

    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config)
        self.as_question, self.as_answer = nn.Linear(self.width, _LINK_WIDTH), nn.Linear(self.width, _LINK_WIDTH)
        self.placed = nn.Sequential(nn.Linear(8, _LINK_WIDTH), nn.ReLU(), nn.Linear(_LINK_WIDTH, _LINK_WIDTH))
        self.link = nn.Sequential(nn.ReLU(), nn.Linear(_LINK_WIDTH, 1))

    def forward(self, lessons: Sequence[Lesson]) -> Tensor:
        states = self.word_states([window for window, _ in lessons])
        loss = self.tag_loss(states, [lesson.allowed for _, lesson in lessons])
        for rows, (_, lesson) in zip(states, lessons, strict=True):
            if lesson.linked.size:
                scores = self._link_scores(rows[lesson.questions], rows[lesson.answers], lesson.geometry).float()
                wanted = self.tensor(lesson.linked).float()
                loss = loss + nn.functional.binary_cross_entropy_with_logits(scores, wanted, reduction="sum") / 100
        return loss

    def _link_scores(self, questions: Tensor, answers: Tensor, geometry: Floats) -> Tensor:
        """Biaffine in the two entities, as in LiLT's paper, with where one lies from the other."""
        one, other = self.as_question(questions)[:, None], self.as_answer(answers)[None]
        scores: Tensor = self.link(one * other + one + other + self.placed(self.tensor(geometry).to(one.dtype)))
        return scores[..., 0]

    @torch.inference_mode()
    def read(self, page: Page, given: Sequence[Run] | None = None) -> tuple[list[Run], list[tuple[Run, Run, float]]]:
        """The page's entities, and the links among them or among those that are given, each with its chance."""
        if not page.lines:
            return [], []
        windows = self.encoder.windows(page)
        states = merged(windows, [rows.float().cpu().numpy() for rows in self.word_states(windows)])[1:]
        rows = self.tensor(states).to(self.head.weight.dtype)
        runs = best_runs(self.head(rows).float().log_softmax(-1).cpu().numpy(), self.config.labels)
        questions, answers = ([run for run in given or runs if run.label == label] for label in ("question", "answer"))
        if not (questions and answers):
            return runs, []
        firsts = (rows[[run.words[0] for run in some]] for some in (questions, answers))
        scores = self._link_scores(*firsts, geometry(page, questions, answers))  # type: ignore[call-arg, arg-type]
        # An answer has a question at any rate, and may have several, as in a table.
        linked = (scores > 0) | ((scores == scores.max(0).values) & (scores > -4))
        chances = scores.sigmoid().tolist()
        return runs, [(questions[one], answers[other], chances[one][other]) for one, other in linked.nonzero().tolist()]


def geometry(page: Page, questions: Sequence[Run], answers: Sequence[Run]) -> Floats:
    """For each pair, how far the answer's edges lie from the question's, on a scale that is fine when they are near."""
    words = page.words
    ones, others = (
        np.array([enclosing(words[at].box for at in run.words) for run in some]).reshape(-1, 4)
        for some in (questions, answers)
    )
    steps = np.concatenate([others[None] - ones[:, None], others[None] - np.roll(ones, 2, axis=1)[:, None]], axis=-1)
    return np.asarray(np.arcsinh(100 * steps) / 2, np.float32)


def best_runs(log_chances: Floats, labels: Sequence[str]) -> list[Run]:
    """The likeliest tagging in which every entity that begins also ends (Viterbi)."""
    tags = np.arange(log_chances.shape[1])
    label, place = np.divmod(tags - 1, 4)  # O comes out like an entity of one word, with the label -1
    opens, closes = np.isin(place, (0, 3)), place >= 2
    may_follow = np.where(closes[:, None], opens[None], ~opens[None] & (label[:, None] == label[None]))
    scores, before = np.where(opens, log_chances[0], -np.inf), []
    for chances in log_chances[1:]:
        ways = np.where(may_follow, scores[:, None], -np.inf)
        before.append(ways.argmax(0))
        scores = ways.max(0) + chances
    path = [int(np.where(closes, scores, -np.inf).argmax())]
    for choices in reversed(before):
        path.append(choices[path[-1]])
    path.reverse()
    starts, stops = np.flatnonzero(opens[path]), np.flatnonzero(closes[path]) + 1
    return [Run(labels[label[path[a]]], tuple(range(a, b))) for a, b in zip(starts, stops, strict=True) if path[a]]
