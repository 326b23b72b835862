"""The one source of chance of a document."""

import random
import re
import string
from collections.abc import Mapping, Sequence
from typing import TypeVar

T = TypeVar("T")
_WILDCARDS = {"#": string.digits, "^": "123456789", "?": string.ascii_uppercase, "~": "0123456789ABCDEF"}


class Dice(random.Random):
    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def weighted(self, weights: Mapping[T, float]) -> T:
        return self.choices(list(weights), list(weights.values()))[0]

    def favour(self, options: Sequence[T]) -> T:
        """Any of the options, the first ones more often."""
        return options[int(len(options) * self.random() ** 1.5)]

    def some(self, options: Sequence[T], least: int, most: int) -> list[T]:
        return self.sample(options, min(len(options), self.randint(least, most)))

    def fill(self, pattern: str) -> str:
        """Replace # by a digit, ^ by one above zero, ? by a capital and ~ by a hexadecimal digit."""
        return re.sub(r"[#^?~]", lambda match: self.choice(_WILDCARDS[match[0]]), pattern)
