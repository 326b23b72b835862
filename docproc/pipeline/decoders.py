"""A pool of processes that read files, so that a file which crashes or hangs a decoder fails only itself."""

import contextlib
import os
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Self

from docproc.core.errors import DocprocError, UnreadableFileError
from docproc.core.page import Page
from docproc.core.settings import Settings
from docproc.pipeline.decoder_process import DecoderLostError, DecoderProcess, Request
from docproc.reading.engines import EngineChoice


class Decoders:
    """Safe to share between threads. A bad file raises UnreadableFileError; any other error is the job's."""

    def __init__(self, engine: EngineChoice, settings: Settings, workers: int) -> None:
        self.engine = engine
        self._timeout_s = settings.page_timeout_s
        self._all = [DecoderProcess(engine, settings) for _ in range(workers)]
        self._idle = list(self._all)  # a stack, so that a second process starts only when the first is busy
        self._waiting_alone = 0
        self._closed = False
        self._changed = threading.Condition()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
            while len(self._idle) < len(self._all):
                for process in self._all:
                    process.kill()
                self._changed.wait(0.1)
            for process in self._all:
                process.stop()

    def count_pages(self, path: Path) -> int:
        return self._ask(path, None)[0]

    def read_page(self, path: Path, number: int) -> Page:
        _, page = self._ask(path, number)
        assert page is not None
        return page

    def read_pages(self, path: Path, numbers: Iterable[int]) -> Iterator[Page]:
        """In order, spread over the idle processes, and never far ahead of the caller."""
        threads = ThreadPoolExecutor(len(self._all))
        pending: deque[Future[Page]] = deque()
        try:
            for number in numbers:
                pending.append(threads.submit(self.read_page, path, number))
                if len(pending) > 2 * len(self._all):
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def _ask(self, path: Path, number: int | None) -> tuple[int, Page | None]:
        request = Request(os.fsencode(Path(path).absolute()), number)
        with contextlib.suppress(DecoderLostError), self._borrow(alone=False) as process:
            return process.ask(request)
        # The neighbours may have taken the memory or the time.
        with self._borrow(alone=True) as process:
            try:
                return process.ask(request)
            except DecoderLostError as error:
                self._check_open()
                what = "Opening the file" if number is None else f"Reading page {number}"
                if error.timed_out:
                    message = f"{what} took more than {self._timeout_s:g} s, the limit (page_timeout_s)."
                    raise UnreadableFileError("timeout", message) from None
                raise UnreadableFileError("corrupt", f"{what} crashed the decoder twice ({error}).") from None

    @contextlib.contextmanager
    def _borrow(self, *, alone: bool) -> Iterator[DecoderProcess]:
        """One process; with `alone`, the others rest meanwhile."""
        needed = len(self._all) if alone else 1
        with self._changed:
            self._waiting_alone += alone
            try:
                self._changed.wait_for(
                    lambda: self._closed or (len(self._idle) >= needed and (alone or not self._waiting_alone))
                )
            finally:
                self._waiting_alone -= alone
            self._check_open()
            taken = [self._idle.pop() for _ in range(needed)]
        try:
            yield taken[0]
        finally:
            with self._changed:
                self._idle.extend(reversed(taken))
                self._changed.notify_all()

    def _check_open(self) -> None:
        if self._closed:
            raise DocprocError("Reading was stopped.")
