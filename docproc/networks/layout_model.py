"""What every task's network has: a backbone that turns windows of a page into a vector for each token."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import msgspec
import torch
from peft import LoraConfig, LoraModel
from safetensors.torch import load_file, save
from torch import Tensor, nn

from docproc.core.errors import UsageError
from docproc.networks.architecture import CONFIG_FILE, WEIGHTS_FILE, ModelConfig
from docproc.networks.backbones import LORA_TARGETS, build_backbone, is_added, is_trained
from docproc.networks.devices import fastest_dtype
from docproc.networks.distance_prior import attention_bias
from docproc.networks.encoding import WINDOW, Encoder, Window, padded
from docproc.networks.region_features import RegionFeatures

Lesson = tuple[Window, Any]  # and what the task's network should make of it


class States(NamedTuple):
    tokens: Tensor  # window, token, feature
    patches: list[Tensor]  # LayoutLMv3's, from each depth that was asked for and else the last
    layout: Tensor | None = None  # LiLT's layout flow


class LayoutModel(nn.Module):
    """A subclass adds its heads, and a `forward` from lessons to their summed loss."""

    task: str

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.config, architecture = config, config.architecture
        self.encoder = Encoder(architecture)
        self.backbone: Any = build_backbone(architecture)
        self.width: int = self.backbone.config.hidden_size
        if rank := architecture.lora_rank:
            lora = LoraConfig(r=rank, lora_alpha=rank, target_modules=LORA_TARGETS)
            self.backbone = LoraModel(self.backbone, lora, "default")
        for name, parameter in self.backbone.named_parameters():
            parameter.requires_grad = is_trained(name, architecture)
        if config.hint_count:
            self.hints = nn.Embedding(config.hint_count, self.width)
            nn.init.normal_(self.hints.weight, std=0.01)
        if architecture.resnet:
            self.regions = RegionFeatures(architecture.resnet, self.width)

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def tensor(self, values: Any) -> Tensor:  # noqa: ANN401
        return torch.as_tensor(values).to(self.device, non_blocking=True)

    def states(self, windows: Sequence[Window], depths: Sequence[int] = ()) -> States:
        inputs = {name: self.tensor(array) for name, array in padded(windows).items()}
        return self.encode(self.backbone.get_input_embeddings()(inputs.pop("tokens")), depths=depths, **inputs)

    def encode(
        self,
        words: Tensor,
        hints: Tensor,
        boxes: Tensor,
        mask: Tensor,
        line_height: Tensor,
        pictures: Tensor | None = None,
        depths: Sequence[int] = (),
    ) -> States:
        architecture, shape, length = self.config.architecture, self.backbone.config, words.shape[1]
        if self.config.hint_count:
            words = words + self.hints(hints).sum(2)
        first_position = shape.max_position_embeddings - WINDOW  # RoBERTa leaves its first two unused
        positions = torch.arange(length, device=words.device)[None] + first_position
        if architecture.family == "lilt":
            return self._two_flows(words, boxes, mask, line_height, positions)
        inputs = {"position_ids": positions, **({} if architecture.family == "text" else {"bbox": boxes})}
        pixels = None if pictures is None else (pictures.to(words.dtype) / 127.5 - 1)[:, None].expand(-1, 3, -1, -1)
        if pixels is not None and architecture.family == "layoutlmv3":
            inputs["pixel_values"] = pixels
        output = self.backbone(inputs_embeds=words, attention_mask=mask, output_hidden_states=bool(depths), **inputs)
        tokens = output.last_hidden_state[:, :length]
        if architecture.resnet:
            tokens = tokens + self.regions(pixels, boxes)
        layers = [output.hidden_states[depth] for depth in depths] or [output.last_hidden_state]
        return States(tokens, [layer[:, length + 1 :] for layer in layers])

    def _two_flows(self, words: Tensor, boxes: Tensor, mask: Tensor, line_height: Tensor, positions: Tensor) -> States:
        """transformers' own forward pass returns only the text flow."""
        lilt = self.backbone
        heads = lilt.config.num_attention_heads if self.config.architecture.distance_prior else 0
        bias = attention_bias(boxes, mask, line_height, heads).to(lilt.encoder.layer[0].output.dense.weight.dtype)
        text = lilt.embeddings(inputs_embeds=words, position_ids=positions)[0]
        layout = lilt.layout_embeddings(bbox=boxes, position_ids=positions)
        for layer in lilt.encoder.layer:
            text, layout = layer(text, layout, bias)[:2]
        return States(text, [], layout)

    def word_states(self, windows: Sequence[Window]) -> list[Tensor]:
        """For each window, the state of the page as a whole and then of each word."""
        tokens = self.states(windows).tokens
        rows = [index * tokens.shape[1] + row for index, window in enumerate(windows) for row in window.rows.tolist()]
        return list(tokens.flatten(0, 1)[self.tensor(rows)].split([len(window.rows) for window in windows]))

    def is_new(self, name: str) -> bool:
        """Whether the weight with this name is none of a pretrained text encoder's."""
        return not name.startswith("backbone.") or is_added(name)

    def rate_share(self, name: str) -> float:
        """Of the learning rate, for the weight with this name."""
        return 1

    def trained_weights(self) -> dict[str, Tensor]:
        return {name: parameter for name, parameter in self.named_parameters() if parameter.requires_grad}

    def save(self, folder: Path) -> None:
        (folder / CONFIG_FILE).write_bytes(msgspec.json.format(msgspec.json.encode(self.config)) + b"\n")
        weights = {name: value.detach().half().cpu().contiguous() for name, value in self.trained_weights().items()}
        (folder / WEIGHTS_FILE).write_bytes(save(weights))

    @classmethod
    def restore(cls, folder: Path) -> Self:
        """As it was saved, so that it can be trained further."""
        model, weights = cls(ModelConfig.load(folder, cls.task)), load_file(folder / WEIGHTS_FILE)
        for name, parameter in model.trained_weights().items():
            parameter.data.copy_(weights[name])
        return model

    def start_from(self, folder: Path) -> None:
        """Take another model's backbone. Of a LiLT over another text encoder, take the layout flow alone."""
        theirs, ours = ModelConfig.load(folder).architecture, self.config.architecture
        is_joined = ours.family == "lilt" and theirs.backbone != ours.backbone
        own = {_unwrapped(name): weight for name, weight in self.backbone.named_parameters(prefix="backbone")}
        taken = {
            _unwrapped(name): weight
            for name, weight in load_file(folder / WEIGHTS_FILE).items()
            if name.startswith("backbone.") and ("layout_" in name or not is_joined)
        }
        fits = all(name in own and own[name].shape == weight.shape for name, weight in taken.items())
        if not fits or (theirs.family, theirs.layers) != (ours.family, ours.layers):
            raise UsageError(f"{folder} cannot be started from: its family, depth, width or adapters differ")
        if theirs.backbone != ours.backbone and not is_joined:
            raise UsageError(f"{folder} is built on {theirs.backbone}. Only LiLT's layout flow can change encoders.")
        frozen = {name for name in taken if not own[name].requires_grad}
        if frozen:  # they would not be saved
            raise UsageError(f"{folder} was trained whole, so a model that starts from it needs lora_rank = 0")
        for name, weight in taken.items():
            own[name].data.copy_(weight)

    def for_serving(self, device: torch.device, dtype: torch.dtype | None = None) -> Self:
        if self.config.architecture.lora_rank:
            self.backbone = self.backbone.merge_and_unload()
        return self.to(device, dtype or fastest_dtype(device)).eval()


def _unwrapped(name: str) -> str:
    """A weight's name is the same with and without adapters."""
    return name.replace("backbone.model.", "backbone.").replace(".base_layer", "")
