"""Unpacking archives and mails, and those inside them, within limits that hold for all of them together."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from docproc.core.errors import UnreadableFileError
from docproc.core.settings import Settings
from docproc.pipeline.containers.archive import archive_parts, is_archive
from docproc.pipeline.containers.mail import is_mail, mail_parts
from docproc.pipeline.containers.part import Part
from docproc.storage.faults import StorageError

_HEAD_BYTES = 65536  # a mail's first kilobytes may be signatures and relays
_LONGEST_NAME = 255  # bytes; PostgreSQL cannot index a location of any length

_Opener = Callable[[Path, Settings], AbstractContextManager[list[Part]]]


class Member(NamedTuple):
    name: str  # unique, such as `march/mail.eml/invoice.pdf`
    size: int
    content: Path | UnreadableFileError


def is_container(path: Path) -> bool:
    return _opener(path) is not None


def check_size(size: int, settings: Settings) -> None:
    if size > settings.max_file_mb * 1_000_000:
        message = f"The file has {size / 1e6:,.1f} MB, and the limit (max_file_mb) is {settings.max_file_mb:,}."
        raise UnreadableFileError("too_large", message)


class Unpacker:
    """For one file. The members get numbers for names in the folder, so none can land anywhere else."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        self.ignored = 0
        self._settings = settings
        self._paths = (folder / str(number) for number in itertools.count())
        self._bytes_left = settings.max_expanded_mb * 1_000_000
        self._members_left = settings.max_members
        self._names: set[str] = set()

    def unpack(self, path: Path) -> list[Member]:
        """Raises UnreadableFileError if the whole is unreadable. A member that is holds its own."""
        check_size(path.stat().st_size, self._settings)
        return self._members(path, "", depth=1)

    def _members(self, path: Path, prefix: str, depth: int) -> list[Member]:
        if (opener := _opener(path)) is None:
            raise UnreadableFileError("corrupt", "The file changed while it was read.")
        if depth > self._settings.max_nesting:
            message = f"It lies inside {depth - 1} archives or mails, the limit (max_nesting)."
            raise UnreadableFileError("too_large", message)
        with opener(path, self._settings) as parts:
            wanted = [part for part in parts if not part.is_litter]
            if not wanted:
                raise UnreadableFileError("empty", "The archive holds no documents.")
            self._reserve(wanted)
            self.ignored += len(parts) - len(wanted)
            return [member for part in wanted for member in self._expanded(part, self._named(prefix, part), depth)]

    def _reserve(self, parts: list[Part]) -> None:
        settings = self._settings
        size = sum(part.size for part in parts if part.size <= settings.max_file_mb * 1_000_000)
        if len(parts) > self._members_left:
            message = f"The members number more than {settings.max_members:,}, the limit (max_members)."
            raise UnreadableFileError("too_large", message)
        if size > self._bytes_left:
            message = f"The members expand to more than {settings.max_expanded_mb:,} MB, the limit (max_expanded_mb)."
            raise UnreadableFileError("too_large", message)
        self._members_left -= len(parts)
        self._bytes_left -= size

    def _expanded(self, part: Part, name: str, depth: int) -> Iterator[Member]:
        try:
            check_size(part.size, self._settings)
            path = self._written(part)
            if is_container(path):
                yield from self._members(path, f"{name}/", depth + 1)
                path.unlink()
            else:
                yield Member(name, part.size, path)
        except UnreadableFileError as error:
            yield Member(name, min(part.size, 2**63 - 1), error)

    def _written(self, part: Part) -> Path:
        path = next(self._paths)
        try:
            with path.open("wb") as file:
                file.writelines(part.content())
        except OSError as error:  # a full disk is no fault of the file's
            raise StorageError(f"Cannot write to {path.parent}: {error.strerror}") from error
        return path

    def _named(self, prefix: str, part: Part) -> str:
        steps = [step for step in part.name.replace("\0", "").split("/") if step.strip(".")]
        name = first = prefix + ("/".join(steps).encode()[-_LONGEST_NAME:].decode(errors="ignore") or "unnamed")
        suffix, number = PurePosixPath(first).suffix, 1
        while name in self._names:
            number += 1
            name = f"{first.removesuffix(suffix)} ({number}){suffix}"
        self._names.add(name)
        return name


def _opener(path: Path) -> _Opener | None:
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    return archive_parts if is_archive(head) else mail_parts if is_mail(head) else None
