import pytest

from docproc.storage.faults import StorageError, retried
from docproc.storage.store import FolderStore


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
