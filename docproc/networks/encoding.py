"""Words and boxes as a layout model's inputs. Training and serving both come through here."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from tokenizers import Tokenizer

from docproc.core.page import Page
from docproc.networks.architecture import Architecture

Ids = NDArray[np.int64]
Floats = NDArray[np.float32]

WINDOW = 512  # tokens, the special ones included
GRID = 1000
_OVERLAP = 128
_MOST_PIECES = {True: 4, False: 12}  # of one word, in outline and in full
_LONGEST_QUESTION = 64  # tokens
_PAD_TO = 16  # the CPU kernels are compiled anew for each length


@dataclass(frozen=True)
class Window:
    """A run of a page's words that fits the model."""

    words: range
    tokens: Ids
    boxes: Ids
    hints: Ids
    rows: Ids  # the token that speaks for the page, and then the one for each word
    picture: NDArray[np.uint8] | None = None


class Encoder:
    def __init__(self, architecture: Architecture) -> None:
        self._architecture = architecture
        self.tokenizer = Tokenizer.from_file(str(architecture.folder() / "tokenizer.json"))
        self.tokenizer.no_padding()
        self._pieces = lru_cache(maxsize=100_000)(self._split)

    def windows(self, page: Page, hints: Ids | None = None, question: str = "") -> list[Window]:
        """Overlapping windows that cover every word. `hints` has a row of ids for each word."""
        pieces = [self._pieces(word.text) for word in page.words]
        if not pieces and not self._architecture.picture_side:
            return []
        hints = np.zeros((len(pieces), 1), np.int64) if hints is None else hints
        boxes, picture = self._boxes(page), self._picture(page)
        lengths = np.array([len(word) for word in pieces], np.int64)
        first, last = self.tokenizer.encode("").ids
        asked = [piece for word in question.split() for piece in self._pieces(word)][:_LONGEST_QUESTION]
        opening = [first, *asked, last] if asked else [first]
        windows = []
        for words in _cover(lengths, WINDOW - len(opening) - 1, _MOST_PIECES[self._architecture.outline]):
            owners = np.repeat(np.array(words, np.int64), lengths[words])
            ends = ((len(opening), 1), (0, 0))
            windows.append(
                Window(
                    words=words,
                    tokens=np.array([*opening, *(piece for at in words for piece in pieces[at]), last]),
                    boxes=np.pad(boxes[owners], ends),
                    hints=np.pad(hints[owners], ends),
                    rows=np.concatenate([[0], len(opening) + np.cumsum(lengths[words]) - lengths[words]]),
                    picture=picture,
                )
            )
        return windows

    def _split(self, word: str) -> tuple[int, ...]:
        outline = self._architecture.outline
        # RoBERTa knows a word by the space before it.
        encoding = self.tokenizer.encode(f" {_outline(word) if outline else word[:60]}", add_special_tokens=False)
        # A word of characters that the tokenizer drops still needs a token to carry its tags.
        pieces = encoding.ids or self._split(".")
        if not outline and len(pieces) > 1 and encoding.tokens[0] == "▁":  # it would double the length of Chinese
            pieces = pieces[1:]
        most = _MOST_PIECES[outline]
        return tuple(pieces if len(pieces) <= most else [*pieces[: most - 1], pieces[-1]])

    def _boxes(self, page: Page) -> Ids:
        """For each word, its own or its line's."""
        by_line = self._architecture.boxes == "line"
        boxes = np.array([each.box for each in (page.lines if by_line else page.words)]).reshape(-1, 2, 2)
        if self._architecture.outline and not self._architecture.picture_side:  # so that margins do not matter
            origin = boxes[:, 0].min(axis=0)
            boxes = (boxes - origin) / np.maximum(boxes[:, 1].max(axis=0) - origin, 1e-6)
        scaled = np.sort(boxes * GRID, axis=1).clip(0, GRID).astype(np.int64).reshape(-1, 4)
        return np.repeat(scaled, [len(line.words) for line in page.lines], axis=0) if by_line else scaled

    def _picture(self, page: Page) -> NDArray[np.uint8] | None:
        if not (side := self._architecture.picture_side):
            return None
        image = Image.open(BytesIO(page.image)).convert("L") if page.image else Image.new("L", (1, 1), 255)
        return np.array(image.resize((side, side), Image.Resampling.BILINEAR))


def padded(windows: Sequence[Window]) -> dict[str, NDArray[Any]]:
    """A network's inputs, by their names in `LayoutModel.encode`."""
    length = -(-max(len(window.tokens) for window in windows) // _PAD_TO) * _PAD_TO

    def stacked(rows: list[Ids]) -> Ids:
        whole = np.zeros((len(rows), length, *rows[0].shape[1:]), np.int64)
        for place, row in zip(whole, rows, strict=True):
            place[: len(row)] = row
        return whole

    inputs: dict[str, NDArray[Any]] = {
        "tokens": stacked([window.tokens for window in windows]),
        "hints": stacked([window.hints for window in windows]),
        "boxes": stacked([window.boxes for window in windows]),
        "mask": stacked([np.ones_like(window.tokens) for window in windows]),
        "line_height": np.array([[_line_height(window.boxes)] for window in windows], np.float32),
    }
    pictures = [window.picture for window in windows if window.picture is not None]
    return inputs | ({"pictures": np.stack(pictures)} if pictures else {})


def _line_height(boxes: Ids) -> int:
    heights = np.sort(boxes[:, 3] - boxes[:, 1])
    heights = heights[heights > 0]
    return int(heights[(len(heights) - 1) // 2]) if len(heights) else 1


def merged(windows: Sequence[Window], outputs: Sequence[Floats]) -> Floats:
    """A row for the page and one for each word, which takes that of the window that shows it the most context."""
    result = np.zeros((1 + windows[-1].words.stop, outputs[0].shape[1]), np.float32)
    result[0], context = outputs[0][0], np.full(len(result) - 1, -1)
    for window, rows in zip(windows, outputs, strict=True):
        words = np.array(window.words, np.int64)
        room = np.minimum(words - window.words.start, window.words.stop - 1 - words)
        better = room > context[words]
        result[1 + words[better]], context[words[better]] = rows[1:][better], room[better]
    return result


def _outline(word: str) -> str:
    """Which digits a number has says nothing of its role, so each costs one token; the hints give its shape."""
    outline = re.sub(r"\d+(?:[.,:/'-]\d+)*", "1", word.lower()[:60])
    return re.sub(r"(\W)\1+", r"\1", outline).rstrip(".,") or "."


def _cover(lengths: Ids, room: int, longest: int) -> list[range]:
    """The fewest windows of about equal length, since attention costs the square of it."""
    ends = np.cumsum(lengths)
    total = int(lengths.sum())
    if total <= room:
        return [range(len(lengths))]
    count = -(-(total - _OVERLAP) // (room - longest - _OVERLAP))
    step = (total - _OVERLAP) / count
    starts = np.searchsorted(ends, np.arange(count) * step, side="right")
    stops = np.searchsorted(ends, np.arange(1, count + 1) * step + _OVERLAP + 0.5, side="right")
    return [range(start, stop) for start, stop in zip(starts, stops, strict=True)]
