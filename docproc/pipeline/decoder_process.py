"""One child process that reads files, and both ends of the conversation with it.

It is a plain subprocess: multiprocessing would import the user's script again, and refuses daemonic parents.
"""

import contextlib
import os
import queue
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import traceback
from pathlib import Path
from typing import IO

import msgspec
from msgspec import Struct

from docproc.core.errors import DocprocError, RejectionCode, UnreadableFileError, UsageError
from docproc.core.page import Page
from docproc.core.settings import Settings
from docproc.reading.engines import EngineChoice

_START_TIMEOUT_S = 300
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Request(Struct, frozen=True):
    path: bytes  # a file's name need not be valid Unicode
    number: int | None  # the page to read, or None to count them


class _Reply(Struct, frozen=True):
    count: int = 0
    page: Page | None = None
    rejection: tuple[RejectionCode, str] | None = None
    wrong_usage: str | None = None
    fault: str | None = None
    crash: str | None = None


class DecoderLostError(Exception):
    """The process crashed or hung, which may or may not be the file's doing."""

    def __init__(self, *, timed_out: bool, detail: str) -> None:
        super().__init__(detail)
        self.timed_out = timed_out


class DecoderProcess:
    """Starts at its first request, and again after it was lost. One thread may ask at a time."""

    def __init__(self, engine: EngineChoice, settings: Settings) -> None:
        self._setup = (engine, settings)
        self._timeout_s = settings.page_timeout_s
        self._process: subprocess.Popen[bytes] | None = None

    def ask(self, request: Request) -> tuple[int, Page | None]:
        try:
            if self._process is None or self._process.poll() is not None:
                self._start()
            reply = self._exchange(request, self._timeout_s)
        except BaseException:
            self.stop()
            raise
        if reply.rejection:
            raise UnreadableFileError(*reply.rejection)
        return reply.count, reply.page

    def kill(self) -> None:
        """Safe from any thread. The whole group goes, Tesseract included."""
        if (process := self._process) is not None and process.returncode is None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)

    def stop(self) -> None:
        self.kill()
        process, self._process = self._process, None
        if process is not None:
            with contextlib.suppress(BrokenPipeError), process:
                pass  # leaving the block closes the pipes and waits
            self._log.close()
            self._scratch.cleanup()

    def _start(self) -> None:
        self.stop()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        # Tesseract is handed pages as temporary files, which must not outlast a killed process.
        self._scratch = tempfile.TemporaryDirectory(prefix="docproc-")
        search_path = os.pathsep.join(filter(None, [str(Path(__file__).parents[2]), *sys.path]))
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, self._scratch.name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env={**os.environ, **_ONE_THREAD, "PYTHONPATH": search_path, "TMPDIR": self._scratch.name},
            start_new_session=True,  # Ctrl-C is for the parent to handle
        )
        try:
            self._exchange(self._setup, _START_TIMEOUT_S)
        except DecoderLostError as error:
            self._log.seek(0)
            output = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise DocprocError(f"A decoder process did not start ({error}). {output}") from None

    def _exchange(self, message: object, timeout_s: float) -> _Reply:
        process = self._process
        assert process and process.stdin and process.stdout
        expired = threading.Event()

        def expire() -> None:
            expired.set()
            self.kill()

        timer = threading.Timer(min(timeout_s, threading.TIMEOUT_MAX), expire)
        timer.daemon = True
        timer.start()
        try:
            _send(process.stdin, message)
            reply = msgspec.msgpack.decode(_receive(process.stdout), type=_Reply)
        except BrokenPipeError, EOFError:
            status = process.wait()
            detail = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            raise DecoderLostError(timed_out=expired.is_set(), detail=str(detail)) from None
        finally:
            timer.cancel()
        if reply.wrong_usage:
            raise UsageError(reply.wrong_usage)
        if reply.fault:
            raise DocprocError(reply.fault)
        if reply.crash:
            raise DecoderLostError(timed_out=False, detail=reply.crash)
        return reply


def _send(pipe: IO[bytes], message: object) -> None:
    data = msgspec.msgpack.encode(message)
    pipe.write(len(data).to_bytes(4) + data)
    pipe.flush()


def _receive(pipe: IO[bytes]) -> bytes:
    size = int.from_bytes(pipe.read(4))
    data = pipe.read(size)
    if not 0 < size == len(data):
        raise EOFError
    return data


def _listen(messages: queue.SimpleQueue[bytes], scratch: str) -> None:
    """The pipe closes however the parent ends. A thread sees that even while a decoder hangs."""
    with contextlib.suppress(EOFError), os.fdopen(os.dup(0), "rb") as requests:
        while True:
            messages.put(_receive(requests))
    shutil.rmtree(scratch, ignore_errors=True)
    os.killpg(os.getpid(), signal.SIGKILL)


def _failure(error: Exception) -> _Reply:
    if isinstance(error, UnreadableFileError):
        return _Reply(rejection=(error.code, error.message))
    if isinstance(error, MemoryError):
        return _Reply(crash="out of memory")
    if isinstance(error, UsageError):
        return _Reply(wrong_usage=str(error))
    if isinstance(error, DocprocError | OSError | ImportError):
        return _Reply(fault=f"Reading failed: {error}")
    return _Reply(crash=traceback.format_exception_only(error)[0].strip()[:200])


def _limit_memory(settings: Settings) -> None:
    """A small file can unpack to any size. This is room for the engine and two copies of the largest image."""
    most = 2_000_000_000 + 8_000_000 * settings.max_megapixels
    with contextlib.suppress(ValueError, OverflowError):  # a lower limit is set already, or none is wanted
        resource.setrlimit(resource.RLIMIT_DATA, (most, most))


def _serve(scratch: str) -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not get among the replies
    messages: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(messages, scratch), daemon=True).start()

    from docproc.reading.reader import Reader

    engine, settings = msgspec.msgpack.decode(messages.get(), type=tuple[EngineChoice, Settings])
    _limit_memory(settings)
    reader = Reader(engine, settings)
    _send(replies, _Reply())
    while True:
        request = msgspec.msgpack.decode(messages.get(), type=Request)
        path = Path(os.fsdecode(request.path))
        try:
            if request.number is None:
                reply = _Reply(count=reader.count_pages(path))
            else:
                reply = _Reply(page=reader.read_page(path, request.number))
        except Exception as error:
            reply = _failure(error)
        _send(replies, reply)


if __name__ == "__main__":
    _serve(sys.argv[1])
