"""A token tagger: a layout model with a linear head over BIESO tags."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from docproc.networks.architecture import ModelConfig
from docproc.networks.encoding import Floats, Window
from docproc.networks.layout_model import LayoutModel, Lesson

_WORDS_FOR_THE_PAGE = 5  # that the first row, the document's type, counts as


class Tagger(LayoutModel):
    """Tag 0 is O, and label n has the tags 1 + 4n to 4 + 4n, in the order B, I, E, S."""

    task = "extractor"

    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config)
        self.head = nn.Linear(self.width, 1 + 4 * len(config.labels))

    def forward(self, lessons: Sequence[Lesson]) -> Tensor:
        """A lesson gives the tags that the page and each word may have."""
        return self.tag_loss(self.word_states([window for window, _ in lessons]), [allowed for _, allowed in lessons])

    def tag_loss(self, states: list[Tensor], allowed: Sequence[np.ndarray]) -> Tensor:
        weights = np.concatenate([[_WORDS_FOR_THE_PAGE, *[1] * (len(rows) - 1)] for rows in allowed])
        losses = partial_label_losses(self.head(torch.cat(states)), self.tensor(np.concatenate(allowed)))
        return (losses * self.tensor(weights)).sum() / 100

    @torch.inference_mode()
    def logits(self, windows: Sequence[Window]) -> list[Floats]:
        """For each window, those of the page as a whole and then of each word."""
        return [self.head(states).float().cpu().numpy() for states in self.word_states(windows)]

    def with_new_labels(self, labels: Sequence[str]) -> None:
        """Each starts out unlikely, so that the answers stay as they were. Only their part of the head learns on."""
        known, tags = self.head, 1 + 4 * (len(self.config.labels) + len(labels))
        self.head = nn.Linear(self.width, tags)
        with torch.no_grad():
            self.head.weight.zero_()[: known.out_features] = known.weight
            self.head.bias.fill_(-4)[: known.out_features] = known.bias
        for weight in self.head.parameters():
            weight.register_hook(lambda grad: grad.index_fill(0, self.tensor(range(known.out_features)), 0))
        self.config = ModelConfig(self.config.architecture, (*self.config.labels, *labels), self.config.hint_count)


def partial_label_losses(logits: Tensor, allowed: Tensor) -> Tensor:
    """Cross entropy where a row may have several right answers."""
    logits = logits.float()
    return logits.logsumexp(-1) - logits.masked_fill(~allowed, -torch.inf).logsumexp(-1)
