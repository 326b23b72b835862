import contextlib
import os
import shutil
import signal
import sqlite3
import time

import psutil
import pytest


def wait_for(condition, process):
    while not (found := condition()):
        assert process.poll() is None, process.communicate()
        time.sleep(0.01)
    return found


def files_published(shell):
    with contextlib.suppress(sqlite3.OperationalError):
        uri = f"file:{shell.home}/warehouse.db?mode=rw"
        with contextlib.closing(sqlite3.connect(uri, uri=True)) as connection:
            return connection.execute("SELECT count(*) FROM files").fetchone()[0]


def children(process, module=""):
    with contextlib.suppress(psutil.NoSuchProcess):
        return [child for child in psutil.Process(process.pid).children() if module in " ".join(child.cmdline())]


def assert_all_end(processes):
    assert processes
    for _ in range(600):
        with contextlib.suppress(psutil.NoSuchProcess):
            if not any(child.is_running() and child.status() != psutil.STATUS_ZOMBIE for child in processes):
                return
        time.sleep(0.05)
    pytest.fail(f"Still running: {processes}")


def test_a_killed_run_leaves_no_process_and_started_again_gives_the_same_rows(office):
    shell = office.with_home("killed")
    with shell.start("run", "inbox") as run:
        wait_for(lambda: files_published(shell), run)
        workers = children(run)
        run.kill()
    assert_all_end(workers)
    assert 0 < len(shell.json_lines("export")) < len(office.records)

    shell("run", "inbox")
    assert shell.json_lines("export") == office.records


def test_a_killed_model_worker_costs_nothing(office):
    shell = office.with_home("worker killed")
    shutil.copytree(office.home / "store", shell.home / "store")  # spares the OCR
    with shell.start("run", "inbox", "--workers", "1") as run:
        wait_for(lambda: files_published(shell), run)
        (worker,) = children(run, "model_workers")
        worker.kill()
        run.communicate()
    assert run.returncode == 0
    assert shell.json_lines("export") == office.records


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_ends_quietly_and_rejects_nothing(office, interruption):
    shell = office.with_home(interruption.name)
    with shell.start("run", "inbox") as run:
        wait_for(lambda: children(run, "decoder_process"), run)
        workers = children(run)
        os.killpg(run.pid, interruption)  # the whole group, as a terminal does
        _, messages = run.communicate()
    assert (run.returncode, "Traceback" in messages) == (128 + interruption, False)
    assert_all_end(workers)
    assert not list(shell.home.glob("store/shards/*"))
    assert shell.json_lines("export") == []
