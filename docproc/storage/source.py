"""The files that a job is given. They are only ever read."""

import hashlib
import os
import re
import stat
from collections import deque
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from docproc.core.errors import UsageError

_LITTER = re.compile(
    r"\..*|~\$.*|.*:zone\.identifier|(eh)?thumbs\.db|desktop\.ini|icon\r"
    r"|__macosx|@eadir|\$recycle\.bin|system volume information|lost\+found",
    re.IGNORECASE | re.DOTALL,
)


class SourceFile(Struct, frozen=True):
    raw_path: bytes  # absolute; bytes, because a name need not be text in any encoding
    source: str  # as the user would write it
    size: int = 0
    modified_ns: int = 0

    @property
    def path(self) -> Path:
        return Path(os.fsdecode(self.raw_path))

    @property
    def location(self) -> str:
        """What identifies the file from one run to the next."""
        return _as_text(self.raw_path)

    @property
    def modified(self) -> datetime:
        return datetime.fromtimestamp(self.modified_ns // 10**9, UTC)

    def as_of(self, status: os.stat_result) -> "SourceFile":
        # A broken clock can give a time that fits no database's integer.
        return replace(self, size=status.st_size, modified_ns=min(max(status.st_mtime_ns, 0), 2**63 - 1))

    def content_hash(self) -> str:
        with self.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()


class Listing(Struct):
    files: list[SourceFile] = field(default_factory=list)
    ignored: int = 0  # hidden files and folders, system litter, links to folders that are listed anyway
    unlisted: list[str] = field(default_factory=list)  # folders that could not be opened, each with the cause


def list_files(sources: Iterable[str | os.PathLike[str]], home: str) -> Listing:
    """Every file named or under a named folder, once. What is named outright is never taken for litter."""
    listing, home_folder = Listing(), Path(os.path.realpath(home))
    seen = {home_folder}
    for source in (os.fspath(source) for source in sources):
        path = Path(source)
        if re.match(r"\w\w+://", source):
            raise UsageError(f"{source}: only files and folders can be read so far; copy the objects to a folder")
        if not source or not os.path.lexists(path):
            raise UsageError(f"{source or 'An empty name'}: no such file or folder")
        if not _is_folder(path):
            listing.files.append(_found(path, path.parent.resolve()))
        elif path.resolve() == home_folder:
            raise UsageError(f"{source} is docproc's home; keep the documents in another folder")
        else:
            _walk(path, listing, seen)
    listing.files = list({file.raw_path: file for file in listing.files}.values())
    return listing


def _walk(root: Path, listing: Listing, seen: set[Path]) -> None:
    above = set(root.resolve().parents)
    waiting = deque([root])
    while waiting:
        folder = waiting.popleft()
        real = folder.resolve()
        if real in seen or real in above:
            listing.ignored += 1
            continue
        seen.add(real)
        try:
            paths = sorted(folder.iterdir())
        except OSError as error:
            listing.unlisted.append(f"{_as_text(os.fsencode(folder))} ({error.strerror})")
            continue
        subfolders = []
        for path in paths:
            if _LITTER.fullmatch(path.name):
                listing.ignored += 1
            elif not _is_folder(path):
                listing.files.append(_found(path, real))
            elif path.is_symlink():
                waiting.append(path)  # last, so that a folder inside the source keeps its own name
            else:
                subfolders.append(path)
        waiting.extendleft(reversed(subfolders))


def _is_folder(path: Path) -> bool:
    try:
        return stat.S_ISDIR(path.stat().st_mode)
    except OSError:
        return False


def _found(path: Path, real_folder: Path) -> SourceFile:
    file = SourceFile(os.fsencode(real_folder / path.name), _as_text(os.fsencode(path)))
    try:
        return file.as_of(path.stat())
    except OSError:
        return file  # reading it will say what is wrong


def _as_text(path: bytes) -> str:
    r"""A byte that is not UTF-8 becomes \xe9. A real \x is escaped too, so that no two paths give one text."""
    return path.replace(rb"\x", rb"\x5cx").decode("utf-8", "backslashreplace")
