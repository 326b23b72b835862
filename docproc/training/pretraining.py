"""The `pretraining` task: a family's own objectives, on unlabelled pages."""

import random
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import torch
from msgspec.structs import replace
from scipy.stats import entropy
from sklearn.cluster import KMeans

from docproc.core.errors import UsageError
from docproc.core.page import Page
from docproc.core.settings import Settings
from docproc.networks.encoding import Floats, Window
from docproc.networks.layout_model import Lesson
from docproc.networks.pretrainer import CODES, UNSCORED, Pretrainer
from docproc.storage.source import list_files
from docproc.storage.store import Store, open_store
from docproc.training import layout_tasks
from docproc.training.datasets.pictures import printed
from docproc.training.layout_tasks import LayoutRecipe, Log, new_model, train
from docproc.training.objectives import Vocabulary, patch_features, spoil
from docproc.training.reading import read_files
from docproc.training.synthetic import KINDS, generate
from docproc.training.synthetic.locales import languages

SMOKE = layout_tasks.SMOKE | {"test_documents": 2}
_FIRST_SEED = 50_000_000
_FIRST_PAGES, _PAGES_FOR_THE_CODEBOOK = 150, 32


class Recipe(LayoutRecipe, frozen=True, forbid_unknown_fields=True, kw_only=True):
    examples: str | None = None  # a folder, or "store" for the pages that runs have read; else generated pages
    tags: bool | str = False  # LayoutLM's document classification: by the generator's tags, or those in this file


class Sample(NamedTuple):
    page: Page
    tags: frozenset[str] = frozenset()


class _Tagged(msgspec.Struct):
    file: str
    tags: frozenset[str]


def fit(table: dict[str, Any], settings: Settings, folder: Path, log: Log) -> dict[str, float]:
    recipe = msgspec.convert(table, Recipe)
    if recipe.network.lora_rank or recipe.network.family == "text":
        raise UsageError("Pre-training needs lora_rank = 0, and one of the families layoutlm, layoutlmv3 and lilt")
    samples, tags = _samples(recipe, settings)
    if len(samples) < 2:
        raise UsageError(f"Pre-training needs two pages or more, and {recipe.examples} has {len(samples)}")
    random.Random(0).shuffle(samples)
    count = min(recipe.test_documents or 200, len(samples) // 2)
    held_out, samples = samples[:count], samples[count:]
    model = new_model(Pretrainer, recipe, tags, settings)
    tokenizer = model.encoder.tokenizer
    vocabulary = Vocabulary(
        tokenizer.token_to_id("<mask>") or tokenizer.token_to_id("[MASK]") or 0, tokenizer.get_vocab_size()
    )
    first = [
        window
        for load in samples[: min(_FIRST_PAGES, recipe.documents)]
        for window in model.encoder.windows(load().page)
    ]
    model.expect_words(np.concatenate([np.zeros(0, np.int64), *(window.tokens[1:-1] for window in first)]))
    codebook = (
        _codebook(first[:_PAGES_FOR_THE_CODEBOOK]) if recipe.network.family == "layoutlmv3" else np.zeros(0, np.float32)
    )

    def prepare(batch: list[Sample], rng: random.Random) -> list[Lesson]:
        batch = [sample for sample in batch if sample.page.lines]
        windows = [rng.choice(model.encoder.windows(sample.page)) for sample in batch]
        lessons = spoil(
            windows, recipe.network.family, vocabulary, codebook, np.random.default_rng(rng.getrandbits(64))
        )
        for (_, targets), sample in zip(lessons, batch, strict=True) if tags else ():
            targets["tags"] = np.array([[tag in sample.tags for tag in tags]], np.int64)
        return list(lessons)

    train(model, samples, prepare, recipe, settings, folder, log)
    return _figures(model, prepare([load() for load in held_out], random.Random(0)))


def _samples(recipe: Recipe, settings: Settings) -> tuple[list[Callable[[], Sample]], list[str]]:
    if recipe.examples is None:
        seeds = range(_FIRST_SEED, _FIRST_SEED + recipe.documents + (recipe.test_documents or 200))
        generated = [partial(_generated, seed, bool(recipe.network.picture_side)) for seed in seeds]
        return list(generated), [*KINDS, *languages()] if recipe.tags else []
    if recipe.tags is True or (recipe.tags and recipe.examples == "store"):
        raise UsageError("With your own pages, tags must name a file, and examples a folder")
    if recipe.examples == "store":
        store = open_store(settings)
        return [partial(_stored, store, key) for key in sorted(item.key for item in store.items("pages"))], []
    paths = [file.path for file in list_files([recipe.examples], settings.home).files]
    tags = _tags_in(Path(recipe.tags), Path(recipe.examples)) if isinstance(recipe.tags, str) else {}
    samples = [
        Sample(page, tags.get(path.resolve(), frozenset()))
        for path, pages in zip(paths, read_files(paths, settings, skip_unreadable=True), strict=True)
        for page in pages
    ]
    return layout_tasks.in_memory(samples), sorted(set().union(*tags.values()))


def _generated(seed: int, with_picture: bool) -> Sample:
    document = generate(seed)
    page, truth = document.example.pages[0], document.example.truth
    page = replace(page, image=printed(document)) if with_picture else page
    return Sample(page, frozenset({truth["kind"], truth["language"]}))


def _stored(store: Store, key: str) -> Sample:
    return Sample(msgspec.msgpack.decode(store.get(key), type=Page))


def _tags_in(path: Path, folder: Path) -> dict[Path, frozenset[str]]:
    try:
        lines = msgspec.json.Decoder(_Tagged).decode_lines(path.read_text("utf-8-sig"))
    except (OSError, ValueError, msgspec.DecodeError) as error:
        raise UsageError(
            f'{path} must have a line like {{"file": "a.pdf", "tags": ["lease"]}} a file: {error}'
        ) from None
    return {(folder / line.file).resolve(): line.tags for line in lines}


def _codebook(windows: list[Window]) -> Floats:
    pictures = (window.picture for window in windows)
    patches = np.unique(np.concatenate([patch_features(each) for each in pictures if each is not None]), axis=0)
    return np.asarray(KMeans(min(CODES, len(patches)), n_init=1, random_state=0).fit(patches).cluster_centers_)


@torch.inference_mode()
def _figures(model: Pretrainer, lessons: list[Lesson]) -> dict[str, float]:
    """Chance is the loss of knowing only how often each answer comes."""
    losses, figures = [model.losses([lesson]) for lesson in lessons], {}
    for name in {name for each in losses for name in each}:
        targets = np.concatenate([each[name].reshape(len(each[name]), -1) for _, each in lessons])
        columns = targets[targets[:, 0] != UNSCORED].T
        figures[f"{name}.loss"] = torch.cat([each[name] for each in losses if name in each]).mean().item()
        figures[f"{name}.chance"] = np.mean([entropy(np.unique(each, return_counts=True)[1]) for each in columns])
    return {name: round(float(value), 3) for name, value in sorted(figures.items())}
