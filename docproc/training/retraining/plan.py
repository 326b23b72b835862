"""What every role's retraining is given."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from docproc.training.retraining.snapshot import Labelled

if TYPE_CHECKING:
    from docproc.training.layout_tasks import Log

HELD_OUT_SPECIMENS = 0.3  # as in the shipped recipes, so that no generation has seen these
SHOWINGS = 400


class Lessons(NamedTuple):
    champion: Path
    training: list[Labelled]
    calibration: list[Labelled]
    showings: int  # of corrected documents in all
    log: Log
