"""A tagger at work: compiled on a CPU, and in PyTorch on a GPU or where it looks at images."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from docproc.core.page import Page
from docproc.networks.architecture import CONFIG_FILE, WEIGHTS_FILE, ModelConfig
from docproc.networks.compiled import Compiled, compiled_folder
from docproc.networks.devices import uses_gpu
from docproc.networks.encoding import Encoder, Floats, Ids, Window, merged, padded

_WINDOWS_AT_ONCE = 32


class PageTagger(NamedTuple):
    config: ModelConfig
    encoder: Encoder
    logits: Callable[[Sequence[Window]], list[Floats]]

    def tag(self, pages: Sequence[Page], hints: Sequence[Ids]) -> list[Floats]:
        """For each page, tag probabilities for the page as a whole and then for each word."""
        by_page = [self.encoder.windows(page, its) for page, its in zip(pages, hints, strict=True)]
        windows = [window for its in by_page for window in its]
        batches = (windows[at : at + _WINDOWS_AT_ONCE] for at in range(0, len(windows), _WINDOWS_AT_ONCE))
        logits = (rows for batch in batches for rows in self.logits(batch))
        nothing = np.zeros((1, 1 + 4 * len(self.config.labels)), np.float32)
        return [softmax(merged(its, [next(logits) for _ in its])) if its else nothing for its in by_page]


def softmax(scores: Floats) -> Floats:
    powers = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True), np.float32)


def load_tagger(folder: Path, device: str) -> PageTagger:
    config = ModelConfig.load(folder, "extractor")
    if not (uses_gpu(device) or config.architecture.picture_side):
        return _compiled_tagger(folder, config)
    from docproc.networks.devices import choose_device
    from docproc.networks.tagger import Tagger

    tagger = Tagger.restore(folder).for_serving(choose_device(device))
    return PageTagger(config, tagger.encoder, tagger.logits)


def _compiled_tagger(folder: Path, config: ModelConfig) -> PageTagger:
    """The words' embeddings stay outside the network, in a file that all processes map and versions share."""
    encoder, backbone = Encoder(config.architecture), config.architecture.folder()

    def export(target: Path) -> None:
        from docproc.networks.exporting import export_tagger

        export_tagger(folder, target)

    def export_words(target: Path) -> None:
        from docproc.networks.exporting import export_embeddings

        export_embeddings(backbone, target)

    of_backbone = json.dumps([str(backbone.resolve()), (backbone / "model.safetensors").stat().st_mtime_ns]).encode()
    own = [(folder / name).read_bytes() for name in (CONFIG_FILE, WEIGHTS_FILE)]
    network = Compiled(compiled_folder([of_backbone, *own], export))
    embeddings = np.load(compiled_folder([of_backbone], export_words) / "words.npy", mmap_mode="r")

    def logits(window: Window) -> Floats:
        inputs = padded([window])
        scores = network.run(embeddings[inputs.pop("tokens")].astype(np.float32), *inputs.values())
        return np.asarray(scores[0, window.rows])

    return PageTagger(config, encoder, lambda windows: [logits(window) for window in windows])
