"""Fine-tuning an extractor on corrections. On other documents it is held to the champion's own answers."""

import random
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from msgspec.structs import replace
from torch import Tensor

from docproc.core.schema import LABELS
from docproc.core.settings import Settings
from docproc.extraction.confidence import Calibration
from docproc.extraction.extractor import tag_document
from docproc.extraction.interpretation import interpret
from docproc.networks.layout_model import Lesson
from docproc.networks.tagger import Tagger
from docproc.networks.tagging import load_tagger, softmax
from docproc.storage.store import Store
from docproc.training.calibration import recalibrate
from docproc.training.datasets import generated, written
from docproc.training.example import Example
from docproc.training.extractor import lessons_of
from docproc.training.fitting import Schedule, fit
from docproc.training.retraining.labels import example_of
from docproc.training.retraining.plan import Lessons
from docproc.training.retraining.snapshot import Labelled

_REPLAY_SEEDS, _CALIBRATION_SEEDS = 900_000_000, 910_000_000
_LEARNING_RATE = 6e-4  # for adapters; a tenth of it for a model that is trained whole
_NEW_LABEL_RATE = 10
_REPLAYED = 2  # documents for each corrected one
_LOYALTY = 2  # how much more a word counts in them


class _Student(Tagger):
    """A lesson has either the allowed tags or the champion's chances, in which any new label counts as O."""

    def forward(self, lessons: Sequence[Lesson]) -> Tensor:
        loss = torch.zeros((), device=self.device)
        for states, (_, wanted) in zip(self.word_states([window for window, _ in lessons]), lessons, strict=True):
            if wanted.dtype == bool:
                loss = loss + self.tag_loss([states], [wanted])
            else:
                ours, known = self.head(states).float().log_softmax(-1), wanted.shape[1]
                outside = torch.cat([ours[:, :1], ours[:, known:]], 1).logsumexp(1, keepdim=True)
                alike = torch.cat([outside, ours[:, 1:known]], 1)
                loss = loss + _LOYALTY * torch.nn.functional.kl_div(alike, self.tensor(wanted), reduction="sum") / 100
        return loss


def tune_extractor(lessons: Lessons, store: Store, settings: Settings, folder: Path) -> None:
    torch.manual_seed(0)
    rng, student = random.Random(0), _Student.restore(lessons.champion)
    champion = load_tagger(lessons.champion, settings.device)
    student.with_new_labels([name for name in settings.schema if name not in student.config.labels])
    custom, architecture = frozenset(student.config.labels) - set(LABELS), student.config.architecture
    sees, specimens = bool(architecture.picture_side), written.divide(written.HELD_OUT)[0]

    def own(labelled: Labelled) -> Example:
        example = example_of(labelled.record, labelled.pages(store), settings.schema)
        return replace(example, unlabelled=example.unlabelled | (custom - settings.schema.keys()))

    def familiar(seed: int) -> Example:
        if seed % 3:
            return written.disguised(random.Random(seed).choice(specimens), seed, specimens, sees)
        return generated.typeset(seed, sees)

    def prepare(batch: list[Example], rng: random.Random) -> list[Lesson]:
        prepared: list[Lesson] = []
        for example in batch:
            taught = lessons_of(student, [example], rng)
            if not example.truth.get("is_reviewed"):
                windows = [window for window, _ in taught]
                answers = champion.logits(windows) if windows else []
                taught = [(window, softmax(np.asarray(rows))) for window, rows in zip(windows, answers, strict=True)]
            prepared += taught
        return prepared

    reviewed = [each for each in lessons.training if each.record.reviewed_by]
    untouched = [each for each in lessons.training if not each.record.reviewed_by]
    count = max(lessons.showings, len(reviewed))
    stream: list[Callable[[], Example]] = [partial(own, reviewed[at % len(reviewed)]) for at in range(count)]
    stream += [partial(own, each) for each in rng.sample(untouched, min(len(untouched), count))]
    stream += [partial(familiar, _REPLAY_SEEDS + seed) for seed in range((1 + _REPLAYED) * count - len(stream))]
    rng.shuffle(stream)
    schedule = Schedule(_LEARNING_RATE / (1 if architecture.lora_rank else 10), 6, head_rate=_NEW_LABEL_RATE)
    with TemporaryDirectory(dir=folder) as scratch:
        checkpoint = Path(scratch, "checkpoint.pt")
        fit(student, stream, prepare, schedule, settings, checkpoint, lessons.log.log_metrics, ahead=False)
    student.save(folder)

    unseen = [generated.typeset(_CALIBRATION_SEEDS + seed, sees) for seed in range(lessons.showings // 8)]
    examples = [*map(own, lessons.calibration), *(replace(one, unlabelled=one.unlabelled | custom) for one in unseen)]
    tagger = load_tagger(folder, settings.device)
    drafts = [(interpret(tag_document(tagger, example.pages), settings), example) for example in examples]
    recalibrate(Calibration.load(lessons.champion), drafts, folder)
