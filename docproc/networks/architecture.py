"""What a layout model is made of. It needs no PyTorch, so that serving on a CPU can do without."""

from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from docproc.core.errors import UsageError
from docproc.networks.hub import pretrained_folder

CONFIG_FILE, WEIGHTS_FILE = "config.json", "weights.safetensors"


class Architecture(Struct, frozen=True, forbid_unknown_fields=True):
    family: Literal["layoutlm", "layoutlmv3", "lilt", "text"]  # "text" sees no boxes: it is the others' yardstick
    backbone: str  # a checkpoint of that family, or a text encoder of BERT's shape, which gets new layout weights
    revision: str | None = None
    layers: int = 12  # how many of the backbone's to keep, from the bottom
    lora_rank: int = 16  # with 0, the layers are trained whole
    dropout: float = 0
    distance_prior: bool = False  # for LiLT
    boxes: Literal["line", "word"] = "line"
    outline: bool = True  # a number costs one token, case is dropped, and boxes are scaled to the text's extent
    resnet: str | None = None  # for LayoutLM's image variant

    def __post_init__(self) -> None:
        if (self.distance_prior and self.family != "lilt") or (self.resnet and self.family != "layoutlm"):
            raise ValueError("distance_prior is for the family lilt, and resnet for layoutlm")

    @property
    def picture_side(self) -> int:
        """In pixels; 0 for a model that sees no image."""
        return 224 if self.family == "layoutlmv3" else 448 if self.resnet else 0

    def folder(self) -> Path:
        return pretrained_folder(self.backbone, self.revision, "tokenizer.json")


class ModelConfig(Struct, frozen=True):
    architecture: Architecture
    labels: tuple[str, ...]
    hint_count: int = 0
    task: str = "extractor"

    @classmethod
    def load(cls, folder: Path, task: str | None = None) -> ModelConfig:
        try:
            config = msgspec.json.decode((folder / CONFIG_FILE).read_bytes(), type=cls)
        except (OSError, msgspec.DecodeError) as error:
            raise UsageError(f"{folder} holds no layout model: {error}") from error
        if task not in (None, config.task):
            raise UsageError(f"{folder} holds a model for the task {config.task}, and one for {task} is needed")
        return config
