"""A network on one thread of OpenVINO."""

import functools

import numpy as np
import openvino
import platformdirs
from numpy.typing import NDArray

from docproc.core.errors import UsageError

Floats = NDArray[np.float32]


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
            "CACHE_DIR": str(platformdirs.user_cache_path("docproc") / "openvino"),
        },
    )
    return core


class Network:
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
