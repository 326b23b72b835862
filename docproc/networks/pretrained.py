"""Pretrained networks that are used as they come."""

from pathlib import Path
from typing import Any

import torch
from huggingface_hub import hf_hub_download
from transformers import AutoModel
from transformers.utils import logging

from docproc.networks.devices import fastest_dtype

logging.set_verbosity_error()  # type: ignore[no-untyped-call]
logging.disable_progress_bar()  # type: ignore[no-untyped-call]


def pretrained_folder(name: str, revision: str | None, *further_files: str) -> Path:
    """Asked for file by file at a commit's hash, what is cached needs no call to the hub.

    Some networks are loaded in mid-run, so a failure is no DocprocError: it must not stop the invoices.
    """
    if Path(name).is_dir():
        return Path(name)
    try:
        files = ("config.json", "model.safetensors", *further_files)
        paths = [hf_hub_download(name, file, revision=revision) for file in files]
    except (OSError, ValueError) as error:
        raise ConnectionError(f"{name} could not be downloaded: {error}") from error
    return Path(paths[0]).parent


def load_frozen(folder: Path, device: torch.device, **options: Any) -> Any:  # noqa: ANN401
    return AutoModel.from_pretrained(folder, dtype=fastest_dtype(device), **options).to(device).eval()
