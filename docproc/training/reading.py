"""Reading for training: the pipeline's own decoders and page cache, so that a model learns from what it will see."""

import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rich.console import Console
from rich.progress import track

from docproc.core.errors import UnreadableFileError, UsageError
from docproc.core.page import Page
from docproc.core.settings import Settings
from docproc.pipeline.cores import worker_count
from docproc.pipeline.decoders import Decoders
from docproc.pipeline.page_cache import load_page, read_cached
from docproc.reading.engines import choose_engine
from docproc.storage.store import FolderStore


def read_files(paths: Sequence[Path], settings: Settings, skip_unreadable: bool = False) -> list[tuple[Page, ...]]:
    engine = choose_engine(settings)
    store = FolderStore(Path(settings.home) / "store")
    workers = worker_count(settings)
    with Decoders(engine, settings, workers) as decoders, ThreadPoolExecutor(workers) as threads:

        def read(path: Path) -> tuple[Page, ...]:
            content_hash = hashlib.sha256(path.read_bytes()).hexdigest()
            try:
                count = read_cached(path, content_hash, decoders, store)
            except UnreadableFileError as error:
                if skip_unreadable:
                    return ()
                raise UsageError(f"{path} cannot be learnt from. {error.message}") from error
            return tuple(load_page(store, content_hash, engine.version, number) for number in range(1, count + 1))

        results = threads.map(read, paths)
        return list(track(results, f"Reading with {engine.name}", len(paths), console=Console(stderr=True)))
