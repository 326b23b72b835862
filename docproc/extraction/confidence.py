"""From the evidence for a value to the chance that it is right."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import exp, log
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import msgspec

from docproc.extraction.candidates import Candidate

CALIBRATION_FILE = "calibration.json"
_BY_PLACE = 5  # how much less a rival counts when it has no caption, and the value has its own


class Evidence(NamedTuple):
    """Each is larger for a value that is likelier to be right, so no weight on it may be negative."""

    tagged: float
    unrivalled: float
    legible: float
    undisputed: float
    repeated: float
    confirmed: float
    placed: float


@dataclass(frozen=True)
class Choice:
    candidate: Candidate
    rival: float = 0  # the chance of the likeliest other value
    confirmations: float = 0  # by arithmetic, a checksum, a legal form or a web address
    placed: float = 0  # from 0 to 1: it stands where such a value does, by its caption or its address

    @property
    def engine(self) -> str:
        """Tesseract errs in other ways than PP-OCR, and on another scale. A text layer is like PP-OCR at its surest."""
        return "tesseract" if self.candidate.spans[0].page.engine == "tesseract" else "ppocr"

    @property
    def evidence(self) -> Evidence:
        spans = [span for span in self.candidate.spans if span.probability >= 0.3] or self.candidate.spans[:1]
        return Evidence(
            tagged=_logit(self.candidate.probability),
            unrivalled=-_logit(self.rival),
            legible=_logit(max(span.legibility for span in spans)),
            undisputed=not self.candidate.disputed,
            repeated=len({span.words for span in spans}) > 1,
            confirmed=min(self.confirmations, 2),
            placed=self.placed,
        )


def likeliest(found: list[Candidate], least: float = 0.4) -> Choice | None:
    """The first candidate, unless it is so unlikely that the field is taken to be absent."""
    if not found or found[0].probability < least:
        return None
    return Choice(found[0], max((other.probability for other in found[1:]), default=0))


def best_placed(found: list[Candidate], placed: Callable[[Candidate], float]) -> Choice | None:
    """`placed` is from -1, by a caption for something else, to 1, by its own. A worse placed rival counts for less."""
    if not found:
        return None
    best, *others = sorted(found, key=lambda candidate: -candidate.probability * 2 ** placed(candidate))
    rivals = (other.probability * min(1, _BY_PLACE ** (placed(other) - placed(best))) for other in others)
    return Choice(best, max(rivals, default=0), placed=max(placed(best), 0))


def _logit(probability: float) -> float:
    """Scaled to about -1 to 1. Beyond one in 200, a network's certainty says nothing more."""
    clipped = min(max(probability, 0.005), 0.995)
    return log(clipped / (1 - clipped)) / 5


def _chance_of_misreading(choice: Choice) -> float:
    """PP-OCR understates its certainty. Tesseract overstates it on a page that it reads badly as a whole."""
    span = choice.candidate.spans[0]
    if choice.engine == "ppocr":
        return 0.4 * (1 - span.legibility)
    return max(1 - span.legibility, 0.7 * (1 - fmean(word.confidence for word in span.page.words)))


class Calibration(msgspec.Struct, frozen=True):
    """A logistic regression for each engine and field: its intercept, then a weight for each piece of Evidence."""

    weights: Mapping[str, Mapping[str, list[float]]]

    def __post_init__(self) -> None:
        if any(len(row) != 1 + len(Evidence._fields) for fields in self.weights.values() for row in fields.values()):
            raise ValueError(f"each row must have an intercept and a weight for {', '.join(Evidence._fields)}")

    def row(self, engine: str, field: str) -> list[float]:
        """A new custom field is most like the order number."""
        return self.weights[engine].get(field) or self.weights[engine]["po_number"]

    def confidence(self, field: str, choice: Choice) -> float:
        intercept, *weights = self.row(choice.engine, field)
        evidence = choice.evidence
        fitted = 1 / (1 + exp(-intercept - sum(w * x for w, x in zip(weights, evidence, strict=True))))
        # OCR misreads digits too often for one reading that nothing bears out to be much surer than it says.
        read_once = not evidence.repeated and evidence.confirmed <= 0
        misread = _chance_of_misreading(choice) if read_once else 0
        # In generated documents the likelier of two values is nearly always right. In real ones it is not.
        return min(fitted, 1 - misread, 1 - choice.rival / 5)

    @classmethod
    def load(cls, folder: Path) -> Calibration:
        return msgspec.json.decode((folder / CALIBRATION_FILE).read_bytes(), type=cls)
