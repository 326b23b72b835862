"""Page classification by a layout model: a linear head on the page's first token."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from docproc.core.page import Box, Line, Page, Word
from docproc.networks.architecture import ModelConfig
from docproc.networks.encoding import Floats, Window
from docproc.networks.layout_model import LayoutModel, Lesson

_NO_WORDS = Page(1, 1, 1, (Line((Word(".", Box(0, 0, 1, 1)),), 0),), "")


class PageLabeller(LayoutModel):
    task = "page-classes"

    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config)
        self.head = nn.Linear(self.width, len(config.labels))

    def window(self, page: Page) -> Window:
        return (self.encoder.windows(page) or self.encoder.windows(_NO_WORDS))[0]

    def forward(self, lessons: Sequence[Lesson]) -> Tensor:
        """A lesson gives the index of its label. Smoothing keeps a few pages from making it certain."""
        scores = self.head(self.states([window for window, _ in lessons]).tokens[:, 0]).float()
        wanted = self.tensor([label for _, label in lessons])
        return nn.functional.cross_entropy(scores, wanted, reduction="sum", label_smoothing=0.1)

    @torch.inference_mode()
    def scores(self, page: Page) -> Floats:
        scores: Floats = self.head(self.states([self.window(page)]).tokens[0, 0]).float().cpu().numpy()
        return scores
