"""The second step: put the pages of each file in the page cache. No later step opens a source."""

import os
import stat
from collections.abc import Callable

from docproc.core.errors import UnreadableFileError
from docproc.core.record import Reason
from docproc.pipeline.decoders import Decoders
from docproc.pipeline.page_cache import read_cached
from docproc.pipeline.shard import Planned, Read, ReadFile, load, save
from docproc.storage.source import SourceFile
from docproc.storage.store import Store

_ATTEMPTS = 3


class _ChangedError(Exception):
    pass


def read(key: str, store: Store, decoders: Decoders, on_file: Callable[[], object] = lambda: None) -> int:
    """Returns the shard's number of pages."""
    planned = load(store, key, Planned)
    files = []
    for file in planned.files:
        files.append(read_file(file, store, decoders))
        on_file()
    save(store, key, Read(planned.pins, files))
    return sum(file.page_count for file in files)


def read_file(file: SourceFile, store: Store, decoders: Decoders) -> ReadFile:
    cause = "It kept changing while it was read"
    for _ in range(_ATTEMPTS):
        try:
            return _read_unchanged(file, store, decoders)
        except _ChangedError:
            continue
        except OSError as error:  # the store's faults are of another type
            cause = f"It could not be opened ({error.strerror})"
            break
    return ReadFile(file, rejection=Reason("corrupt", f"{cause}. The next run tries it again."), try_again=True)


def _read_unchanged(file: SourceFile, store: Store, decoders: Decoders) -> ReadFile:
    status = file.path.stat()
    file = file.as_of(status)
    if not stat.S_ISREG(status.st_mode):  # opening a pipe would wait for ever
        return ReadFile(file, rejection=Reason("unsupported", "It is a pipe, a socket or a device, not a file."))

    def check_unchanged() -> None:
        if _identity(file.path.stat()) != _identity(status):
            raise _ChangedError

    try:
        decoders.count_pages(file.path)  # refuses a huge file before minutes go into hashing it
        content_hash = file.content_hash()
        return ReadFile(
            file, content_hash, read_cached(file.path, content_hash, decoders, _Guarded(store, check_unchanged))
        )
    except UnreadableFileError as error:
        # With no hash, touching the file has it read again, as after raising a limit.
        known_as = None if error.code in ("too_large", "timeout") else file.content_hash()
        return ReadFile(file, known_as, rejection=Reason(error.code, error.message))
    finally:
        check_unchanged()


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
