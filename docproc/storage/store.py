"""Where the steps leave their results for one another."""

import uuid
from pathlib import Path
from typing import Protocol

from docproc.core.settings import Settings
from docproc.storage.faults import retried


class Store(Protocol):
    """Bytes under keys such as `pages/ab12/3`."""

    def put(self, key: str, data: bytes) -> None:
        """Readers see all of `data` or nothing, even if the writer is killed."""

    def get(self, key: str) -> bytes: ...

    def exists(self, key: str) -> bool: ...

    def delete(self, key: str) -> None:
        """A key that does not exist is no error."""


class FolderStore:
    def __init__(self, root: Path) -> None:
        self.root = root

    def put(self, key: str, data: bytes) -> None:
        retried(lambda: _write_whole(self.root / key, data), OSError, f"Cannot write to {self.root}")

    def get(self, key: str) -> bytes:
        return retried((self.root / key).read_bytes, OSError, f"Cannot read from {self.root}")

    def exists(self, key: str) -> bool:
        return retried((self.root / key).is_file, OSError, f"Cannot read from {self.root}")

    def delete(self, key: str) -> None:
        retried(lambda: (self.root / key).unlink(missing_ok=True), OSError, f"Cannot write to {self.root}")


def open_store(settings: Settings) -> Store:
    return FolderStore(Path(settings.home).absolute() / "store")


def _write_whole(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
