"""The layout model families, each built on pretrained weights from the hub or a folder."""

from typing import Any

import torch
from transformers import (
    AutoConfig,
    AutoModel,
    LayoutLMConfig,
    LayoutLMModel,
    LayoutLMv3Config,
    LayoutLMv3Model,
    LiltConfig,
    LiltModel,
)

import docproc.networks.pretrained  # noqa: F401  (it quietens transformers)
from docproc.networks.architecture import Architecture
from docproc.networks.lilt_attention import FusedLiltAttention

# The text flow's linear layers, in every family.
LORA_TARGETS = (
    r".*encoder\.layer\.\d+\.(attention\.self\.(query|key|value)|(attention\.output|intermediate|output)\.dense)"
)
_FAMILIES: dict[str, tuple[Any, Any]] = {
    "layoutlm": (LayoutLMConfig, LayoutLMModel),
    "layoutlmv3": (LayoutLMv3Config, LayoutLMv3Model),
    "lilt": (LiltConfig, LiltModel),
}
_OF_A_TEXT_ENCODER = (
    "vocab_size hidden_size num_attention_heads intermediate_size hidden_act max_position_embeddings "
    "type_vocab_size layer_norm_eps pad_token_id"
).split()
_BOX_TABLES = tuple(f".{axis}_position_embeddings.weight" for axis in "xyhw")
_OF_THE_PICTURE = ("patch_embed", "pos_embed", "cls_token", "norm.")
# For each of LayoutLMv3's first heads, the penalty for each hundredth of the page across, and down.
_NEARNESS = torch.tensor([[0, 2.0], [0.1, 2], [0.3, 1], [0.5, 0.3], [0.5, 0.05], [0.1, 0.3]])


def build_backbone(architecture: Architecture) -> Any:  # noqa: ANN401
    folder, family, dropout = architecture.folder(), architecture.family, architecture.dropout
    shape: dict[str, Any] = {
        "num_hidden_layers": architecture.layers,
        "hidden_dropout_prob": dropout,
        "attention_probs_dropout_prob": dropout,
    }
    published = AutoConfig.from_pretrained(folder)
    if family == "text":
        return AutoModel.from_pretrained(folder, dtype=torch.float32, add_pooling_layer=False, **shape)
    config_class, model_class = _FAMILIES[family]
    options = {"dtype": torch.float32, **({"add_pooling_layer": False} if family == "lilt" else {})}
    if published.model_type == family:
        model = model_class.from_pretrained(folder, **options, **shape)
    else:
        shape |= {name: getattr(published, name) for name in _OF_A_TEXT_ENCODER}
        if family == "layoutlmv3":
            shape |= dict.fromkeys(("coordinate_size", "shape_size"), published.hidden_size // 6)
        renamed = {r"^(roberta|bert)\.": ""}
        model = model_class.from_pretrained(folder, config=config_class(**shape), key_mapping=renamed, **options)
        _start_layout(model, family)
    for layer in model.encoder.layer if family == "lilt" else ():
        layer.attention.self.__class__ = FusedLiltAttention
    return model


def is_trained(name: str, architecture: Architecture) -> bool:
    """Of a backbone's own weights. Under adapters that leaves the norms, and what a text encoder lacks."""
    if not architecture.lora_rank:
        return "word_embeddings" not in name and "pooler" not in name and "rel_pos" not in name
    return (is_added(name) or "LayerNorm" in name or "lora_" in name) and not name.endswith(_BOX_TABLES)


def is_added(name: str) -> bool:
    """Whether LiLT or LayoutLMv3 has this weight and a text encoder has not."""
    return "layout_" in name or name.removeprefix("backbone.").removeprefix("model.").startswith(_OF_THE_PICTURE)


@torch.no_grad()
def _start_layout(model: Any, family: str) -> None:  # noqa: ANN401
    """Sines, so that near coordinates look alike: a table learnt entry by entry would need far more pages."""
    # Where boxes are added to the words' own embeddings, they must not drown them.
    scale = 1 if family == "lilt" else 0.3 * model.get_input_embeddings().weight[:5000].std()
    for name, table in model.named_parameters():
        if name.endswith(_BOX_TABLES):
            wavelengths = torch.logspace(1.4, 3.6, table.shape[1] // 2)
            angles = 2 * torch.pi * torch.arange(len(table))[:, None] / wavelengths
            table.copy_(scale * torch.cat([angles.sin(), angles.cos()], dim=1))
    if family == "layoutlmv3":
        _start_with_near_attention(model.encoder, model.config)
        side = torch.linspace(0, 1, model.size)
        places = torch.cartesian_prod(side, side)
        waves = torch.randn(2, model.config.hidden_size, generator=torch.Generator().manual_seed(0))
        model.pos_embed[0, 1:] = 0.1 * (6 * places @ waves + waves[0]).sin()


def _start_with_near_attention(encoder: Any, config: Any) -> None:  # noqa: ANN401
    """transformers never trains these biases, so they are set to make some heads look along rows and columns."""
    distances = torch.arange(-config.max_rel_2d_pos, config.max_rel_2d_pos + 1)
    buckets = encoder.relative_position_bucket(
        distances, num_buckets=config.rel_2d_pos_bins, max_distance=config.max_rel_2d_pos
    )
    undo_scaling = (config.hidden_size / config.num_attention_heads) ** 0.5
    encoder.rel_pos_bias.weight.zero_()
    for bias, penalties in zip((encoder.rel_pos_x_bias, encoder.rel_pos_y_bias), _NEARNESS.T, strict=True):
        bias.weight.zero_()
        bias.weight[: len(penalties), buckets] = -undo_scaling * (penalties[:, None] * distances.abs() / 10).clamp(
            max=6
        )
