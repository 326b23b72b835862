import os
import threading
from datetime import date
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from docproc.core.errors import UsageError
from docproc.core.record import Reason
from docproc.core.settings import Settings
from docproc.pipeline.plan import plan
from docproc.pipeline.selection import Selection, day_in, split_source
from docproc.pipeline.shard import Planned, ReadFile, load, pin_model
from docproc.pipeline.sharding import balance, divide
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
    books.run((ReadFile(file, file.content_hash(), 1, **changes), [record(invoice(total=None), path.name)]))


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
    assert books.query(run) == [(1, 1, 1, model_version(model_folder("lilt-invoices")))]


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


def test_known_files_are_taken_only_on_request(books, known):
    known.with_name("bad.pdf").write_bytes(b"")
    publish(books, known.with_name("bad.pdf"), rejection=Reason("empty", ""))
    assert planned(books, known.parent, retry_rejected=True)[1] == ["bad.pdf"]
    assert planned(books, known.parent, reprocess=True)[1] == ["a.pdf", "bad.pdf"]
    assert planned(books, known.parent, reprocess=True, prefix="a")[1] == ["a.pdf"]


def test_dates_go_by_the_folder_or_else_the_arrival_and_a_late_file_is_not_missed(books, tmp_path):
    for name in ("2026/03/16/a", "2026/03/17/b", "2026/03/18/c", "loose"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
        os.utime(tmp_path / name, (1e9, 1e9))
    manifest, names = planned(books, tmp_path, since=date(2026, 3, 17), until=date(2026, 3, 17))
    assert (names, manifest.run.files_unselected) == (["b"], 3)
    assert planned(books, tmp_path, until=date(2001, 9, 9))[1] == ["loose"]
    assert planned(books, tmp_path / "%Y/%m/%d", since=date(2026, 3, 18))[1] == ["c"]
    assert len(planned(books, tmp_path)[1]) == 4


@pytest.mark.parametrize(
    ("source", "path", "day"),
    [
        *(("in", f"in/{folder}/a.pdf", 7) for folder in ("2026-03-07", "20260307", "dt=2026-03-07", "2026/3/7")),
        ("in", "in/year=2026/month=3/day=7/a.pdf", 7),
        ("2026-03-01", "2026-03-01/2026-03-07/a.pdf", 7),
        *(("in", f"in/{path}", None) for path in ("2026/03/7.pdf", "2026/13/07/a", "2026/0307x/a", "2026-03-07.pdf")),
        ("in/%d.%m.%Y", "in/07.03.2026/a.pdf", 7),
        ("s3://bucket/scan_%Y%m%d", "s3://bucket/scan_20260307_0001.pdf", 7),
    ],
)
def test_the_day_in_a_path(source, path, day):
    assert day_in(path, split_source(source)[1]) == (day and date(2026, 3, day))


def test_half_a_date_pattern_is_refused():
    with pytest.raises(UsageError, match="each of"):
        split_source("s3://bucket/%Y/%m")


def test_a_dry_run_writes_nothing(books, tmp_path):
    (tmp_path / "a.pdf").write_bytes(b"first")
    manifest, _ = planned(books, tmp_path, dry_run=True)
    assert (len(manifest.files), list(books.path.parent.iterdir())) == (1, [])


def test_a_file_that_is_still_being_written_is_taken_whole_later(books, tmp_path):
    def write():
        with (tmp_path / "scan.pdf").open("wb", buffering=0) as file:
            while file.write(b"x") and not done.wait(0.02):
                begun.set()

    begun, done, scanner = threading.Event(), threading.Event(), threading.Thread(target=write, daemon=True)
    (tmp_path / "whole.pdf").write_bytes(b"x")
    (tmp_path / "download.pdf.part").write_bytes(b"x")
    scanner.start()
    begun.wait()
    manifest, names = planned(books, tmp_path)
    done.set()
    scanner.join()
    assert (names, manifest.run.files_unfinished, manifest.run.files_ignored) == (["whole.pdf"], 1, 1)
    assert planned(books, tmp_path)[1] == ["scan.pdf", "whole.pdf"]


def test_a_model_can_be_asked_for_by_the_version_that_a_run_recorded():
    model = pin_model("page-classifier", Settings())
    assert pin_model(model.version, Settings()) == model
    with pytest.raises(UsageError, match=model.version):
        pin_model("page-classifier@0123456789ab", Settings())


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(st.lists(st.integers(1, 3000), max_size=200), st.integers(1, 16))
def test_a_scheduler_gets_few_shards_that_differ_by_a_file_at_most(pages, most):
    files = [SourceFile(b"", str(number)).seen_before(None, "", count) for number, count in enumerate(pages)]
    shards = balance(files, most, shard_pages=250)
    loads = [sum(file.first_seen.page_count for file in shard) for shard in shards]
    assert sorted(int(file.source) for shard in shards for file in shard) == list(range(len(files)))
    assert len(shards) <= most
    assert all(shards)
    assert not pages or max(loads) - min(loads) <= max(pages)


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
