import subprocess
import sys
from pathlib import Path

import pytest

from docproc.storage.faults import StorageError, retried
from docproc.storage.store import FolderStore
from tests.servers import wait_until


def test_put_get_and_delete(tmp_path):
    store = FolderStore(tmp_path)
    store.put("a/b", b"old")
    store.put("a/b", b"new")
    assert (store.get("a/b"), store.exists("a/b"), store.exists("a")) == (b"new", True, False)
    store.delete("a/b")
    store.delete("a/b")
    assert list((tmp_path / "a").iterdir()) == []


def test_a_lasting_fault_fails_the_job(tmp_path):
    (tmp_path / "store").write_text("a file where the folder should be")
    with pytest.raises(StorageError, match="Cannot write to"):
        FolderStore(tmp_path / "store").put("a/b", b"")


def test_a_passing_fault_is_retried():
    divisors = iter([0, 2])
    assert retried(lambda: 6 / next(divisors), ZeroDivisionError, "") == 3


def test_a_page_that_a_power_cut_left_empty_is_missing(tmp_path):
    (tmp_path / "page").touch()
    assert not FolderStore(tmp_path).exists("page")


def test_a_temporary_folder_goes_even_after_sigkill():
    script = """
from docproc.storage.temporary import temporary_folder
with temporary_folder() as folder:
    (folder / "page").write_text("words")
    print(folder, flush=True)
    input()
"""
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        folder = Path(process.stdout.readline().decode().strip())
        assert (folder / "page").exists()
        process.kill()
    wait_until(lambda: not folder.exists(), "the folder to go", 60)
