"""HBM's lower level: a sentence is the mean of its token vectors from a frozen RoBERTa."""

from collections.abc import Iterator, Sequence

import torch
from msgspec import Struct
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from docproc.networks.devices import fastest_dtype
from docproc.networks.hub import pretrained_folder
from docproc.networks.pretrained import load_frozen

_TOKENS_AT_ONCE = 2048


class EncoderConfig(Struct, frozen=True, forbid_unknown_fields=True):
    backbone: str  # a hub name or a folder
    revision: str | None = None
    layers: int = 12  # how many of the backbone's to keep, from the bottom
    most_tokens: int = 128  # of a sentence


class SentenceEncoder:
    def __init__(self, config: EncoderConfig, device: torch.device) -> None:
        folder = pretrained_folder(config.backbone, config.revision, "tokenizer.json")
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(config.most_tokens)
        self._model = load_frozen(
            folder, device, fastest_dtype(device), num_hidden_layers=config.layers, add_pooling_layer=False
        )

    @torch.no_grad()
    def encode(self, sentences: Sequence[str]) -> Tensor:
        """A row for each. Case is dropped, since RoBERTa cuts a heading in capitals into meaningless pieces."""
        model = self._model
        tokens = [each.ids for each in self._tokenizer.encode_batch([f" {text.lower()}" for text in sentences])]
        vectors = torch.empty(len(tokens), model.config.hidden_size)
        for batch in _batches([len(ids) for ids in tokens]):
            rows = [torch.tensor(tokens[index], device=model.device) for index in batch]
            ids = pad_sequence(rows, batch_first=True, padding_value=model.config.pad_token_id)
            mask = pad_sequence([torch.ones_like(row) for row in rows], batch_first=True)
            states = model(input_ids=ids, attention_mask=mask).last_hidden_state.float()
            vectors[batch] = ((states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)).cpu()
        return vectors


def _batches(lengths: Sequence[int]) -> Iterator[list[int]]:
    """Sentences of nearly one length, so that little is spent on padding."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (lengths[index] * len(batch) >= _TOKENS_AT_ONCE or lengths[index] > 1.2 * lengths[batch[0]] + 4):
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch
