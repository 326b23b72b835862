"""The training loop, which can be interrupted and taken up again."""

import random
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import torch
from msgspec import Struct
from rich.console import Console
from rich.progress import track
from torch import Tensor, nn

from docproc.core.settings import Settings
from docproc.networks.devices import choose_device, fastest_dtype
from docproc.networks.encoding import Window
from docproc.networks.tagger import Tagger
from docproc.pipeline.cores import worker_count
from docproc.training.example import Example
from docproc.training.targets import Allowed, training_windows

_WARM_UP = 0.02
_COOL_DOWN = 0.6  # shares of the run
_STEPS_A_REPORT = 50


class Schedule(Struct, frozen=True, forbid_unknown_fields=True):
    learning_rate: float
    documents_a_step: int = 4
    muon: bool = False  # for the layers' matrices, instead of AdamW
    seed: int = 0


def fit_tagger(
    tagger: Tagger,
    stream: Sequence[Callable[[], Example]],
    schedule: Schedule,
    settings: Settings,
    checkpoint: Path,
    report: Callable[[dict[str, float], int], None],
) -> int:
    """One pass over the stream, from the checkpoint if there is one. Returns the number of pages seen."""
    device = choose_device(settings.device)
    dtype = fastest_dtype(device)
    tagger.to(device)
    for module in tagger.modules():
        if isinstance(module, nn.Linear) and not module.weight.requires_grad:
            module.to(dtype)  # spares autocast a copy of the backbone on each step
    weights = tagger.trained_weights()
    optimisers = _optimisers(weights, schedule)
    done = pages = 0
    if checkpoint.exists():
        state = torch.load(checkpoint, map_location=device)
        tagger.load_state_dict(state["weights"], strict=False)
        for optimiser, saved in zip(optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)
        done, pages = state["steps"], state["pages"]

    def learn(window: Window, allowed: Allowed) -> float:
        with torch.autocast(device.type, dtype, enabled=dtype != torch.float32):
            [logits] = tagger([window])
        loss = partial_label_loss(logits, allowed)
        loss.backward()  # type: ignore[no-untyped-call]
        return loss.item()

    # A window for each thread: on a CPU that beats both a padded batch and several threads on one window.
    cores = worker_count(settings)
    threads = min(cores, schedule.documents_a_step) if device.type == "cpu" else 1
    size = schedule.documents_a_step
    steps = -(-len(stream) // size)
    losses: list[Future[float]] = []
    with ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(cores // threads,)) as pool:
        torch.set_num_threads(cores // threads)
        for step in track(range(done + 1, steps + 1), "Training", console=Console(stderr=True)):
            rng = random.Random(f"{schedule.seed} {step}")
            for load in stream[(step - 1) * size : step * size]:
                example = load()
                pages += len(example.pages)
                losses += [pool.submit(learn, *pair) for pair in training_windows(example, tagger.encoder, rng)]
            mean_loss = sum(loss.result() for loss in losses) / max(len(losses), 1)
            progress = step / (steps + 1)
            share = min(progress / _WARM_UP, 1, (1 - progress) / _COOL_DOWN)
            nn.utils.clip_grad_norm_(weights.values(), 1.0)
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = schedule.learning_rate * share
                optimiser.step()
                optimiser.zero_grad()
            if step % _STEPS_A_REPORT == 0 or step == steps:
                report({"loss": mean_loss, "pages": pages}, step)
                losses.clear()
                states = [optimiser.state_dict() for optimiser in optimisers]
                _save({"weights": weights, "optimisers": states, "steps": step, "pages": pages}, checkpoint)
    return pages


def _optimisers(weights: dict[str, Tensor], schedule: Schedule) -> list[torch.optim.Optimizer]:
    matrices = {name: w for name, w in weights.items() if schedule.muon and w.ndim == 2 and "encoder.layer" in name}
    others = [weight for name, weight in weights.items() if name not in matrices]
    adam = torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    if not matrices:
        return [adam]
    return [adam, torch.optim.Muon(list(matrices.values()), weight_decay=0.01, adjust_lr_fn="match_rms_adamw")]


def partial_label_loss(logits: Tensor, allowed: Allowed) -> Tensor:
    """Cross entropy where a word may have several right tags. The first row, the document's type, counts as five."""
    logits = logits.float()
    forbidden = ~torch.from_numpy(allowed).to(logits.device)
    losses = logits.logsumexp(-1) - logits.masked_fill(forbidden, -torch.inf).logsumexp(-1)
    return (losses.sum() + 4 * losses[0]) / 100


def _save(state: dict[str, object], checkpoint: Path) -> None:
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    torch.save(state, checkpoint.with_suffix(".part"))
    checkpoint.with_suffix(".part").replace(checkpoint)
