"""The key-value pairs of a form."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from docproc.core.page import Page, Word, enclosing
from docproc.core.record import Field, Pair
from docproc.networks.devices import choose_device
from docproc.networks.form_reader import FormReader


class PairReader:
    def __init__(self, folder: Path, device: str) -> None:
        self._model = FormReader.restore(folder).for_serving(choose_device(device))

    def read(self, pages: Iterable[Page]) -> tuple[Pair, ...]:
        return tuple(
            Pair(*(_field([words[at] for at in run.words], page.number, chance) for run in (question, answer)))
            for page in pages
            for words in [page.words]
            for question, answer, chance in self._model.read(page)[1]
        )


def _field(words: Sequence[Word], page: int, confidence: float) -> Field:
    text = " ".join(word.text for word in words)
    return Field(text.rstrip(" :"), round(confidence, 4), text, page, enclosing(word.box for word in words).rounded())
