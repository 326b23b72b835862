"""A fixed bias on attention that starts each head looking along a row, down a column or nearby.

A new layout flow would have to learn these relations from millions of pages. With them given, it learns the rest
from thousands.
"""

import torch
from torch import Tensor

# For each biased head, the penalty for: a line's height up or down; the page's width between two boxes; the other
# word being to the right; not above; not below. The remaining heads see the whole page alike.
_PENALTIES = torch.tensor(
    [
        [2.0, 40, 0, 0, 0],  # its own line
        [3.0, 2, 4, 0, 0],  # its row, to the left
        [3.0, 0, 0, 0, 0],  # its row
        [0.7, 30, 0, 4, 0],  # just above
        [0.7, 30, 0, 0, 4],  # just below
        [0.03, 30, 0, 0, 0],  # its column
        [0.7, 0, 0, 0, 0],  # the rows around it
        [0.3, 5, 0, 0, 0],  # its block
    ]
)
_MOST = 8.0


def attention_bias(boxes: Tensor, mask: Tensor, line_height: Tensor, heads: int) -> Tensor:
    """From boxes (batch, token, 4) and the padding mask to a bias (batch, head, token, token).

    With no heads, it is the mask alone.
    """
    padding = mask[:, None, None, :] == 0
    if not heads:
        return padding.float() * -1e4
    left, top, right, bottom = boxes.float().unbind(-1)
    level = (top + bottom) / 2 / line_height
    down = level[:, None, :] - level[:, :, None]
    beyond = left[:, None, :] - right[:, :, None]
    gap = torch.maximum(beyond, beyond.transpose(-1, -2)).clamp(min=0) / 1000
    measures = torch.stack([down.abs(), gap, *(test.float() for test in (beyond > 0, down > -0.5, down < 0.5))], dim=1)
    penalties = torch.nn.functional.pad(_PENALTIES, (0, 0, 0, heads - len(_PENALTIES))).to(boxes.device)
    placed = boxes.sum(-1) > 0  # the special tokens have no place, and see and are seen by all
    bias = -torch.einsum("hm,bmij->bhij", penalties, measures * (placed[:, :, None] & placed[:, None, :])[:, None])
    return bias.clamp(min=-_MOST).masked_fill(padding, -1e4)
