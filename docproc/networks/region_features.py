"""LayoutLM's image variant: how each word's region of the page looks, from a frozen ResNet."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import ResNetModel

from docproc.networks.encoding import GRID
from docproc.networks.hub import pretrained_folder

_STAGES = 3  # the fourth is too coarse for a word


class RegionFeatures(nn.Module):
    def __init__(self, resnet: str, width: int) -> None:
        super().__init__()
        self.resnet: Any = ResNetModel.from_pretrained(pretrained_folder(resnet, None)).requires_grad_(False)
        del self.resnet.encoder.stages[_STAGES:]
        channels = list(self.resnet.config.hidden_sizes or ())[_STAGES - 1]
        self.projection = nn.Sequential(nn.LayerNorm(channels), linear := nn.Linear(channels, width))
        nn.init.zeros_(linear.weight)  # so that it starts as the model without an image

    def forward(self, pixels: Tensor, boxes: Tensor) -> Tensor:
        """For each token the mean over its box, and for the first the mean over the page."""
        with torch.no_grad():
            pooled = pool(self.resnet.eval()(pixels).last_hidden_state, boxes)
        features: Tensor = self.projection(pooled)
        return features


def pool(maps: Tensor, boxes: Tensor) -> Tensor:
    """From maps (page, channel, row, column) and boxes (page, token, 4) to (page, token, channel)."""
    left, top, right, bottom = (2 * boxes / GRID - 1).to(maps.dtype).unbind(-1)
    across = torch.tensor([1 / 6, 1 / 2, 5 / 6], dtype=maps.dtype, device=maps.device)
    x = left[..., None] + (right - left)[..., None] * across
    points = torch.stack([x, ((top + bottom) / 2)[..., None].expand_as(x)], dim=-1)
    pooled = nn.functional.grid_sample(maps, points, padding_mode="border", align_corners=False).mean(-1).mT
    return torch.cat([maps.mean((2, 3))[:, None].to(pooled.dtype), pooled[:, 1:]], dim=1)
