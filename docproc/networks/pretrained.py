"""Pretrained networks that are used as they come."""

from pathlib import Path
from typing import Any

import torch
from transformers import AutoModel
from transformers.utils import logging

# Loading reports every head and layer that is left out on purpose.
logging.set_verbosity_error()  # type: ignore[no-untyped-call]
logging.disable_progress_bar()  # type: ignore[no-untyped-call]


def load_frozen(folder: Path, device: torch.device, dtype: torch.dtype, **options: Any) -> Any:  # noqa: ANN401
    return AutoModel.from_pretrained(folder, dtype=dtype, **options).to(device).eval()
