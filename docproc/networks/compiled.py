"""Networks on one thread of OpenVINO, which starts in a tenth of PyTorch's time."""

import contextlib
import functools
import hashlib
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import openvino
import platformdirs
from numpy.typing import NDArray

from docproc.core.errors import UsageError

Floats = NDArray[np.float32]

_EXPORT_VERSION = b"1"  # a change to what is exported needs a new one


def _cache() -> Path:
    return platformdirs.user_cache_path("docproc")


@functools.cache
def _core() -> openvino.Core:
    core = openvino.Core()
    native_bf16 = "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    core.set_property(
        "CPU",
        {
            "INFERENCE_NUM_THREADS": 1,
            "NUM_STREAMS": 1,
            "ENABLE_CPU_PINNING": False,  # or every process would take the same core
            "INFERENCE_PRECISION_HINT": "bf16" if native_bf16 else "f32",
            "CACHE_DIR": str(_cache() / "openvino"),
        },
    )
    return core


class ImageNetwork:
    """A fixed shape runs a sixth faster, but each one that is used costs 40 MB and its own compilation."""

    def __init__(self, path: str, *, fixed_shapes: bool) -> None:
        try:
            self._model = _core().read_model(path)
        except RuntimeError as error:
            raise UsageError(f"{path} is not an ONNX model. Download it again.") from error
        self._fixed_shapes = fixed_shapes
        self._requests: dict[tuple[int, ...], openvino.InferRequest] = {}

    def run(self, pixels: Floats) -> Floats:
        """The output for one image of (channel, row, column). It is valid until the next call."""
        shape = (1, *pixels.shape[:2], pixels.shape[2] if self._fixed_shapes else -1)
        if shape not in self._requests:
            self._model.reshape(list(shape))
            self._requests[shape] = _core().compile_model(self._model, "CPU").create_infer_request()
        output: Floats = self._requests[shape].infer(pixels[None], share_inputs=True, share_outputs=True)[0][0]
        return output


class Compiled:
    """A network that `save_network` left in a folder."""

    def __init__(self, folder: Path) -> None:
        self._request = _core().compile_model(folder / "network.xml", "CPU").create_infer_request()

    def run(self, *inputs: NDArray[Any]) -> Floats:
        output: Floats = self._request.infer(inputs)[0]
        return output


def save_network(program: Any, folder: Path) -> None:  # noqa: ANN401
    """`program` is from torch.export."""
    with warnings.catch_warnings(action="ignore"):
        openvino.save_model(openvino.convert_model(program), folder / "network.xml", compress_to_fp16=False)


def compiled_folder(made_of: Iterable[bytes], export: Callable[[Path], None]) -> Path:
    """In the user's cache, filled by `export` unless that was done before. It appears whole or not at all."""
    folder = _cache() / "exported" / hashlib.sha256(b"\0".join([_EXPORT_VERSION, *made_of])).hexdigest()[:32]
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder.parent) as scratch:
            (partial := Path(scratch, "partial")).mkdir()
            export(partial)
            with contextlib.suppress(OSError):  # another process was first
                partial.rename(folder)
    return folder
