"""Runs `read` and `understand` over shards on this machine's cores."""

import contextlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Self

from docproc.core.record import Record
from docproc.core.settings import Settings
from docproc.pipeline.cores import worker_count
from docproc.pipeline.decoders import Decoders
from docproc.pipeline.model_workers import ModelWorkers
from docproc.pipeline.read import FileReader, read
from docproc.pipeline.shard import Pins, ReadFile
from docproc.pipeline.understand import understand
from docproc.storage.store import Store

_SHARDS_FOR_A_WORKER = 4  # in flight


class Shard(NamedTuple):
    key: str
    store: Store


class Runner:
    """A context manager. Threads here only wait for the processes that do the work; leaving it ends them all.

    With `in_process`, the models stay loaded in this process for the next runner.
    """

    def __init__(
        self,
        pins: Pins,
        settings: Settings,
        scratch: Path,
        *,
        in_process: bool = False,
        on_read: Callable[[], object] = lambda: None,
    ) -> None:
        workers = worker_count(settings)
        self._settings, self._on_read = settings, on_read
        self._most_in_flight = _SHARDS_FOR_A_WORKER * workers
        self._decoders = Decoders(pins.engine, settings, workers)
        self._reader = FileReader(self._decoders, settings, scratch)
        self._model_workers = None if in_process else ModelWorkers(pins, settings, workers)
        # One more than the decoders, so that hashing and storing leave none of them idle.
        self._reading = ThreadPoolExecutor(workers + 1)
        self._understanding = ThreadPoolExecutor(1 if in_process else workers)
        self._in_flight: deque[Future[Shard]] = deque()
        self._waiting: Iterator[Shard] = iter(())
        self._stack = contextlib.ExitStack()
        self.has_read_pages = False

    def __enter__(self) -> Self:
        # In reverse on leaving: the processes end first, which frees the threads.
        self._stack.callback(self._reading.shutdown, cancel_futures=True)
        self._stack.callback(self._understanding.shutdown, cancel_futures=True)
        self._stack.enter_context(self._decoders)
        if self._model_workers:
            self._stack.enter_context(self._model_workers)
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def start(self, shards: Iterable[Shard]) -> None:
        self._waiting = iter(shards)
        self._top_up()

    @property
    def is_busy(self) -> bool:
        return bool(self._in_flight)

    def next_in_order(self) -> Shard:
        shard = self._in_flight.popleft().result()
        self._top_up()
        return shard

    def completed(self, timeout_s: float) -> list[Shard]:
        """The shards that are understood by now, after waiting this long at most for one."""
        done, _ = wait(self._in_flight, timeout_s, FIRST_COMPLETED)
        self._in_flight = deque(future for future in self._in_flight if future not in done)
        self._top_up()
        return [future.result() for future in done]

    def _top_up(self) -> None:
        for shard in islice(self._waiting, self._most_in_flight - len(self._in_flight)):
            outcome: Future[Shard] = Future()
            self._reading.submit(self._read, shard, outcome)
            self._in_flight.append(outcome)

    def _read(self, shard: Shard, outcome: Future[Shard]) -> None:
        with _failing(outcome):
            pages = read(*shard, self._reader, self._on_read)
            if pages:
                self.has_read_pages = True
            if self._model_workers:
                self._model_workers.expect(pages)
            self._understanding.submit(self._understand, shard, outcome)

    def _understand(self, shard: Shard, outcome: Future[Shard]) -> None:
        with _failing(outcome):
            if self._model_workers:
                understand(*shard, self._model_workers.drafts, worker_count(self._settings))
            else:
                understand(*shard, self._drafts_here)
            outcome.set_result(shard)

    def _drafts_here(self, file: ReadFile, pins: Pins, store: Store) -> list[Record]:
        from docproc.pipeline.models import load_models

        return load_models(pins, self._settings).drafts(file, store)


@contextlib.contextmanager
def _failing(outcome: Future[Shard]) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        outcome.set_exception(error)
