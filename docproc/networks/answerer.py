"""Extractive questions: the first and the last word of the answer, or the page's own row for none."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from docproc.core.page import Page, Word
from docproc.networks.architecture import ModelConfig
from docproc.networks.layout_model import LayoutModel, Lesson
from docproc.networks.tagger import partial_label_losses

_LONGEST = 24  # words


class Answer(NamedTuple):
    words: tuple[Word, ...]
    page: int
    confidence: float


class Answerer(LayoutModel):
    task = "questions"

    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config)
        self.head = nn.Linear(self.width, 2)

    def forward(self, lessons: Sequence[Lesson]) -> Tensor:
        """A lesson marks each row at which the answer may start, and each at which it may end."""
        states = self.word_states([window for window, _ in lessons])
        scores = nn.utils.rnn.pad_sequence(states, batch_first=True)
        allowed = nn.utils.rnn.pad_sequence([torch.from_numpy(marks) for _, marks in lessons], batch_first=True)
        present = nn.utils.rnn.pad_sequence([torch.ones(len(rows), 1) for rows in states], batch_first=True) > 0
        logits = self.head(scores).float().masked_fill(~self.tensor(present), -1e4)
        return partial_label_losses(logits.mT, self.tensor(allowed).mT).sum() / 10

    def answer(self, pages: Sequence[Page], question: str) -> Answer | None:
        """The likeliest, or None if having no answer is likelier in every window."""
        found = (answer for page in pages if page.lines for answer in self._answers(page, question))
        return max(found, key=lambda answer: answer.confidence, default=None)

    @torch.inference_mode()
    def _answers(self, page: Page, question: str) -> Iterator[Answer]:
        windows, words = self.encoder.windows(page, question=question), page.words
        for window, states in zip(windows, self.word_states(windows), strict=True):
            starts, ends = self.head(states).float().softmax(0).T
            spans = (starts[1:, None] * ends[None, 1:]).triu().tril(_LONGEST)
            first, last = divmod(int(spans.argmax()), len(spans))
            if spans.max() > starts[0] * ends[0]:
                # A value that is printed twice shares its chance between the places.
                text = [words[window.words[at]].text for at in range(first, last + 1)]
                texts = [words[at].text for at in window.words]
                again = [at for at in range(len(texts)) if texts[at : at + len(text)] == text]
                chance = float(starts[1:][again].sum() * ends[len(text) :][again].sum())
                yield Answer(tuple(words[window.words[first] : window.words[last] + 1]), page.number, chance)
