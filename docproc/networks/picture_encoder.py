"""A page's image as a vector, from a frozen DINOv2."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import interpolate

from docproc.networks.pretrained import load_frozen, pretrained_folder

_PATCH = 14
_ROWS, _COLUMNS = 18, 14  # of patches
_BANDS = 3  # head, body and foot
_MEAN, _SPREAD = torch.tensor([0.485, 0.456, 0.406])[:, None, None], torch.tensor([0.229, 0.224, 0.225])[:, None, None]


class PictureEncoder:
    def __init__(self, backbone: str, revision: str | None, layers: int, device: torch.device) -> None:
        self._model = load_frozen(pretrained_folder(backbone, revision), device, num_hidden_layers=layers)

    @torch.no_grad()
    def encode(self, pictures: Sequence[NDArray[np.float32]]) -> NDArray[np.float32]:
        """Grey pictures from 0 to 1 in; for each, the vector of the whole and the mean of each band's patches out."""
        grey = torch.from_numpy(np.stack(pictures))[:, None]
        grey = interpolate(grey, (_ROWS * _PATCH, _COLUMNS * _PATCH), mode="bilinear", antialias=True)
        pixels = ((grey - _MEAN) / _SPREAD).to(self._model.device, self._model.dtype)
        states = self._model(pixel_values=pixels).last_hidden_state.float()
        bands = states[:, 1:].unflatten(1, (_BANDS, -1)).mean(2)
        vectors: NDArray[np.float32] = torch.cat([states[:, 0], bands.flatten(1)], 1).cpu().numpy()
        return vectors
