"""The pages of files for `docproc ocr` and `docproc classify`, read as a run reads them, with nothing kept."""

import contextlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from docproc.core.page import Page
from docproc.core.settings import Settings
from docproc.pipeline.cores import worker_count
from docproc.pipeline.decoders import Decoders
from docproc.pipeline.read import FileReader
from docproc.pipeline.shard import ReadFile
from docproc.reading.engines import EngineChoice
from docproc.storage.source import SourceFile
from docproc.storage.store import FolderStore
from docproc.storage.temporary import temporary_folder


@contextlib.contextmanager
def reading(
    files: Sequence[SourceFile], engine: EngineChoice, settings: Settings
) -> Iterator[Iterator[tuple[ReadFile, Iterator[Page]]]]:
    """Starts reading at once, and gives each file in order with its pages. Members stand for their archive or mail."""
    workers = worker_count(settings)
    with contextlib.ExitStack() as stack:
        store = FolderStore(stack.enter_context(temporary_folder()))
        threads = ThreadPoolExecutor(workers)
        stack.callback(threads.shutdown, cancel_futures=True)
        reader = FileReader(stack.enter_context(Decoders(engine, settings, workers)), settings, store.root)
        results = threads.map(lambda file: reader.read(file, store), files)
        yield ((file, file.pages(store, engine)) for outcomes in results for file in outcomes[1:] or outcomes)
