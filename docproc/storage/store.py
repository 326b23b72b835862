"""Where the steps leave their results for one another."""

import contextlib
import mimetypes
import os
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Protocol

from docproc.core.errors import UsageError
from docproc.core.settings import Settings
from docproc.storage.faults import retried
from docproc.storage.source import is_bucket


class Item(NamedTuple):
    key: str
    size: int
    modified_s: float


class Store(Protocol):
    """Bytes under keys such as `pages/ab12/3`."""

    def put(self, key: str, data: bytes) -> None:
        """Readers see all of `data` or nothing, even if the writer is killed."""

    def get(self, key: str) -> bytes: ...

    def exists(self, key: str) -> bool: ...

    def delete(self, key: str) -> None:
        """A key that does not exist is no error."""

    def items(self, folder: str) -> Iterator[Item]: ...

    def location(self, key: str) -> str:
        """Where a person finds it."""


class FolderStore:
    def __init__(self, root: Path) -> None:
        self.root = root

    def put(self, key: str, data: bytes) -> None:
        retried(lambda: _write_whole(self.root / key, data), OSError, f"Cannot write to {self.root}")

    def get(self, key: str) -> bytes:
        return retried((self.root / key).read_bytes, OSError, f"Cannot read from {self.root}")

    def exists(self, key: str) -> bool:
        """A power cut can leave a file empty, and that page has to be read again."""
        path = self.root / key
        return retried(lambda: path.is_file() and path.stat().st_size > 0, OSError, f"Cannot read from {self.root}")

    def delete(self, key: str) -> None:
        retried(lambda: (self.root / key).unlink(missing_ok=True), OSError, f"Cannot write to {self.root}")
        for folder in Path(key).parents[:-2]:
            with contextlib.suppress(OSError):  # it is not empty
                (self.root / folder).rmdir()

    def items(self, folder: str) -> Iterator[Item]:
        for parent, _, names in os.walk(self.root / folder):
            for path in (Path(parent, name) for name in names):
                with contextlib.suppress(FileNotFoundError):
                    status = path.stat()
                    yield Item(path.relative_to(self.root).as_posix(), status.st_size, status.st_mtime)

    def location(self, key: str) -> str:
        return str(self.root.resolve() / key)


class BucketStore:
    def __init__(self, url: str, settings: Settings) -> None:
        from docproc.storage.s3 import Bucket, split_url

        name, prefix = split_url(url)
        self._bucket = Bucket(name, settings, "store")
        self._prefix = f"{prefix.strip('/')}/".lstrip("/")

    def put(self, key: str, data: bytes) -> None:
        self._bucket.put(self._prefix + key, data, mimetypes.guess_type(key)[0] or "application/octet-stream")

    def get(self, key: str) -> bytes:
        return self._bucket.get(self._prefix + key)

    def exists(self, key: str) -> bool:
        return self._bucket.find(self._prefix + key) is not None

    def delete(self, key: str) -> None:
        self._bucket.delete(self._prefix + key)

    def items(self, folder: str) -> Iterator[Item]:
        for item in self._bucket.objects(f"{self._prefix}{folder}/"):
            if not item.key.endswith("/"):
                yield Item(item.key.removeprefix(self._prefix), item.size, item.modified_s)

    def location(self, key: str) -> str:
        return f"s3://{self._bucket.name}/{self._prefix}{key}"


def open_store(settings: Settings) -> Store:
    if settings.store and is_bucket(settings.store):
        return BucketStore(settings.store, settings)
    if settings.store and "://" in settings.store:
        raise UsageError("The setting store must be a folder, or a bucket such as s3://bucket/prefix")
    return FolderStore(Path(settings.store or Path(settings.home, "store")).absolute())


def _write_whole(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
