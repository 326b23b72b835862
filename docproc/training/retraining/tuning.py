"""Fine-tuning an extractor on corrections, among as many other documents so that it forgets nothing."""

import random
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from docproc.core.schema import LABELS
from docproc.core.settings import Settings
from docproc.extraction.confidence import Calibration
from docproc.extraction.extractor import tag_document
from docproc.extraction.interpretation import interpret
from docproc.networks.tagger import Tagger
from docproc.networks.tagging import load_tagger
from docproc.storage.store import Store
from docproc.training.calibration import recalibrate
from docproc.training.datasets import generated, written
from docproc.training.example import Example
from docproc.training.extractor import fit_tagger
from docproc.training.fitting import Schedule
from docproc.training.retraining.labels import example_of
from docproc.training.retraining.plan import HELD_OUT_SPECIMENS, Lessons
from docproc.training.retraining.snapshot import Labelled

_REPLAY_SEEDS, _CALIBRATION_SEEDS = 900_000_000, 910_000_000
_LEARNING_RATE = 4e-4
_NEW_LABEL_RATE = 10  # times that, for the head


def tune_extractor(lessons: Lessons, store: Store, settings: Settings, folder: Path) -> None:
    torch.manual_seed(0)
    rng, tagger = random.Random(0), Tagger.restore(lessons.champion)
    tagger.with_new_labels([name for name in settings.schema if name not in tagger.config.labels])
    custom = frozenset(tagger.config.labels) - set(LABELS)
    sees = bool(tagger.config.architecture.picture_side)

    def own(labelled: Labelled) -> Example:
        return _without(
            example_of(labelled.record, labelled.pages(store), settings.schema), custom - settings.schema.keys()
        )

    def familiar(seed: int) -> Example:
        specimens = written.divide(HELD_OUT_SPECIMENS)[0]
        if seed % 2:
            return _without(generated.typeset(seed, sees), custom)
        return _without(written.disguised(random.Random(seed).choice(specimens), seed, specimens, sees), custom)

    reviewed = [each for each in lessons.training if each.record.reviewed_by]
    untouched = [each for each in lessons.training if not each.record.reviewed_by]
    count = max(lessons.showings, len(reviewed))
    stream: list[Callable[[], Example]] = [partial(own, reviewed[at % len(reviewed)]) for at in range(count)]
    stream += [partial(own, each) for each in rng.sample(untouched, min(len(untouched), count // 2))]
    stream += [partial(familiar, _REPLAY_SEEDS + seed) for seed in range(2 * count - len(stream))]
    rng.shuffle(stream)
    schedule = Schedule(
        _LEARNING_RATE if tagger.config.architecture.lora_rank else _LEARNING_RATE / 10, head_rate=_NEW_LABEL_RATE
    )
    with TemporaryDirectory(dir=folder) as scratch:
        fit_tagger(tagger, stream, schedule, settings, Path(scratch, "checkpoint.pt"), lessons.log.log_metrics)
    tagger.save(folder)
    unseen = [generated.typeset(_CALIBRATION_SEEDS + seed, sees) for seed in range(lessons.showings // 8)]
    _recalibrate(
        [*map(own, lessons.calibration), *(_without(each, custom) for each in unseen)], lessons, settings, folder
    )


def _without(example: Example, labels: frozenset[str]) -> Example:
    """Nobody has looked for these labels in it."""
    return Example(example.pages, example.entities, example.truth, example.unlabelled | labels, example.unsure)


def _recalibrate(examples: Sequence[Example], lessons: Lessons, settings: Settings, folder: Path) -> None:
    tagger = load_tagger(folder, settings.device)
    drafts = [(interpret(tag_document(tagger, example.pages), settings), example) for example in examples]
    recalibrate(Calibration.load(lessons.champion), drafts, folder)
