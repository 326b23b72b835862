"""Gives a long document its type with HBM, and the sentences that the type rests on."""

from collections.abc import Iterable
from functools import cached_property
from itertools import islice
from pathlib import Path

import torch

from docproc.core.errors import UsageError
from docproc.core.page import Page
from docproc.core.record import Reading, Sentence
from docproc.networks.devices import choose_device
from docproc.networks.hbm import CONFIG_FILE, Hbm
from docproc.networks.sentence_encoder import SentenceEncoder
from docproc.routing.sentences import sentences_of_pages

OTHER = "other"
_EXPLAINING = 3  # sentences


class LongClassifier:
    def __init__(self, folder: Path, device: str) -> None:
        if not (folder / CONFIG_FILE).is_file():
            raise UsageError(f"{folder} holds no classifier of long documents: it has no {CONFIG_FILE}")
        self._model, self._device = Hbm.restore(folder), device

    @cached_property
    def _encoder(self) -> SentenceEncoder:
        """Loaded for the first long document, which most runs never meet."""
        return SentenceEncoder(self._model.config.encoder, choose_device(self._device))

    def read(self, pages: Iterable[Page]) -> Reading:
        passages = list(islice(sentences_of_pages(pages), self._model.config.shape.most_sentences))
        if not passages:
            return Reading(OTHER, {})
        label, attention = answer(self._model, self._encoder.encode([passage.text for passage in passages]))
        heeded = sorted(zip(attention, passages, strict=True), key=lambda each: -each[0])[:_EXPLAINING]
        return Reading(label, {}, explanation=tuple(Sentence(*passage, round(weight, 4)) for weight, passage in heeded))


@torch.no_grad()
def answer(model: Hbm, sentences: torch.Tensor) -> tuple[str, list[float]]:
    """The document's type, and the share of attention that each sentence got."""
    scores, attention = model([sentences])
    confidence, best = scores[0].softmax(0).max(0)
    label = model.config.labels[best] if confidence >= model.config.least_confidence else OTHER
    return label, attention[0].tolist()
