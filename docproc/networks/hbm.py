"""The upper level of the Hierarchical BERT Model (Lu et al. 2021): a small BERT whose tokens are sentences."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import torch
from msgspec import Struct
from safetensors.torch import load_file, save
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import BertConfig, BertModel

from docproc.networks.sentence_encoder import EncoderConfig

CONFIG_FILE = "hbm.json"
_WEIGHTS_FILE = "weights.safetensors"


class Shape(Struct, frozen=True, forbid_unknown_fields=True):
    width: int  # sentence vectors are projected to it
    layers: int
    heads: int
    most_sentences: int


class HbmConfig(Struct, frozen=True):
    encoder: EncoderConfig
    shape: Shape
    inputs: int  # the length of a sentence vector
    labels: tuple[str, ...]
    least_confidence: float = 0.0  # below it, the answer is `other`


class Output(NamedTuple):
    scores: Tensor  # documents × labels
    attention: Tensor  # documents × sentences: the share that each receives in the last layer


class Hbm(nn.Module):
    def __init__(self, config: HbmConfig) -> None:
        super().__init__()
        self.config, shape = config, config.shape
        self.projection = nn.Linear(config.inputs, shape.width)
        options: dict[str, Any] = {
            "vocab_size": 1,
            "type_vocab_size": 1,
            "hidden_size": shape.width,
            "intermediate_size": 2 * shape.width,
            "hidden_act": "relu",
            "num_hidden_layers": shape.layers,
            "num_attention_heads": shape.heads,
            "max_position_embeddings": shape.most_sentences,
            "hidden_dropout_prob": 0.0,
            "attention_probs_dropout_prob": 0.0,
            "attn_implementation": "eager",  # the others do not give their attention away
        }
        self.bert = BertModel(BertConfig(**options), add_pooling_layer=False)
        self.pooler = nn.Linear(shape.width, shape.width)
        self.head = nn.Linear(shape.width, len(config.labels))

    def forward(self, documents: Sequence[Tensor]) -> Output:
        """Each document is a row for each of its sentences."""
        vectors = pad_sequence(list(documents), batch_first=True)
        mask = pad_sequence([torch.ones(len(rows), dtype=torch.bool) for rows in documents], batch_first=True)
        result = self.bert(inputs_embeds=self.projection(vectors), attention_mask=mask, output_attentions=True)
        shares = (mask / mask.sum(1, keepdim=True))[..., None]
        scores = self.head(self.pooler((result.last_hidden_state * shares).sum(1)).tanh())
        return Output(scores, (result.attentions[-1].mean(1) * shares).sum(1))

    def save(self, folder: Path) -> None:
        (folder / CONFIG_FILE).write_bytes(msgspec.json.format(msgspec.json.encode(self.config)) + b"\n")
        (folder / _WEIGHTS_FILE).write_bytes(save(self.state_dict()))

    @classmethod
    def restore(cls, folder: Path) -> Hbm:
        model = cls(msgspec.json.decode((folder / CONFIG_FILE).read_bytes(), type=HbmConfig))
        model.load_state_dict(load_file(folder / _WEIGHTS_FILE))
        return model.eval()
