import os
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from docproc.pipeline.plan import plan
from docproc.pipeline.selection import Selection
from docproc.pipeline.shard import Planned, ReadFile, load
from docproc.pipeline.sharding import divide
from docproc.storage.registry import model_folder, model_version
from docproc.storage.source import SourceFile, list_files
from docproc.storage.store import open_store
from docproc.storage.warehouse.database import Warehouse
from tests.drafts import invoice, record


@pytest.fixture
def known(tmp_path, books):
    """A file that an earlier run has published."""
    path = tmp_path / "inbox/a.pdf"
    path.parent.mkdir()
    path.write_bytes(b"first")
    publish(books, path)
    return path


def publish(books, path, **changes):
    (file,) = list_files([path], books.settings.home).files
    books.run((ReadFile(file, file.content_hash(), 1, **changes), [record(invoice(total=None))]))


def planned(books, folder, **selection):
    options = replace(books.settings, ocr_models=os.environ["DOCPROC_OCR_MODELS"])
    with Warehouse(options) as warehouse:
        manifest = plan(
            str(folder), Selection(**selection), lambda files: [files], open_store(options), warehouse, options
        )
    shards = [load(open_store(options), key, Planned) for key in manifest.shards]
    return manifest, [Path(file.source).name for shard in shards for file in shard.files]


def test_only_new_files_are_planned_with_the_models_pinned(books, known):
    known.with_name("b.pdf").write_bytes(b"first")
    known.with_name(".DS_Store").touch()
    manifest, names = planned(books, known.parent)
    assert names == ["b.pdf"]
    run = f"SELECT files_new, files_known, files_ignored, extractor FROM runs WHERE run_id = {manifest.run_id}"
    assert books.query(run) == [(1, 1, 1, model_version(model_folder(books.settings.extractor)))]


def test_a_touched_file_is_hashed_once_and_keeps_its_arrival(books, known, monkeypatch):
    arrival = books.query("SELECT arrived_at FROM files")
    os.utime(known, (1e9, 1e9))
    assert planned(books, known.parent)[1] == []
    monkeypatch.delattr(SourceFile, "content_hash")
    manifest, names = planned(books, known.parent)
    assert (names, manifest.pins, books.query("SELECT arrived_at FROM files")) == ([], None, arrival)


@pytest.mark.parametrize("content", [b"other", b"longer than before"])
def test_other_bytes_under_a_known_name_are_new(books, known, content):
    known.write_bytes(content)
    os.utime(known, (1e9, 1e9))
    assert planned(books, known.parent)[1] == ["a.pdf"]


def test_a_file_that_could_not_be_opened_is_tried_again(books, known):
    known.write_bytes(b"locked")
    publish(books, known, try_again=True)
    assert planned(books, known.parent)[1] == ["a.pdf"]


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(st.lists(st.integers(0, 10**9), max_size=200), st.integers(1, 16))
def test_shards_hold_each_file_once_and_in_order(sizes, workers):
    files = [SourceFile(b"", str(number), size) for number, size in enumerate(sizes)]
    shards = list(divide(files, workers))
    assert [file for shard in shards for file in shard] == files
    assert all(1 <= len(shard) <= 16 for shard in shards)


def test_shards_shrink_so_that_a_few_files_still_use_every_worker():
    def sizes(count):
        return [len(shard) for shard in divide([SourceFile(b"", "")] * count, workers=2)]

    assert sizes(10) == [1] * 10
    assert (sizes(1000)[0], sizes(1000)[-1]) == (16, 1)
