"""Processes that each hold the models, so that understanding uses every core and a crash costs only its file."""

import contextlib
import multiprocessing
import os
import queue
import subprocess
import sys
import threading
from multiprocessing.connection import Connection
from typing import Any, Self

from docproc.core.errors import DocprocError
from docproc.core.record import Record
from docproc.core.settings import Settings
from docproc.pipeline.shard import Pins, ReadFile
from docproc.pipeline.understand import failed_file
from docproc.storage.store import Store

# Loading the models costs about as much as understanding this many pages, so fewer do not earn another worker.
_PAGES_FOR_A_WORKER = 48
_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    "TOKENIZERS_PARALLELISM": "false",
}


class ModelWorkers:
    """A context manager, safe to share between threads. The first worker starts at once, and others on demand."""

    def __init__(self, pins: Pins, settings: Settings, most: int) -> None:
        self._setup = (pins, settings)
        self._most = most
        self._processes: list[subprocess.Popen[bytes]] = []
        self._idle: queue.SimpleQueue[Connection | BaseException] = queue.SimpleQueue()
        self._lock = threading.RLock()
        self._closed = False
        self._workers = 0
        self._may_grow = False  # until a worker has loaded the models, and not onto a GPU
        self._pages_waiting = 0

    def __enter__(self) -> Self:
        self._workers = 1
        self._start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._closed = True
            self._idle.put(DocprocError("Understanding was stopped."))
            for process in self._processes:
                with process:
                    process.kill()

    def expect(self, pages: int) -> None:
        """Say that pages have been read, and will be given to `drafts`."""
        with self._lock:
            self._pages_waiting += pages
            wanted = min(self._most, 1 + self._pages_waiting // _PAGES_FOR_A_WORKER)
            while self._may_grow and self._workers < wanted:
                self._workers += 1
                self._start()

    def drafts(self, file: ReadFile, pins: Pins, store: Store) -> list[Record]:
        self.expect(-file.page_count)
        for _ in range(2):
            worker = self._take()
            try:
                worker.send((file, store))
                reply: list[Record] | DocprocError = worker.recv()
            except EOFError, OSError:
                self._start()
                continue
            self._idle.put(worker)
            if isinstance(reply, DocprocError):
                raise reply
            return reply
        return failed_file(file, pins, "the models' process died twice, perhaps for lack of memory")

    def _take(self) -> Connection:
        while True:
            worker = self._idle.get()
            if isinstance(worker, BaseException):
                self._idle.put(worker)  # for the other threads
                raise worker
            if not worker.poll():
                return worker
            self._start()  # it died while it was idle, which counts against no file

    def _start(self) -> None:
        """A plain subprocess: multiprocessing would import the user's script again."""
        with self._lock:
            if self._closed:
                return
            ours, theirs = multiprocessing.Pipe()
            with theirs:
                process = subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__, str(theirs.fileno())],
                    stdin=subprocess.PIPE,
                    stdout=2,  # standard output is for data
                    pass_fds=[theirs.fileno()],
                    env={**os.environ, **_ENVIRONMENT, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                    start_new_session=True,  # Ctrl-C is for the parent to handle
                )
            self._processes.append(process)
        threading.Thread(target=self._await_models, args=(ours,), daemon=True).start()

    def _await_models(self, worker: Connection) -> None:
        try:
            worker.send(self._setup)
            device: str | DocprocError = worker.recv()
        except EOFError, OSError:
            device = DocprocError("A worker died while it loaded the models. If memory is short, lower --workers.")
        self._idle.put(device if isinstance(device, DocprocError) else worker)
        self._may_grow = device == "cpu"
        self.expect(0)


def _serve(parent: Connection[Any, Any]) -> None:
    from docproc.networks.devices import uses_gpu
    from docproc.pipeline.models import load_models

    pins, settings = parent.recv()
    try:
        models = load_models(pins, settings)
        parent.send("cuda" if uses_gpu(settings.device) else "cpu")
        while True:
            parent.send(models.drafts(*parent.recv()))
    except DocprocError as error:
        parent.send(error)


def _end_with_parent() -> None:
    """The pipe closes however the parent ends, SIGKILL included."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with contextlib.suppress(EOFError, ConnectionError):
        _serve(Connection(int(sys.argv[1])))
