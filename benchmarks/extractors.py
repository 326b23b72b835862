"""Field F1 of each extractor by language, on generated documents that neither trained on, and with shuffled boxes.

python benchmarks/extractors.py [--documents N]
"""

import argparse
from dataclasses import replace

import numpy as np

from docproc.core.page import Page
from docproc.core.settings import Settings
from docproc.extraction.confidence import Calibration
from docproc.extraction.extractor import tag_document
from docproc.extraction.interpretation import interpret
from docproc.networks.encoding import Encoder, Ids, Window
from docproc.networks.tagging import PageTagger, load_tagger
from docproc.storage.registry import model_folder
from docproc.training.example import Example
from docproc.training.extractor import judged
from docproc.training.scoring import figures
from docproc.training.synthetic import generate

EXTRACTORS = ("layoutlm-invoices", "lilt-invoices")
LANGUAGES = "en de fr es it nl pt pl cs hr sv".split()
FIRST_SEED = 4_000_000


class BoxShuffler:
    """Gives each token another token's box. The words, their order and their hints stay."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder, self._rng = encoder, np.random.default_rng(0)

    def windows(self, page: Page, hints: Ids) -> list[Window]:
        return [replace(one, boxes=self._rng.permutation(one.boxes)) for one in self._encoder.windows(page, hints)]


def scores(tagger: PageTagger, calibration: Calibration, examples: list[Example]) -> dict[str, str]:
    drafts = (interpret(tag_document(tagger, example.pages), Settings()) for example in examples)
    pairs = [(judged(draft, calibration, one), one.truth) for draft, one in zip(drafts, examples, strict=True)]
    groups = {language: [pair for pair in pairs if pair[1]["language"] == language] for language in LANGUAGES}
    by_language = {name: f"{figures(group)['field_f1']:.3f}" for name, group in (groups | {"all": pairs}).items()}
    return by_language | {"line F1": f"{figures(pairs)['line_f1']:.3f}"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=20, help="for each language")
    count = parser.parse_args().documents
    seeds = iter(range(FIRST_SEED, FIRST_SEED + count * len(LANGUAGES)))
    examples = [generate(next(seeds), language=language).example for language in LANGUAGES for _ in range(count)]
    print("| |", " | ".join([*LANGUAGES, "all", "line F1"]), "|")
    for name in EXTRACTORS:
        folder = model_folder(name)
        tagger, calibration = load_tagger(folder, "auto"), Calibration.load(folder)
        print(f"| {name} |", " | ".join(scores(tagger, calibration, examples).values()), "|")
        tagger = tagger._replace(encoder=BoxShuffler(tagger.encoder))
        print("| the same, boxes shuffled |", " | ".join(scores(tagger, calibration, examples).values()), "|")


if __name__ == "__main__":
    main()
