"""A page's image as a vector, from a frozen DINOv2."""

from pathlib import Path

import torch
from torch import Tensor, nn

from docproc.networks.compiled import save_network
from docproc.networks.pretrained import load_frozen

_BANDS = 3  # head, body and foot
_MEAN, _SPREAD = torch.tensor([0.485, 0.456, 0.406])[:, None, None], torch.tensor([0.229, 0.224, 0.225])[:, None, None]


class PictureEncoder(nn.Module):
    def __init__(self, backbone: Path, layers: int) -> None:
        super().__init__()
        self.model = load_frozen(backbone, torch.device("cpu"), torch.float32, num_hidden_layers=layers)

    def forward(self, grey: Tensor) -> Tensor:
        """A picture from 0 to 1 in; the vector of the whole and the mean of each band's patches out."""
        states = self.model(pixel_values=(grey[None, None] - _MEAN) / _SPREAD).last_hidden_state[0]
        return torch.cat([states[0], states[1:].unflatten(0, (_BANDS, -1)).mean(1).flatten()])


def export_picture_encoder(backbone: Path, layers: int, size: tuple[int, int], target: Path) -> None:
    encoder, example = PictureEncoder(backbone, layers).eval(), torch.ones(size[::-1])
    # For one size the positions are constant, which spares resizing them for each page.
    embeddings = encoder.model.embeddings
    patches = torch.zeros(
        1, 1 + example.numel() // encoder.model.config.patch_size**2, encoder.model.config.hidden_size
    )
    positions = embeddings.interpolate_pos_encoding(patches, *example.shape).detach()
    embeddings.interpolate_pos_encoding = lambda *_: positions
    save_network(torch.export.export(encoder, (example,)), target)
