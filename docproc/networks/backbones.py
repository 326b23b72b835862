"""The layout model families, each built on pretrained weights from the hub or a folder."""

from pathlib import Path
from typing import Any, Literal, cast

import torch
from msgspec import Struct
from transformers import AutoConfig, LayoutLMModel, LiltConfig, LiltModel

from docproc.networks.lilt_attention import FusedLiltAttention
from docproc.networks.pretrained import pretrained_folder


class Architecture(Struct, frozen=True, forbid_unknown_fields=True):
    family: Literal["layoutlm", "lilt"]
    backbone: str  # for LiLT, a text encoder of BERT's shape, which gets a new layout flow
    revision: str | None = None
    layers: int = 12  # how many of the backbone's to keep, from the bottom
    lora_rank: int = 16
    distance_prior: bool = False  # for LiLT

    def folder(self) -> Path:
        return pretrained_folder(self.backbone, self.revision, "tokenizer.json")


# The text flow's linear layers, in both families.
LORA_TARGETS = (
    r".*encoder\.layer\.\d+\.(attention\.self\.(query|key|value)|(attention\.output|intermediate|output)\.dense)"
)

_SHARED_WITH_LILT = (
    "vocab_size hidden_size num_attention_heads intermediate_size hidden_act max_position_embeddings "
    "type_vocab_size layer_norm_eps pad_token_id"
).split()


def build_backbone(architecture: Architecture) -> Any:  # noqa: ANN401
    # Generated pages never repeat, so dropout would only cost time.
    shape: dict[str, Any] = {
        "num_hidden_layers": architecture.layers,
        "hidden_dropout_prob": 0.0,
        "attention_probs_dropout_prob": 0.0,
    }
    folder = architecture.folder()
    if architecture.family == "layoutlm":
        return LayoutLMModel.from_pretrained(folder, dtype=torch.float32, **shape)
    text = AutoConfig.from_pretrained(folder)
    config = LiltConfig(**{name: getattr(text, name) for name in _SHARED_WITH_LILT}, **shape)
    model = LiltModel.from_pretrained(folder, config=config, add_pooling_layer=False, dtype=torch.float32)
    _start_with_smooth_positions(model.layout_embeddings)
    for layer in model.encoder.layer:
        cast(Any, layer).attention.self.__class__ = FusedLiltAttention
    return model


def is_trained_whole(name: str) -> bool:
    """LiLT's layout flow is new, and norms are small. The rest of a backbone is frozen under its adapters."""
    return ("layout_" in name or "LayerNorm" in name) and not name.endswith(_FIXED_TABLES)


_FIXED_TABLES = tuple(f"{axis}_position_embeddings.weight" for axis in (".x", ".y", ".h", ".w"))


@torch.no_grad()
def _start_with_smooth_positions(embeddings: Any) -> None:  # noqa: ANN401
    """Sines, so that near coordinates look alike: a table learnt entry by entry would need far more pages."""
    for axis in "xyhw":
        table = getattr(embeddings, f"{axis}_position_embeddings").weight
        wavelengths = torch.logspace(1.4, 3.6, table.shape[1] // 2)
        angles = 2 * torch.pi * torch.arange(len(table))[:, None] / wavelengths
        table.copy_(torch.cat([angles.sin(), angles.cos()], dim=1))
