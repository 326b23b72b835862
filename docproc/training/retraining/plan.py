"""What every role's retraining is given."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from docproc.training.retraining.snapshot import Labelled

if TYPE_CHECKING:
    from docproc.training.layout_tasks import Log


class Lessons(NamedTuple):
    champion: Path
    training: list[Labelled]
    calibration: list[Labelled]
    showings: int  # of corrected documents in all
    log: Log
