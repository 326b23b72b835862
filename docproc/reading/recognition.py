"""What an OCR engine is to the rest of the reader."""

from typing import NamedTuple, Protocol

from docproc.core.page import Word
from docproc.reading.geometry import Frame, Grey


class Recognition(NamedTuple):
    frame: Frame
    words: list[Word]
    second_reading: list[Word]


class Engine(Protocol):
    def read(self, image: Grey, *, straighten: bool) -> Recognition:
        """Read an image. With `straighten`, it may be turned or skewed; without, it is known to be upright."""
        ...


def worth_rereading(words: list[tuple[str, float]], sure: float) -> float:
    """How much a line of (text, confidence) needs a second reading; 0 if it needs none. Numbers come first."""
    doubts = [1 + any(map(str.isdigit, text)) - confidence for text, confidence in words if confidence < sure]
    return max(doubts, default=0.0)
