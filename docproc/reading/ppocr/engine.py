"""Detection, orientation and recognition put together."""

import math

import numpy as np

from docproc.core.page import Word
from docproc.reading.engines import ModelFiles
from docproc.reading.geometry import Frame, Grey, Strip, text_angle
from docproc.reading.ppocr.detector import Detector, strips_of
from docproc.reading.ppocr.recogniser import Recogniser, Token
from docproc.reading.recognition import Recognition, worth_rereading

_NARROWING = 0.78
_LINE_SHARE = 0.93  # of a strip's height; the rest is the detector's margin
_SURE = 0.9
_REREAD_SHARE = 0.12  # of a page's text, at most
_SAMPLES = 4  # lines that tell whether a page is upside down


class PpOcr:
    def __init__(self, models: ModelFiles) -> None:
        self._detector = Detector(models.detector)
        self._recogniser = Recogniser(models.recogniser, models.alphabet)

    def read(self, image: Grey, *, straighten: bool) -> Recognition:
        outlines = self._detector.find(image)
        angle = text_angle([Strip.around(outline) for outline in outlines]) if straighten else 0.0
        if angle > math.pi / 4:  # lines are found better when they lie level
            image, angle = np.ascontiguousarray(np.rot90(image)), angle - math.pi / 2
            outlines = self._detector.find(image)
        strips = strips_of(outlines, angle)

        lines = {strip: self._line(image, strip) for strip in (_samples(strips) if straighten else ())}
        if lines and (certainty := _certainty(lines)) < 0.93:
            flipped = {strip.flipped(): self._line(image, strip.flipped()) for strip in lines}
            if _certainty(flipped) > certainty + 0.05:
                lines, strips, angle = flipped, [strip.flipped() for strip in strips], angle + math.pi
        lines = {strip: lines[strip] if strip in lines else self._line(image, strip) for strip in strips}

        frame = Frame.fitted(image, angle, strips) if straighten else Frame(image, 0)
        level = {strip: tokens for strip, tokens in lines.items() if math.cos(strip.angle - angle) > 0.7}
        return Recognition(frame, _words(level, frame), _words(self._reread(image, level), frame))

    def _line(self, image: Grey, strip: Strip) -> list[Token]:
        return self._recogniser.read(image, strip, _NARROWING)

    def _reread(self, image: Grey, lines: dict[Strip, list[Token]]) -> dict[Strip, list[Token]]:
        """The most doubtful lines again, at full width and with a wider margin."""
        need = {
            strip: worth_rereading([(token.text, token.confidence) for token in tokens], _SURE)
            for strip, tokens in lines.items()
        }
        budget = max(30.0, _REREAD_SHARE * sum(strip.length / strip.height for strip in lines))
        again = {}
        for strip in sorted(lines, key=lambda strip: -need[strip]):
            if need[strip] and strip.length / strip.height <= budget:
                budget -= strip.length / strip.height
                wider = strip._replace(length=strip.length + 0.3 * strip.height, height=1.1 * strip.height)
                again[wider._replace(height=strip.height)] = self._recogniser.read(image, wider, 1.1)
        return again


def _samples(strips: list[Strip]) -> list[Strip]:
    """Lines of a few words: long enough to judge by, and cheap to read twice."""
    return sorted(strips, key=lambda strip: abs(strip.length / strip.height - 10))[:_SAMPLES]


def _certainty(lines: dict[Strip, list[Token]]) -> float:
    """The mean confidence, in which a line read as nearly nothing counts as unsure."""
    expected = sum(
        max(sum(len(token.text) for token in tokens), strip.length / strip.height) for strip, tokens in lines.items()
    )
    return sum(token.confidence * len(token.text) for tokens in lines.values() for token in tokens) / expected


def _words(lines: dict[Strip, list[Token]], frame: Frame) -> list[Word]:
    return [
        Word(token.text, frame.box(strip, token.start, token.end, _LINE_SHARE * strip.height), token.confidence)
        for strip, tokens in lines.items()
        if any(token.confidence >= 0.3 for token in tokens) or sum(len(token.text) for token in tokens) > 3
        for token in tokens
    ]
