"""The second step: put the pages of each file in the page cache. No later step opens a source."""

import contextlib
import functools
import os
import stat
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec.structs import replace

from docproc.core.errors import UnreadableFileError
from docproc.core.record import Reason
from docproc.core.settings import Settings
from docproc.pipeline.containers.unpack import Member, Unpacker, check_size, is_container
from docproc.pipeline.cores import in_threads, worker_count
from docproc.pipeline.decoders import Decoders
from docproc.pipeline.page_cache import is_cached, read_cached
from docproc.pipeline.shard import Planned, Read, ReadFile, load, save
from docproc.storage.faults import retried
from docproc.storage.source import SourceFile, hash_of
from docproc.storage.store import Item, Store

_ATTEMPTS = 3


class _ChangedError(Exception):
    pass


def read(
    key: str, store: Store, reader: FileReader, on_file: Callable[[], object] = lambda: None, threads: int = 1
) -> int:
    """Returns the shard's number of pages."""
    started = time.monotonic()
    planned = load(store, key, Planned)
    files: list[ReadFile] = []
    for outcomes in in_threads(lambda file: reader.read(file, store), planned.files, threads):
        files += outcomes
        on_file()
    save(store, key, Read(planned.pins, files, time.monotonic() - started))
    return sum(file.page_count for file in files)


def scratch_folder(settings: Settings) -> Path:
    """Where a run keeps downloads and members while it reads them."""
    return Path(settings.home).absolute() / "scratch"


class FileReader:
    """Safe to share between threads."""

    def __init__(self, decoders: Decoders, settings: Settings, scratch: Path) -> None:
        self._decoders, self._settings, self._scratch = decoders, settings, scratch

    def read(self, file: SourceFile, store: Store) -> list[ReadFile]:
        """The file itself, and after it the members if it is an archive or a mail."""
        seen, version = file.first_seen, self._decoders.engine.version
        if seen and seen.content_hash and seen.page_count:  # noqa: SIM102
            if is_cached(store, seen.content_hash, version, seen.page_count):
                return [ReadFile(file, seen.content_hash, seen.page_count)]
        return self._read_object(file, store) if file.is_in_bucket else self._read_file(file, store)

    def _read_object(self, file: SourceFile, store: Store) -> list[ReadFile]:
        from docproc.storage.bucket_source import download
        from docproc.storage.s3 import ObjectUnavailableError

        with self._scratch_folder() as folder:
            try:
                file = download(file, folder / "object", self._settings)
                check_size(file.size, self._settings)
            except ObjectUnavailableError as error:
                return [_for_the_next_run(file, f"It could not be downloaded ({error})")]
            except UnreadableFileError as error:
                return [ReadFile(file, rejection=Reason(error.code, error.message))]
            return self._read_content(file, folder / "object", store)

    def _read_file(self, file: SourceFile, store: Store) -> list[ReadFile]:
        cause = "It kept changing while it was read"
        for _ in range(_ATTEMPTS):
            try:
                return self._read_unchanged(file, store)
            except _ChangedError:
                continue
            except OSError as error:  # the store's faults are of another type
                cause = f"It could not be opened ({error.strerror})"
                break
        return [_for_the_next_run(file, cause)]

    def _read_unchanged(self, file: SourceFile, store: Store) -> list[ReadFile]:
        status = file.path.stat()
        file = file.as_of(status)
        if not stat.S_ISREG(status.st_mode):  # opening a pipe would wait for ever
            return [ReadFile(file, rejection=Reason("unsupported", "It is a pipe, a socket or a device, not a file."))]

        def check_unchanged() -> None:
            if _identity(file.path.stat()) != _identity(status):
                raise _ChangedError

        outcomes = self._read_content(file, file.path, _Guarded(store, check_unchanged))
        check_unchanged()
        return outcomes

    def _read_content(self, file: SourceFile, path: Path, store: Store) -> list[ReadFile]:
        try:
            if is_container(path):
                return self._read_container(file, path, store)
            self._decoders.count_pages(path)  # refuses a huge file before minutes go into hashing it
            content_hash = hash_of(path)
            return [ReadFile(file, content_hash, read_cached(path, content_hash, self._decoders, store))]
        except UnreadableFileError as error:
            # With no hash, touching the file has it read again, as after raising a limit.
            known_as = None if error.code in ("too_large", "timeout") else hash_of(path)
            return [ReadFile(file, known_as, rejection=Reason(error.code, error.message))]

    def _read_container(self, file: SourceFile, path: Path, store: Store) -> list[ReadFile]:
        def read_member(member: Member) -> list[ReadFile]:
            inner = file.member(member.name, member.size)
            if isinstance(member.content, UnreadableFileError):
                return [ReadFile(inner, rejection=Reason(member.content.code, member.content.message))]
            return self._read_content(inner, member.content, store)

        with self._scratch_folder() as folder:
            unpacker = Unpacker(folder, self._settings)
            outcomes = in_threads(read_member, unpacker.unpack(path), worker_count(self._settings))
            return [ReadFile(file, hash_of(path), ignored=unpacker.ignored), *(each for (each,) in outcomes)]

    @contextlib.contextmanager
    def _scratch_folder(self) -> Iterator[Path]:
        create = functools.partial(tempfile.TemporaryDirectory, dir=self._scratch, ignore_cleanup_errors=True)
        with retried(create, OSError, f"Cannot write to {self._scratch}") as folder:
            yield Path(folder)


def _for_the_next_run(file: SourceFile, cause: str) -> ReadFile:
    reason = Reason("corrupt", f"{cause}. The next run tries it again.")
    return ReadFile(replace(file, stamp=""), rejection=reason, try_again=True)


def _identity(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class _Guarded:
    """A store that checks before each write, so that no page is cached under the hash of other bytes."""

    def __init__(self, store: Store, check: Callable[[], None]) -> None:
        self._store, self._check = store, check

    def put(self, key: str, data: bytes) -> None:
        self._check()
        self._store.put(key, data)

    def get(self, key: str) -> bytes:
        return self._store.get(key)

    def exists(self, key: str) -> bool:
        return self._store.exists(key)

    def delete(self, key: str) -> None:
        self._store.delete(key)

    def items(self, folder: str) -> Iterator[Item]:
        return self._store.items(folder)

    def location(self, key: str) -> str:
        return self._store.location(key)
