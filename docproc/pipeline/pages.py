"""The pages of files for `docproc ocr` and `docproc classify`, read as a run reads them, with nothing kept."""

import contextlib
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from docproc.core.page import Page
from docproc.core.settings import Settings
from docproc.pipeline.cores import worker_count
from docproc.pipeline.decoders import Decoders
from docproc.pipeline.read import read_file
from docproc.pipeline.shard import ReadFile
from docproc.reading.engines import EngineChoice
from docproc.storage.source import SourceFile
from docproc.storage.store import FolderStore


@contextlib.contextmanager
def reading(
    files: Sequence[SourceFile], engine: EngineChoice, settings: Settings
) -> Iterator[Iterator[tuple[ReadFile, Iterator[Page]]]]:
    """Starts reading at once, and gives each file in order with its pages."""
    workers = worker_count(settings)
    with contextlib.ExitStack() as stack:
        store = FolderStore(Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="docproc-"))))
        threads = ThreadPoolExecutor(workers)
        stack.callback(threads.shutdown, cancel_futures=True)
        decoders = stack.enter_context(Decoders(engine, settings, workers))
        results = threads.map(lambda file: read_file(file, store, decoders), files)
        yield ((file, file.pages(store, engine)) for file in results)
