"""What an archive or a mail offers."""

from collections.abc import Callable, Iterable
from typing import NamedTuple


class Part(NamedTuple):
    name: str  # as its maker wrote it, so never to be used as a path
    size: int  # `content` gives no more than this
    content: Callable[[], Iterable[bytes]]  # raises UnreadableFileError if it is encrypted or broken
    is_litter: bool = False
