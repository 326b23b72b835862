"""Where a network runs, and in what precision. PyTorch takes seconds to import, so it is asked only when it must be."""

from pathlib import Path
from typing import TYPE_CHECKING

from docproc.core.errors import UsageError

if TYPE_CHECKING:
    import torch

_DRIVERS = ("/dev/nvidiactl", "/dev/dxg")  # on Linux, and under Windows


def uses_gpu(setting: str) -> bool:
    may = setting == "cuda" or (setting == "auto" and any(Path(driver).exists() for driver in _DRIVERS))
    return may and choose_device(setting).type == "cuda"


def choose_device(setting: str) -> torch.device:
    import torch

    if setting == "cuda" and not torch.cuda.is_available():
        raise UsageError("device is set to cuda, but PyTorch finds no CUDA device")
    return torch.device("cuda" if setting != "cpu" and torch.cuda.is_available() else "cpu")


def fastest_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it; emulated, it is slower than float32."""
    import torch

    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if native else torch.float32
