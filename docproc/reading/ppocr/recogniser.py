"""Reads one line of text, and places its words by the time steps at which their characters came."""

import itertools
import unicodedata
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml

from docproc.core.errors import UsageError
from docproc.networks.compiled import Floats, ImageNetwork
from docproc.reading.geometry import Grey, Strip

_HEIGHT = 48
_STEP = 8  # pixels to a time step
# OpenVINO keeps its kernels for each width that it has seen, so there are few.
_WIDTHS = (32, 48, 64, 80, 96, 120, 144, 176, 208, 248, 296, 352, 416, 496, 592, 704, 840, 1000, 1200, 1440, 1760, 2400)
_CROWDED = 0.63  # characters to a time step; beyond this, doubled and thin letters go missing
_PUNCTUATION = "–—‘’“”•‰№™−"
_BLANK, _SPACE = 0, 1
_FAINT_SPACE = 0.1  # a probability of a space that counts where the ink has a gap too


class Token(NamedTuple):
    text: str
    start: float  # fractions of the strip's length
    end: float
    confidence: float


class Recogniser:
    def __init__(self, path: str, alphabet_path: str) -> None:
        self._network = ImageNetwork(path, fixed_shapes=False)
        self._alphabet_path = alphabet_path
        # The network's classes are the CTC blank, its alphabet and the space.
        classes = ["", *map(_latin, _load_alphabet(alphabet_path)), " "]
        self._class_count = len(classes)
        kept = sorted((character, index) for index, character in enumerate(classes) if character is not None)
        self._columns = np.array([index for _, index in kept])
        self._characters = sorted({character for character, _ in kept})
        self._firsts = np.searchsorted([character for character, _ in kept], self._characters)

    def read(self, image: Grey, strip: Strip, narrowing: float) -> list[Token]:
        """Read at `narrowing` times the natural width: narrower is faster, and fine unless the type is condensed."""
        width = narrowing * _HEIGHT * strip.length / strip.height
        tokens = self._read_at(image, strip, width)
        characters = sum(len(token.text) + 1 for token in tokens) - 1
        if characters > 5 and characters > _CROWDED * width / _STEP:
            return self._read_at(image, strip, 1.4 * width)
        return tokens

    def _read_at(self, image: Grey, strip: Strip, least_width: float) -> list[Token]:
        padded = next((size for size in _WIDTHS if size >= 0.96 * least_width), _WIDTHS[-1])
        width = min(padded, max(8, round(1.25 * least_width)))
        crop = strip.cut(image, width, _HEIGHT)
        pixels = np.zeros((3, _HEIGHT, padded), np.float32)
        pixels[:, :, :width] = crop / np.float32(127.5) - 1
        output = self._network.run(pixels)
        if output.shape[-1] != self._class_count:
            raise UsageError(f"The alphabet in {self._alphabet_path} is not that of the model beside it.")
        # Not scaled up to one, so that a script outside the alphabet comes out unsure.
        probabilities = np.add.reduceat(output[: -(-width // _STEP), self._columns], self._firsts, axis=1)
        return decode(probabilities, self._characters, crop)


class _Character(NamedTuple):
    text: str
    x: float  # pixels of the crop
    confidence: float


def decode(probabilities: Floats, characters: list[str], crop: Grey) -> list[Token]:
    """Greedy CTC decoding of (time step, character), where the blank and the space are the first two."""
    best = probabilities.argmax(axis=1)
    certainty = probabilities.max(axis=1)
    starts = np.flatnonzero(np.diff(best, prepend=-1)).tolist()
    found = [
        _Character(characters[best[start]], (start + end) / 2 * _STEP, float(certainty[start:end].max()))
        for start, end in itertools.pairwise([*starts, len(best)])
        if best[start] != _BLANK and certainty[start] > 0.05
    ]
    printed = [character.x for character in found if character.text != " "]
    if not printed:
        return []
    pitch = float(np.median(np.diff(printed))) if len(printed) > 2 else _HEIGHT / 3
    blank = _blank_columns(crop)
    words: list[list[_Character]] = [[]]
    for character in found:
        if character.text == " ":
            words.append([])
        elif words[-1] and _apart(words[-1][-1], character, pitch, blank, probabilities[:, _SPACE]):
            words.append([character])
        else:
            words[-1].append(character)
    width = crop.shape[1]
    return [
        Token(
            "".join(character.text for character in word),
            max(word[0].x - 0.55 * pitch, 0) / width,
            min(word[-1].x + 0.55 * pitch, width) / width,
            round(min(1.0, *(character.confidence for character in word)), 3),
        )
        for word in words
        if word
    ]


def _blank_columns(crop: Grey) -> bytes:
    band = crop[_HEIGHT // 5 : -_HEIGHT // 7].astype(np.int16)
    contrast = np.abs(band - np.median(band)).max(axis=0)
    return bytes((contrast < 0.35 * contrast.max()).astype(np.uint8))


def _apart(last: _Character, following: _Character, pitch: float, blank: bytes, spaces: Floats) -> bool:
    """Whether the network left out a space between two characters: a wide gap, or one where it had a doubt."""
    left, right = last.x, following.x
    between = blank[int(left) : int(right)]
    if b"\1" * max(4, round(0.45 * pitch)) not in between:
        return False
    if right - left > 1.5 * pitch and b"\1" * max(6, round(1.05 * pitch)) in between:
        return True
    if following.text in "@.," or {last.text, following.text} <= set("0123456789.,-/"):
        return False  # a number is never cut on so little
    return bool(spaces[int(left / _STEP) : int(right / _STEP) + 1].max() > _FAINT_SPACE)


def _load_alphabet(path: str) -> list[str]:
    try:
        return [*map(str, yaml.load(Path(path).read_bytes(), yaml.CSafeLoader)["PostProcess"]["character_dict"])]
    except (yaml.YAMLError, KeyError, TypeError) as error:
        raise UsageError(f"{path} does not list an alphabet under PostProcess, character_dict.") from error


def _latin(character: str) -> str | None:
    """The character as European documents print it, or None for other scripts and for ornaments."""
    if "\uff01" <= character <= "\uffe6":  # the full-width forms of Chinese print
        character = unicodedata.normalize("NFKC", character)
    if len(character) != 1 or character.isspace():
        return None
    wanted = character <= "ſ" or character in "ȘșȚț" + _PUNCTUATION or unicodedata.category(character) == "Sc"
    return character if wanted else None
