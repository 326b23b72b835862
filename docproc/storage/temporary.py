"""Folders for what is derived from documents and must not outlast its process."""

import contextlib
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from docproc.storage.faults import retried

# `read` returns when its pipe closes, which it does however this process ends, SIGKILL included.
_JANITOR = 'read line; command -p rm -rf -- "$0"'


@contextlib.contextmanager
def temporary_folder(parent: Path | None = None) -> Iterator[Path]:
    """Only its user can read it. The parent is the system's temporary folder unless it is given."""

    def create() -> Path:
        if parent:
            parent.mkdir(parents=True, exist_ok=True)
        return Path(tempfile.mkdtemp(prefix="docproc-", dir=parent))

    folder = retried(create, OSError, f"Cannot write to {parent or 'the temporary folder'}")
    janitor = subprocess.Popen(
        ["/bin/sh", "-c", _JANITOR, folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        yield folder
    finally:
        janitor.communicate(b"\n")
