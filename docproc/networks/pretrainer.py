"""The heads of the three papers' pre-training objectives."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from docproc.networks.architecture import ModelConfig
from docproc.networks.layout_model import LayoutModel, Lesson

UNSCORED = -100
CODES = 256  # image tokens
KEY_POINT_SIDE = 7  # regions of the page each way
_SLOWED = 1 / 1000  # LiLT's text flow


class Pretrainer(LayoutModel):
    """A lesson maps each objective to its targets: one for each token, patch or tag. `labels` are the tags."""

    task = "pretraining"

    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config)
        width, is_lilt = self.width, config.architecture.family == "lilt"
        # LiLT's heads see both flows.
        seen = width + width // self.backbone.config.channel_shrink_ratio if is_lilt else width
        self.to_word = nn.Sequential(nn.Linear(seen, width), nn.GELU(), nn.LayerNorm(width))
        self.word_bias = nn.Parameter(torch.zeros(self.backbone.config.vocab_size))
        sizes = {"image": CODES, "key_points": 3 * KEY_POINT_SIDE**2, "alignment": 2, "patch_alignment": 2}
        self.heads = nn.ModuleDict(
            {
                name: nn.Sequential(nn.Linear(seen, width), nn.GELU(), nn.Linear(width, size))
                for name, size in (sizes | {"tags": 2 * max(len(config.labels), 1)}).items()
            }
        )
        for layer in self.backbone.encoder.layer if is_lilt else ():
            layer.attention.self.detached = True

    @torch.no_grad()
    def expect_words(self, tokens: np.ndarray) -> None:
        """Start from how often each word comes. A new head would spend thousands of steps on learning just that."""
        counts = np.bincount(tokens, minlength=len(self.word_bias)) + 0.02
        self.word_bias.copy_(torch.from_numpy(np.log(counts / counts.sum())))
        self.to_word[-1].weight.fill_(0.2)  # type: ignore[operator]

    def rate_share(self, name: str) -> float:
        is_text_flow = (
            self.config.architecture.family == "lilt" and name.startswith("backbone.") and "layout_" not in name
        )
        return _SLOWED if is_text_flow else 1

    def forward(self, lessons: Sequence[Lesson]) -> Tensor:
        return len(lessons) * torch.stack([losses.mean() for losses in self.losses(lessons).values()]).sum()

    def losses(self, lessons: Sequence[Lesson]) -> dict[str, Tensor]:
        """For each objective, the cross entropy of each of its targets."""
        states = self.states([window for window, _ in lessons])
        tokens = torch.cat([states.tokens, states.layout], -1) if states.layout is not None else states.tokens
        found = {}
        for name in lessons[0][1]:
            rows = states.patches[-1] if name == "image" else tokens[:, :1] if name == "tags" else tokens
            wanted = self.tensor(_stacked([targets[name] for _, targets in lessons], rows.shape[1]))
            scored = wanted[..., 0] != UNSCORED
            if scored.any():
                scores = self._scores(name, rows[scored]).float().unflatten(-1, (wanted.shape[-1], -1))
                found[name] = nn.functional.cross_entropy(
                    scores.flatten(0, 1), wanted[scored].flatten(), reduction="none"
                )
        return found

    def _scores(self, name: str, rows: Tensor) -> Tensor:
        if name != "words":
            scores: Tensor = self.heads[name](rows)
            return scores
        return nn.functional.linear(self.to_word(rows), self.backbone.get_input_embeddings().weight, self.word_bias)


def _stacked(targets: list[np.ndarray], length: int) -> np.ndarray:
    """Each is (row) or (row, part); the result is (lesson, row, part)."""
    columns = [each.reshape(len(each), -1) for each in targets]
    return np.stack([np.pad(each, ((0, length - len(each)), (0, 0)), constant_values=UNSCORED) for each in columns])
