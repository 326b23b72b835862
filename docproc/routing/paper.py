"""Whether a page on which no word was read is really blank."""

from enum import Enum, auto

import numpy as np

from docproc.routing.features import Floats

_INK = 0.08  # darker than the paper around it, where black on white is 1
_FAINTEST = 0.012
_MOST_INK, _MOST_FAINT_MARKS = 0.001, 0.003  # shares of a blank page
_MIRRORED = 0.6  # the least correlation of a back with its front


class Paper(Enum):
    BLANK = auto()
    FAINT = auto()
    INKED = auto()


def examine(pixels: Floats, before: Floats | None) -> Paper:
    """`before` is the picture of the page before, whose print may show through on its back."""
    marks = _marks(pixels)
    inked = (marks > _INK).mean() >= _MOST_INK
    # Streaks and folds run the whole way across.
    marks -= np.median(marks, axis=0)
    marks -= np.quantile(marks, 0.25, axis=1, keepdims=True).clip(0)
    grain = 1.5 * float(np.median(np.abs(marks)))
    if not inked and (marks > max(_FAINTEST, 4 * grain)).mean() < _MOST_FAINT_MARKS:
        return Paper.BLANK
    if before is not None and _shows_through(_marks(before), marks):
        return Paper.BLANK
    return Paper.INKED if np.quantile(marks, 0.999) > 3 * _INK else Paper.FAINT


def _marks(pixels: Floats) -> Floats:
    """How much darker each pixel is than its surroundings, away from the edges and punched holes."""
    blocks = pixels[16:-16, 32:-32].reshape(30, 16, 20, 16)
    darker: Floats = np.median(blocks, axis=(1, 3), keepdims=True) - blocks
    return darker.reshape(480, 320)


def _shows_through(front: Floats, back: Floats) -> bool:
    shown, hidden = (np.abs(marks).reshape(60, 8, 20, 16).mean(axis=(1, 3)) for marks in (front, back))
    if not 0 < hidden.std() < shown.std() / 2:
        return False
    mirrored, straight = (np.corrcoef(side.ravel(), hidden.ravel())[0, 1] for side in (shown[:, ::-1], shown))
    return bool(mirrored > max(_MIRRORED, straight))
