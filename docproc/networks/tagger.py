"""A token tagger: a layout model with adapters, embeddings for hints, and a linear head over BIESO tags."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch
from numpy.typing import NDArray
from peft import LoraConfig, LoraModel
from safetensors.torch import load_file, save
from torch import Tensor, nn

from docproc.core.page import Page
from docproc.networks.backbones import LORA_TARGETS, Architecture, build_backbone, is_trained_whole
from docproc.networks.devices import fastest_dtype
from docproc.networks.distance_prior import attention_bias
from docproc.networks.encoding import Encoder, Ids, Window

# Loading reports every head and layer that we leave out on purpose.

_PAD_TO = 16  # the CPU kernels are compiled anew for each length


class TaggerConfig(msgspec.Struct, frozen=True):
    architecture: Architecture
    labels: tuple[str, ...]
    hint_count: int


class Tagger(nn.Module):
    """Tag 0 is O, and label n has the tags 1 + 4n to 4 + 4n, in the order B, I, E, S."""

    def __init__(self, config: TaggerConfig) -> None:
        super().__init__()
        self.config = config
        architecture = config.architecture
        self.encoder = Encoder(architecture.folder())
        backbone = build_backbone(architecture)
        width = backbone.config.hidden_size
        lora = LoraConfig(r=architecture.lora_rank, lora_alpha=architecture.lora_rank, target_modules=LORA_TARGETS)
        self.backbone: Any = LoraModel(backbone, lora, "default")
        for name, parameter in self.backbone.named_parameters():
            parameter.requires_grad |= is_trained_whole(name)
        self.hints = nn.Embedding.from_pretrained(  # type: ignore[no-untyped-call]
            0.01 * torch.randn(config.hint_count, width), freeze=False
        )
        self.head = nn.Linear(width, 1 + 4 * len(config.labels))

    def forward(self, windows: Sequence[Window]) -> list[Tensor]:
        """For each window, the logits of the page as a whole and then of each word."""
        device = self.head.weight.device
        length = -(-max(len(window.tokens) for window in windows) // _PAD_TO) * _PAD_TO

        def batch(rows: list[Ids]) -> Tensor:
            padded = [np.pad(row, [(0, length - len(row))] + [(0, 0)] * (row.ndim - 1)) for row in rows]
            return torch.from_numpy(np.stack(padded)).to(device)

        words = self.backbone.get_input_embeddings()(batch([window.tokens for window in windows]))
        hints = nn.functional.embedding_bag(
            batch([w.hints for w in windows]).flatten(0, 1), self.hints.weight, mode="sum"
        )
        boxes, mask = batch([w.boxes for w in windows]), batch([np.ones_like(w.tokens) for w in windows])
        if self.config.architecture.distance_prior:
            mask = attention_bias(boxes, mask, self.backbone.config.num_attention_heads).to(fastest_dtype(device))
        states = self.backbone(
            inputs_embeds=words + hints.view_as(words),
            bbox=boxes,
            attention_mask=mask,
            position_ids=torch.arange(length, device=device)[None],
        ).last_hidden_state
        return [self.head(state[[0, *window.heads]]) for state, window in zip(states, windows, strict=True)]

    @torch.inference_mode()
    def tag(self, page: Page, hints: Ids) -> NDArray[np.float32]:
        """Tag probabilities for the page as a whole, and then for each word.

        Where windows overlap, a word takes the answer of the one that shows it the most context.
        """
        windows = self.encoder.windows(page, hints)
        result = np.zeros((1 + len(hints), self.head.out_features), dtype=np.float32)
        context = np.full(len(hints), -1)
        for window, logits in zip(windows, self(windows) if windows else [], strict=True):
            probabilities = logits.float().softmax(-1).cpu().numpy()
            words = np.array(window.words)
            room = np.minimum(words - words[0], words[-1] - words)
            better = room > context[words]
            result[1 + words[better]], context[words[better]] = probabilities[1:][better], room[better]
            if window is windows[0]:
                result[0] = probabilities[0]
        return result

    def trained_weights(self) -> dict[str, Tensor]:
        return {name: parameter for name, parameter in self.named_parameters() if parameter.requires_grad}

    def save(self, folder: Path) -> None:
        (folder / "config.json").write_bytes(msgspec.json.format(msgspec.json.encode(self.config)) + b"\n")
        weights = {name: value.detach().half().cpu() for name, value in self.trained_weights().items()}
        (folder / "weights.safetensors").write_bytes(save(weights))

    @classmethod
    def restore(cls, folder: Path) -> "Tagger":
        """The tagger as it was saved, which can be trained further."""
        tagger = cls(msgspec.json.decode((folder / "config.json").read_bytes(), type=TaggerConfig))
        weights = load_file(folder / "weights.safetensors")
        for name, parameter in tagger.trained_weights().items():
            parameter.data.copy_(weights[name])
        return tagger

    def for_serving(self, device: torch.device) -> "Tagger":
        self.backbone = self.backbone.merge_and_unload()
        return self.to(device, fastest_dtype(device)).eval()
