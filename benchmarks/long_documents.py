"""Measure HBM on the movie reviews of its paper, or the shipped one on contracts.

    python -m benchmarks.long_documents reviews
    python -m benchmarks.long_documents contracts

It needs DOCPROC_DATA. The reviews' sentence vectors take about half an hour of CPU, and are kept in the home.
"""

import argparse
import gzip
import json
import random
import re
import tomllib
from pathlib import Path
from statistics import fmean

import msgspec
import torch
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from docproc.core.config import load_settings
from docproc.core.settings import Settings
from docproc.networks.hbm import Hbm
from docproc.routing.long_documents import OTHER, answer
from docproc.routing.sentences import sentences_of_text
from docproc.storage.registry import model_folder, serving
from docproc.training import hbm

REVIEWS_RECIPE = Path(__file__).with_name("hbm-reviews.toml")
_POOL = 200  # the reviews that training may draw from; the other 1,800 are the test
_OPENING_WORDS = 400


def recipe(path: Path) -> hbm.Recipe:
    return msgspec.convert(tomllib.loads(path.read_text()), hbm.Recipe)


def encoded_reviews(plan: hbm.Recipe, settings: Settings) -> tuple[list[torch.Tensor], list[str]]:
    with gzip.open(Path(settings.data or "", "movie-reviews.jsonl.gz")) as file:
        texts = [hbm.Text(row["label"], sentences_of_text(row["text"])) for row in map(json.loads, file)]
    cache = Path(settings.home, f"reviews-{plan.encoder.layers}-{plan.shape.most_sentences}.pt")
    if not cache.exists():
        cache.parent.mkdir(parents=True, exist_ok=True)
        torch.save(hbm.encode(texts, plan, settings), cache)
    return torch.load(cache), [text.label for text in texts]


@torch.no_grad()
def auc(model: Hbm, documents: list[torch.Tensor], labels: list[str]) -> float:
    scores = torch.cat([model(documents[at : at + 100]).scores for at in range(0, len(documents), 100)])
    return roc_auc_score([label == model.config.labels[1] for label in labels], scores[:, 1] - scores[:, 0])


def reviews(settings: Settings) -> None:
    plan = recipe(REVIEWS_RECIPE)
    documents, labels = encoded_reviews(plan, settings)
    for count in (50, _POOL):
        figures = []
        for seed in range(5):
            order = random.Random(seed).sample(range(len(labels)), len(labels))
            model = hbm.train(plan, *([items[at] for at in order[:count]] for items in (documents, labels)))
            figures.append(auc(model, *([items[at] for at in order[_POOL:]] for items in (documents, labels))))
        print(f"{count} reviews: AUC {fmean(figures):.3f}, from {min(figures):.3f} to {max(figures):.3f}", flush=True)


def without_title(text: hbm.Text) -> hbm.Text:
    """Without its opening, up to the last time that it is called an agreement in its first five sentences."""
    sentences = list(text.sentences)
    named = [at for at, sentence in enumerate(sentences[:5]) if re.search("agreement|contract", sentence, re.I)]
    return hbm.Text(text.label, sentences[max(named, default=0) + 1 :])


def contracts(settings: Settings) -> None:
    folder = model_folder(serving(settings)["long_classifier"])
    model, plan = Hbm.restore(folder), recipe(folder / "recipe.toml")
    train, dev = hbm.contracts(settings, "train"), hbm.contracts(settings, "dev")
    for name, texts in {"whole": dev, "title cut off": list(map(without_title, dev))}.items():
        right = [text.label for text in texts]
        given = {"HBM": [answer(model, sentences)[0] for sentences in hbm.encode(texts, plan, settings)]}
        for baseline, words in {"TF-IDF": None, f"TF-IDF of the first {_OPENING_WORDS} words": _OPENING_WORDS}.items():
            seen, unseen = ([" ".join(" ".join(t.sentences).split()[:words]) for t in some] for some in (train, texts))
            linear = make_pipeline(TfidfVectorizer(sublinear_tf=True), LinearSVC())
            given[baseline] = list(linear.fit(seen, [text.label for text in train]).predict(unseen))
        for method, answers in given.items():
            accuracy = fmean(one == other for one, other in zip(answers, right, strict=True))
            print(f"{name}, {method}: accuracy {accuracy:.3f}, `other` for {answers.count(OTHER)} of {len(right)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("benchmark", choices=["reviews", "contracts"])
    {"reviews": reviews, "contracts": contracts}[parser.parse_args().benchmark](load_settings())
