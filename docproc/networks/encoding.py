"""Words and boxes as a layout model's inputs. Training and serving both come through here."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from docproc.core.page import Page

Ids = NDArray[np.int64]

WINDOW = 512  # tokens, the two special ones included
_OVERLAP = 128
_MOST_PIECES = 4  # of one word
_GRID = 1000


@dataclass(frozen=True)
class Window:
    """A run of a page's words that fits the model."""

    words: range
    tokens: Ids
    boxes: Ids
    hints: Ids
    heads: Ids  # the token that speaks for each word


class Encoder:
    def __init__(self, backbone: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(backbone / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._pieces = lru_cache(maxsize=100_000)(self._split)

    def windows(self, page: Page, hints: Ids) -> list[Window]:
        """Overlapping windows that cover every word. `hints` has a row of ids for each word."""
        pieces = [self._pieces(_outline(word.text)) for word in page.words]
        if not pieces:
            return []
        boxes = _line_boxes(page)
        lengths = np.array([len(word) for word in pieces])
        first, last = self._tokenizer.encode("").ids
        windows = []
        for words in _cover(lengths):
            owners = np.repeat(np.array(words), lengths[words])
            ends = ((1, 1), (0, 0))
            windows.append(
                Window(
                    words=words,
                    tokens=np.array([first, *(piece for at in words for piece in pieces[at]), last]),
                    boxes=np.pad(boxes[owners], ends),
                    hints=np.pad(hints[owners], ends),
                    heads=1 + np.cumsum(lengths[words]) - lengths[words],
                )
            )
        return windows

    def _split(self, word: str) -> tuple[int, ...]:
        # A word of characters that the tokenizer drops still needs a token to carry its tags.
        pieces = self._tokenizer.encode(word, add_special_tokens=False).ids or self._split(".")
        return tuple(pieces if len(pieces) <= _MOST_PIECES else [*pieces[: _MOST_PIECES - 1], pieces[-1]])


def _outline(word: str) -> str:
    """Which digits a number has says nothing of its role, so each costs one token; the hints give its shape."""
    outline = re.sub(r"\d+(?:[.,:/'-]\d+)*", "1", word.lower()[:60])
    return re.sub(r"(\W)\1+", r"\1", outline).rstrip(".,") or "."


def _line_boxes(page: Page) -> Ids:
    """Each word gets its line's box, scaled to the extent of the text so that margins do not matter."""
    boxes = np.array([line.box for line in page.lines]).reshape(-1, 2, 2)
    origin = boxes[:, 0].min(axis=0)
    extent = np.maximum(boxes[:, 1].max(axis=0) - origin, 1e-6)
    scaled = np.sort((boxes - origin) / extent * _GRID, axis=1).clip(0, _GRID).astype(np.int64)
    return np.repeat(scaled.reshape(-1, 4), [len(line.words) for line in page.lines], axis=0)


def _cover(lengths: Ids) -> list[range]:
    """The fewest windows of about equal length, since attention costs the square of it."""
    ends = np.cumsum(lengths)
    total, room = int(ends[-1]), WINDOW - 2
    if total <= room:
        return [range(len(lengths))]
    count = -(-(total - _OVERLAP) // (room - _MOST_PIECES - _OVERLAP))
    step = (total - _OVERLAP) / count
    starts = np.searchsorted(ends, np.arange(count) * step, side="right")
    stops = np.searchsorted(ends, np.arange(1, count + 1) * step + _OVERLAP + 0.5, side="right")
    return [range(start, stop) for start, stop in zip(starts, stops, strict=True)]
