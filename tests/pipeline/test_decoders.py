import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from docproc.core.errors import DocprocError, UnreadableFileError, UsageError
from docproc.core.settings import Settings
from docproc.pipeline.decoders import Decoders
from docproc.pipeline.page_cache import load_page, read_cached
from docproc.reading.engines import choose_engine
from docproc.storage.store import FolderStore
from tests.reading.sheets import WORDS, draw_rows, encoded, pdf, scan, texts

# Runs at the start of every decoder process, and makes PDFium fail as a file's name says.
SABOTAGE = """
import ctypes, errno, os, pathlib, signal, sys, time

if "docproc.pipeline.decoder_process" in sys.orig_argv:
    import resource, pypdfium2

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    real = pypdfium2.PdfDocument

    def sabotaged(path):
        tries = path.with_suffix(".tries")
        first = not tries.exists()
        with tries.open("a") as file:
            print(os.getpid(), file=file)
        print("noise on standard output", flush=True)
        if path.stem == "segfault":
            ctypes.string_at(0)
        if path.stem == "killed-once" and first:
            os.kill(os.getpid(), signal.SIGKILL)
        if path.stem == "hang":
            ctypes.CDLL(None).sleep(600)
        if path.stem == "greedy":
            bytes(5_000_000_000)
        if path.stem == "full-disk":
            raise OSError(errno.ENOSPC, "No space left on device")
        if path.stem == "slow":
            time.sleep(1.5)
            path.with_suffix(".done").touch()
        if path.stem == "needs-room" and not path.with_name("slow.done").exists():
            os.kill(os.getpid(), signal.SIGKILL)
        assert "torch" not in sys.modules
        return real(path)

    pypdfium2.PdfDocument = sabotaged
"""


@pytest.fixture
def file(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(SABOTAGE)
    monkeypatch.syspath_prepend(tmp_path)

    def file(name, data=None):
        path = tmp_path / f"{name}.pdf"
        path.write_bytes(data or pdf())
        return path

    return file


def decoders(workers=2, **options):
    settings = Settings(**{"ocr_models": os.environ["DOCPROC_OCR_MODELS"]} | options)
    return Decoders(choose_engine(settings), settings, workers)


def tries(path):
    log = path.with_suffix(".tries")
    return [int(pid) for pid in log.read_text().split()] if log.exists() else []


def running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_until(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.02)
    pytest.fail("It never happened")


def numbered(count):
    return pdf(*(lambda canvas, n=n: draw_rows(canvas, [f"Sheet {n + 1}"]) for n in range(count)))


def test_pages_come_in_order_from_processes_that_start_late_and_end_with_the_pool(file):
    path, before = file("long", numbered(9)), psutil.Process().children()
    with decoders() as pool:
        assert psutil.Process().children() == before
        assert [page.text for page in pool.read_pages(path, range(1, 10))] == [f"Sheet {n}" for n in range(1, 10)]
    assert len(set(tries(path))) == 2
    assert not any(map(running, tries(path)))


@pytest.mark.parametrize(
    ("name", "code", "timeout_s"), [("segfault", "corrupt", 180), ("greedy", "corrupt", 180), ("hang", "timeout", 1.5)]
)
def test_a_crash_or_hang_is_tried_twice_and_fails_only_its_file(file, name, code, timeout_s):
    bad, good = file(name), file("good")
    with decoders(page_timeout_s=timeout_s) as pool, ThreadPoolExecutor(2) as threads:
        failing, fine = (threads.submit(pool.read_page, path, 1) for path in (bad, good))
        assert failing.exception().code == code
        assert texts(fine.result()) == texts(pool.read_page(good, 1)) == WORDS
        assert len(tries(bad)) == 2
        assert not any(map(running, tries(bad)))


def test_one_kill_for_memory_is_not_held_against_the_file(file):
    with decoders() as pool:
        assert texts(pool.read_page(file("killed-once"), 1)) == WORDS


def test_the_second_try_waits_until_it_is_alone(file):
    slow = file("slow")
    with decoders() as pool, ThreadPoolExecutor(1) as threads:
        neighbour = threads.submit(pool.count_pages, slow)
        wait_until(lambda: tries(slow))
        assert pool.count_pages(file("needs-room")) == neighbour.result() == 1


def test_a_refusal_is_not_tried_again(file):
    cut = file("cut", pdf()[:500])
    with decoders() as pool, pytest.raises(UnreadableFileError, match="cut short"):
        pool.count_pages(cut)
    assert len(tries(cut)) == 1


def test_a_fault_of_the_machine_fails_the_job(file):
    with decoders() as pool, pytest.raises(DocprocError, match="No space") as error:
        pool.count_pages(file("full-disk"))
    assert not isinstance(error.value, UnreadableFileError)


def test_a_process_that_cannot_start_fails_the_job(file, tmp_path):
    (tmp_path / "cv2.py").write_text("raise ImportError('libGL is missing')")
    with decoders() as pool, pytest.raises(DocprocError, match=r"did not start.*libGL") as error:
        pool.count_pages(file("good"))
    assert not isinstance(error.value, UnreadableFileError)


@pytest.mark.parametrize("damaged", ["det/inference.onnx", "rec/inference.onnx", "rec/inference.yml"])
def test_damaged_models_fail_the_job(file, tmp_path, damaged):
    models = shutil.copytree(os.environ["DOCPROC_OCR_MODELS"], tmp_path / "models")
    (models / damaged).write_text("not found")
    with decoders(ocr_models=str(models)) as pool, pytest.raises(UsageError, match=damaged):
        pool.read_page(file("scan", encoded(scan(), "PNG")), 1)


def test_a_tesseract_that_cannot_work_fails_the_job(file, tmp_path, monkeypatch):
    with decoders(ocr_engine="tesseract") as pool, pytest.raises(DocprocError, match="Tesseract") as error:
        monkeypatch.setenv("TESSDATA_PREFIX", str(tmp_path))
        pool.read_page(file("scan", encoded(scan(), "PNG")), 1)
    assert not isinstance(error.value, UnreadableFileError)


def test_a_name_that_is_not_unicode(file):
    with decoders() as pool:
        assert pool.count_pages(file(os.fsdecode(b"re\xe7u"))) == 1


SCRIPT = """
import multiprocessing, os, pathlib, sys
from docproc.core.settings import Settings
from docproc.pipeline.decoders import Decoders
from docproc.reading.engines import choose_engine

multiprocessing.current_process().daemon = True  # as in a Celery worker
settings = Settings(ocr_models=os.environ["DOCPROC_OCR_MODELS"])
try:
    with Decoders(choose_engine(settings), settings, 2) as pool:
        path = pathlib.Path(sys.argv[1])
        print(len(list(pool.read_pages(path, range(1, pool.count_pages(path) + 1)))))
except KeyboardInterrupt:
    print("interrupted")
"""


def start_script(path):
    script = path.with_name("script.py")
    script.write_text(SCRIPT)
    return subprocess.Popen([sys.executable, script, path], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_a_daemonic_script_without_a_main_guard_can_read(file):
    assert start_script(file("two", numbered(2))).communicate(timeout=60) == ("2\n", "")


@pytest.mark.parametrize(("stop", "output"), [(signal.SIGKILL, ""), (signal.SIGINT, "interrupted\n")])
def test_a_hung_decoder_ends_with_its_parent(file, stop, output):
    path = file("hang")
    parent = start_script(path)
    wait_until(lambda: tries(path))
    parent.send_signal(stop)
    assert parent.communicate(timeout=60) == (output, "")
    wait_until(lambda: not any(map(running, tries(path))))


def test_the_cache_reads_only_what_it_lacks(file, tmp_path):
    store = FolderStore(tmp_path / "store")
    with decoders() as pool:
        assert read_cached(file("first", numbered(2)), "abc", pool, store) == 2
        # Another file under the same hash shows which pages are read again.
        assert read_cached(file("second", pdf(draw_rows, draw_rows, draw_rows)), "abc", pool, store) == 3
        cached = [load_page(store, "abc", pool.engine.version, number) for number in (1, 2, 3)]
        assert [texts(page) for page in cached] == [["Sheet", "1"], ["Sheet", "2"], WORDS]
        assert cached[0] == pool.read_page(tmp_path / "first.pdf", 1)
