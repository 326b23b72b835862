"""Text that knows which of its parts are values."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

NBSP = "\u00a0"  # parts two words that stay on one line


class Value(NamedTuple):
    text: str
    label: str
    normal: str = ""  # as the record has it
    row: int = 0  # of a line item or a tax rate


type Text = "str | Value | Sequence[Text]"


def pieces(content: Text) -> Iterator[str | Value]:
    if isinstance(content, str | Value):
        yield content
    else:
        for part in content:
            yield from pieces(part)


def join(separator: str, parts: Iterable[Text]) -> list[Text]:
    """Like str.join, but empty parts are left out."""
    joined: list[Text] = []
    for part in filter(None, parts):
        joined += [separator, part]
    return joined[1:]


def slots(template: str) -> list[str]:
    return re.findall(r"\{(\w+)\}", template)


def fill(template: str, values: Mapping[str, Text]) -> list[Text]:
    return [values[part] if index % 2 else part for index, part in enumerate(re.split(r"\{(\w+)\}", template))]


def grouped(text: str, size: int) -> str:
    return NBSP.join(text[start : start + size] for start in range(0, len(text), size))
