"""Which of a source's files a run takes."""

import contextlib
import re
from datetime import date

from msgspec import Struct

from docproc.core.errors import UsageError

_DIRECTIVES = {"%Y": r"(?P<year>\d{4})", "%m": r"(?P<month>\d\d)", "%d": r"(?P<day>\d\d)"}
# 2026/03/17, 2026-03-17, 20260317, dt=2026-03-17, year=2026/month=3/day=17
_DATED_FOLDERS = re.compile(
    r"(?:^|/)(?:\w+=)?(?P<year>(?:19|20)\d\d)(?:[-_./](?:month=)?|(?=\d{4}/))(?P<month>\d\d?)"
    r"(?:[-_./](?:day=)?|(?<=\d{6}))(?P<day>\d\d?)(?=/)"
)


class Selection(Struct, frozen=True, omit_defaults=True):
    since: date | None = None
    until: date | None = None  # that day included
    prefix: str = ""  # of a file's path below the source
    reprocess: bool = False  # known files too
    retry_rejected: bool = False  # of the known files, those that were rejected
    dry_run: bool = False

    def __post_init__(self) -> None:
        if self.since and self.until and self.since > self.until:
            raise UsageError(f"since ({self.since}) is after until ({self.until})")

    def takes(self, day: date) -> bool:
        return (self.since or date.min) <= day <= (self.until or date.max)


def split_source(source: str) -> tuple[str, re.Pattern[str]]:
    """What to list, and what finds a file's day in its path. `in/%d.%m.%Y` lists `in/`."""
    if "%Y" not in source:
        return source, _DATED_FOLDERS
    if not all(source.count(directive) == 1 for directive in _DIRECTIVES):
        raise UsageError(f"{source}: a date pattern has each of %Y, %m and %d once")
    start = source.rfind("/", 0, min(map(source.index, _DIRECTIVES))) + 1
    pieces = re.split("(%[Ymd])", source[start:])
    return source[:start] or ".", re.compile("".join(_DIRECTIVES.get(piece, re.escape(piece)) for piece in pieces))


def day_in(path: str, pattern: re.Pattern[str]) -> date | None:
    """The last in the path: the folders further up say less about a file."""
    for match in reversed(list(pattern.finditer(path))):
        with contextlib.suppress(ValueError):
            return date(int(match["year"]), int(match["month"]), int(match["day"]))
    return None
