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
from docproc.storage.litter import is_litter

_MEMBER_MARK = b"!/"  # a bucket can hold both `a.zip` and `a.zip/b.pdf`


class FirstSeen(Struct, frozen=True):
    """What the warehouse knows of a file's present bytes."""

    arrival: datetime
    content_hash: str | None
    page_count: int


class SourceFile(Struct, frozen=True):
    """A file in a folder, an object in a bucket, or a member of either."""

    raw_path: bytes  # absolute; bytes, because a name need not be text in any encoding
    source: str  # as the user would write it
    size: int = 0
    modified_ns: int = 0
    stamp: str = ""  # changes whenever the bytes do: an object's ETag, or a file's times
    first_seen: FirstSeen | None = None
    container: str | None = None  # the location of the archive or mail that was listed

    @property
    def is_in_bucket(self) -> bool:
        return self.raw_path.startswith(b"s3://")

    @property
    def path(self) -> Path:
        return Path(os.fsdecode(self.raw_path))

    @property
    def location(self) -> str:
        """What identifies the file from one run to the next."""
        return _as_text(self.raw_path)

    @property
    def listed_as(self) -> str:
        return self.container or self.location

    @property
    def arrival(self) -> datetime:
        """In UTC, with no zone."""
        if self.first_seen:
            return self.first_seen.arrival
        return datetime.fromtimestamp(self.modified_ns // 10**9, UTC).replace(tzinfo=None)

    def seen_before(self, arrival: datetime, content_hash: str | None, page_count: int) -> SourceFile:
        return replace(self, first_seen=FirstSeen(arrival, content_hash, page_count))

    def as_of(self, status: os.stat_result) -> SourceFile:
        # A copy may keep the modification time of the file that it replaces, but it cannot keep the other.
        stamp = f"{status.st_mtime_ns}/{status.st_ctime_ns}"
        modified_ns = min(max(status.st_mtime_ns, 0), 2**63 - 1)  # a broken clock can give any time
        first_seen = self.first_seen if stamp == self.stamp else None
        return replace(self, size=status.st_size, modified_ns=modified_ns, stamp=stamp, first_seen=first_seen)

    def has_changed(self) -> bool:
        try:
            return self.as_of(self.path.stat()) != self
        except OSError:
            return True

    def member(self, name: str, size: int) -> SourceFile:
        raw_path, source = self.raw_path + _MEMBER_MARK + name.encode(), f"{self.source}/{name}"
        arrival = FirstSeen(self.arrival, None, 0)
        return SourceFile(raw_path, source, size, first_seen=arrival, container=self.location)

    def content_hash(self) -> str:
        return hash_of(self.path)


def hash_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_bucket(source: str) -> bool:
    return source.lower().startswith("s3://")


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
            raise UsageError("Give a file or a folder; `docproc run` also takes a bucket, as s3://bucket/prefix")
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


def list_folder(source: str, prefix: str, home: str) -> Listing:
    """The files whose path below the source starts with the prefix."""
    listing = list_files([source], home)
    if prefix:
        folder = os.fsencode(Path(source) / "_")[:-1]
        start = _as_text(folder + os.fsencode(prefix))
        listing.files = [file for file in listing.files if file.source.startswith(start)]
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
            if is_litter(path.name):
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
