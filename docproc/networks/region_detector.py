"""Layout analysis: a detection head on LayoutLMv3's patch features from four depths.

Each cell of a grid says what kind of region it lies in, how far that region's edges are, and how central it is.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from docproc.core.page import Box, Page
from docproc.networks.architecture import ModelConfig
from docproc.networks.encoding import Floats, Window
from docproc.networks.layout_model import LayoutModel, Lesson

KINDS = ("title", "text", "list", "table", "figure")
SIDE = 56  # cells: four to a patch each way
_CHANNELS = 96
_LEAST_SCORE, _SAME_REGION = 0.2, 0.3


class Region(NamedTuple):
    kind: str
    box: Box
    score: float = 1


class RegionDetector(LayoutModel):
    task = "regions"

    def __init__(self, config: ModelConfig) -> None:
        if config.architecture.family != "layoutlmv3" or config.architecture.layers < 4:
            raise ValueError("layout analysis needs the family layoutlmv3, with four layers or more")
        super().__init__(config)
        layers = config.architecture.layers
        self._depths = [max(round(layers * share), least) for least, share in enumerate((1 / 3, 1 / 2, 2 / 3, 1), 1)]
        self.lateral = nn.ModuleList(nn.ConvTranspose2d(self.width, _CHANNELS, 4, stride=4) for _ in self._depths)
        self.tower = nn.ModuleList(
            nn.Sequential(
                nn.GroupNorm(8, _CHANNELS), nn.GELU(), nn.Conv2d(_CHANNELS, _CHANNELS, 3, padding=step, dilation=step)
            )
            for step in (1, 2, 4, 8, 1)
        )
        self.head = nn.Sequential(nn.GroupNorm(8, _CHANNELS), nn.GELU(), nn.Conv2d(_CHANNELS, len(KINDS) + 6, 1))

    def _cells(self, windows: Sequence[Window]) -> tuple[Tensor, Tensor, Tensor]:
        """For each cell: the scores of the kinds and of none, the distances to the edges, and its centrality."""
        by_depth = self.states(windows, self._depths).patches
        grids = (patches.mT.unflatten(2, (SIDE // 4, -1)) for patches in by_depth)
        features = sum(lateral(grid) for lateral, grid in zip(self.lateral, grids, strict=True))
        for block in self.tower:
            features = features + block(features)
        kinds, reach, central = self.head(features).float().flatten(2).mT.split([len(KINDS) + 1, 4, 1], dim=-1)
        return kinds, 0.05 * reach.clamp(max=4).exp(), central[..., 0]

    def forward(self, lessons: Sequence[Lesson]) -> Tensor:
        kinds, reach, central = self._cells([window for window, _ in lessons])
        wanted_kinds, wanted_reach, weights = (
            self.tensor(np.stack([cells[at] for _, cells in lessons])) for at in range(3)
        )
        shared = torch.minimum(reach, wanted_reach).unflatten(-1, (2, 2)).sum(-2).prod(-1)
        areas = [each.unflatten(-1, (2, 2)).sum(-2).prod(-1) for each in (reach, wanted_reach)]
        overlap = shared / (areas[0] + areas[1] - shared)
        misplaced = -overlap.clamp(min=1e-4).log() + nn.functional.binary_cross_entropy_with_logits(
            central, overlap.detach(), reduction="none"
        )
        mistaken = nn.functional.cross_entropy(kinds.mT, wanted_kinds, reduction="none")
        return torch.sum(mistaken.mean(1) + (weights * (mistaken + misplaced)).sum(1))

    @torch.inference_mode()
    def find(self, page: Page) -> list[Region]:
        kinds, reach, central = (each[0].cpu() for each in self._cells(self.encoder.windows(page)[:1]))
        chances, best = kinds.softmax(-1)[:, :-1].max(-1)
        scores = (chances * central.sigmoid()).numpy()
        boxes = (np.tile(_centres(), 2) + reach.numpy() * [-1, -1, 1, 1]).clip(0, 1)
        regions = []
        while scores.max() >= _LEAST_SCORE:
            leader = int(scores.argmax())
            overlap = overlaps(boxes[leader], boxes)
            votes = scores * (overlap > 0.7)  # the cells that see the same region refine its box
            box = Box(*(votes @ boxes / max(votes.sum(), 1e-9)).tolist())
            regions.append(Region(KINDS[best[leader]], box, float(scores[leader])))
            scores[(overlap > _SAME_REGION) | (np.arange(len(scores)) == leader)] = 0
        return regions


def _centres() -> Floats:
    steps = (np.arange(SIDE, dtype=np.float32) + 0.5) / SIDE
    return np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)


def wanted_cells(regions: Sequence[Region]) -> tuple[np.ndarray, Floats, Floats]:
    """Each cell's kind, its distances and its weight, by which a small region counts as much as a large one."""
    centres = _centres()
    kinds, reach, weights = (
        np.full(SIDE**2, len(KINDS)),
        np.ones((SIDE**2, 4), np.float32),
        np.zeros(SIDE**2, np.float32),
    )
    for region in regions:
        distances = np.hstack([centres - region.box[:2], region.box[2:] - centres])
        inside = (distances > 0).all(1)
        kinds[inside], reach[inside] = KINDS.index(region.kind), distances[inside]
        weights[inside] = 1 / max(int(inside.sum()), 1) / len(regions)
    return kinds, reach, weights


def overlaps(box: Sequence[float] | np.ndarray, others: np.ndarray) -> np.ndarray:
    """Intersection over union."""
    one = np.asarray(box)
    shared = (np.minimum(one[2:], others[:, 2:]) - np.maximum(one[:2], others[:, :2])).clip(0).prod(1)
    return np.asarray(shared / ((one[2:] - one[:2]).prod() + (others[:, 2:] - others[:, :2]).prod(1) - shared + 1e-12))
