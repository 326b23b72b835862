"""The training loop of every layout model. It can be interrupted and taken up again."""

import random
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from accelerate import Accelerator
from msgspec import Struct
from rich.console import Console
from rich.progress import track
from torch import nn
from torch.utils.data import DataLoader, Dataset

from docproc.core.settings import Settings
from docproc.networks.devices import choose_device, fastest_dtype
from docproc.networks.layout_model import LayoutModel, Lesson
from docproc.pipeline.cores import worker_count

type Prepare[Document] = Callable[[list[Document], random.Random], list[Lesson]]
type Report = Callable[[dict[str, float], int], None]

_WARM_UP = 0.02
_COOL_DOWN = 0.6  # shares of the run
_STEPS_A_REPORT = 50
_SAVE_EVERY_S = 60
_WINDOWS_AT_ONCE = 48  # on a GPU


class Schedule(Struct, frozen=True, forbid_unknown_fields=True):
    learning_rate: float
    documents_a_step: int = 4
    muon: bool = False  # for the layers' matrices, instead of AdamW
    new_rate: float = 1  # times the learning rate, for the weights that start from nothing
    head_rate: float = 1  # times that again, for the head
    seed: int = 0


class Steps[Document](Dataset[list[Lesson]]):
    """The lessons of each step. With several GPUs, each process has its share of them."""

    def __init__(
        self, stream: Sequence[Callable[[], Document]], prepare: Prepare[Document], schedule: Schedule, share: slice
    ) -> None:
        self._stream, self._prepare, self._schedule, self._share = stream, prepare, schedule, share

    def __len__(self) -> int:
        return -(-len(self._stream) // self._schedule.documents_a_step)

    def __getitem__(self, step: int) -> list[Lesson]:
        size = self._schedule.documents_a_step
        documents = [load() for load in self._stream[step * size : (step + 1) * size][self._share]]
        return self._prepare(documents, random.Random(f"{self._schedule.seed} {step} {self._share.start}"))

    def after(self, done: int, processes: int) -> Iterator[list[Lesson]]:
        """Other processes make them ahead, so that a GPU does not wait."""
        ahead = {"num_workers": processes, "multiprocessing_context": "fork"} if processes else {}
        options: dict[str, Any] = {"batch_size": None, "collate_fn": lambda lessons: lessons, **ahead}
        return iter(DataLoader(self, sampler=range(done, len(self)), **options))


class Trainer:
    def __init__(self, model: LayoutModel, schedule: Schedule, settings: Settings) -> None:
        device = choose_device(settings.device)
        dtype, self.on_cpu = fastest_dtype(device), device.type == "cpu"
        self.accelerator = Accelerator(cpu=self.on_cpu, mixed_precision="bf16" if dtype == torch.bfloat16 else "no")
        self._model, self._schedule = model.to(self.accelerator.device).train(), schedule
        for module in model.modules():
            if isinstance(module, nn.Linear) and not module.weight.requires_grad:
                module.to(dtype)  # spares autocast a copy of the backbone on each step
        self._weights = model.trained_weights()
        self._optimisers = _optimisers(model, schedule)
        # A window for each thread: on a CPU that beats both a padded batch and several threads on one window.
        cores = worker_count(settings)
        threads = min(cores, schedule.documents_a_step) if self.on_cpu else 1
        share = cores // threads if self.on_cpu else 1
        torch.set_num_threads(share)
        self._threads = ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(share,))

    def step(self, lessons: list[Lesson], progress: float) -> float:
        """Returns the mean loss of a lesson."""
        lessons, size = (
            sorted(lessons, key=lambda lesson: len(lesson[0].tokens)),
            1 if self.on_cpu else _WINDOWS_AT_ONCE,
        )
        batches = [lessons[at : at + size] for at in range(0, len(lessons), size)]
        loss = sum((self._threads.map if self.on_cpu else map)(self._learn, batches))
        if self.accelerator.num_processes > 1:
            for weight in self._weights.values():
                weight.grad = self.accelerator.reduce(torch.zeros_like(weight) if weight.grad is None else weight.grad)
        nn.utils.clip_grad_norm_(self._weights.values(), 1.0)
        rate = self._schedule.learning_rate * min(progress / _WARM_UP, 1, (1 - progress) / _COOL_DOWN)
        for optimiser in self._optimisers:
            for group in optimiser.param_groups:
                group["lr"] = rate * group["share"]
            optimiser.step()
            optimiser.zero_grad()
        return float(loss) / max(len(lessons), 1)

    def _learn(self, lessons: list[Lesson]) -> torch.Tensor:
        with self.accelerator.autocast():
            loss: torch.Tensor = self._model(lessons)
        self.accelerator.backward(loss)
        return loss.detach()

    def save(self, steps: int, checkpoint: Path) -> None:
        if self.accelerator.is_main_process:
            checkpoint.parent.mkdir(parents=True, exist_ok=True)
            states = [optimiser.state_dict() for optimiser in self._optimisers]
            torch.save(
                {"weights": self._weights, "optimisers": states, "steps": steps}, checkpoint.with_suffix(".part")
            )
            checkpoint.with_suffix(".part").replace(checkpoint)

    def resume(self, checkpoint: Path) -> int:
        """Returns the number of steps that were done."""
        if not checkpoint.exists():
            return 0
        state = torch.load(checkpoint, map_location=self.accelerator.device)
        self._model.load_state_dict(state["weights"], strict=False)
        for optimiser, saved in zip(self._optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)
        return int(state["steps"])


def fit[Document](
    model: LayoutModel,
    stream: Sequence[Callable[[], Document]],
    prepare: Prepare[Document],
    schedule: Schedule,
    settings: Settings,
    checkpoint: Path,
    report: Report,
    *,
    ahead: bool = True,
) -> None:
    """One pass over the stream, from the checkpoint if there is one. With `ahead`, `prepare` must not use a GPU."""
    trainer = Trainer(model, schedule, settings)
    rank, processes = trainer.accelerator.process_index, trainer.accelerator.num_processes
    steps, done = Steps(stream, prepare, schedule, slice(rank, None, processes)), trainer.resume(checkpoint)
    lessons = steps.after(done, max(worker_count(settings) // processes - 1, 0) if ahead and not trainer.on_cpu else 0)
    losses, saved_at = [], time.monotonic()
    for step in track(range(done + 1, len(steps) + 1), "Training", console=Console(stderr=True)):
        losses.append(trainer.step(next(lessons), step / (len(steps) + 1)))
        if step % _STEPS_A_REPORT == 0 or step == len(steps):
            report({"loss": fmean(losses)}, step)
            losses.clear()
        if time.monotonic() - saved_at >= _SAVE_EVERY_S or step == len(steps):
            trainer.save(step, checkpoint)
            saved_at = time.monotonic()
    if rank:
        raise SystemExit  # the first process alone measures and keeps the model


def _optimisers(model: LayoutModel, schedule: Schedule) -> list[torch.optim.Optimizer]:
    weights = model.trained_weights()

    def share(name: str) -> float:
        of_head = schedule.head_rate if name.startswith("head.") else 1
        return model.rate_share(name) * (schedule.new_rate if model.is_new(name) else 1) * of_head

    def groups(names: list[str]) -> list[dict[str, Any]]:
        by_share = groupby(sorted(names, key=share), share)
        return [{"params": [weights[name] for name in some], "share": value} for value, some in by_share]

    matrices = [name for name, each in weights.items() if schedule.muon and each.ndim == 2 and "encoder.layer" in name]
    others = [name for name in weights if name not in matrices]
    adam = torch.optim.AdamW(groups(others), betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    if not matrices:
        return [adam]
    return [adam, torch.optim.Muon(groups(matrices), weight_decay=0.01, adjust_lr_fn="match_rms_adamw")]
