"""From PyTorch to OpenVINO, once for each version of a model."""

from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from torch import Tensor, nn

from docproc.networks.compiled import save_network
from docproc.networks.tagger import Tagger


class _Logits(nn.Module):
    def __init__(self, tagger: Tagger) -> None:
        super().__init__()
        self.tagger = tagger

    def forward(self, words: Tensor, hints: Tensor, boxes: Tensor, mask: Tensor, line_height: Tensor) -> Tensor:
        logits: Tensor = self.tagger.head(self.tagger.encode(words, hints, boxes, mask, line_height).tokens)
        return logits


def export_tagger(folder: Path, target: Path) -> None:
    tagger = Tagger.restore(folder).for_serving(torch.device("cpu"), torch.float32)
    words, line_height = torch.zeros(1, 32, tagger.width), torch.ones(1, 1)
    hints, boxes, mask = (torch.ones(1, 32, *more, dtype=torch.long) for more in ([8], [4], []))
    free = torch.export.Dim.AUTO
    shapes = ({1: free}, {1: free, 2: free}, {1: free}, {1: free}, None)
    example = (words, hints, boxes, mask, line_height)
    save_network(torch.export.export(_Logits(tagger), example, dynamic_shapes=shapes), target)


def export_embeddings(backbone: Path, target: Path) -> None:
    with safe_open(backbone / "model.safetensors", "pt") as weights:
        name = next(name for name in weights.keys() if name.endswith("word_embeddings.weight"))  # noqa: SIM118
        np.save(target / "words.npy", weights.get_tensor(name).half().numpy())
