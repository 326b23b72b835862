import os

import pytest
from msgspec.structs import replace
from reportlab.pdfgen.canvas import Canvas

from docproc.core.config import load_settings
from docproc.core.errors import DocprocError
from docproc.core.settings import Settings
from docproc.pipeline.decoders import Decoders
from docproc.pipeline.models import Models, load_classifier
from docproc.pipeline.read import FileReader
from docproc.pipeline.shard import pin
from docproc.storage.faults import StorageError
from docproc.storage.source import list_files
from docproc.storage.store import FolderStore
from tests.drafts import codes, invoice


@pytest.fixture(scope="module")
def pins():
    return pin(load_settings())


@pytest.fixture(scope="module")
def decoders(pins):
    with Decoders(pins.engine, load_settings(), 1) as pool:
        yield pool


@pytest.fixture
def store(tmp_path):
    return FolderStore(tmp_path / "store")


def read_file(file, store, decoders):
    (read,) = FileReader(decoders, load_settings(), store.root.with_name("scratch")).read(file, store)
    return read


def write_invoices(path, *numbers):
    canvas = Canvas(str(path), invariant=True)
    for number in numbers:
        lines = ["Example Paper Ltd", "INVOICE", f"Invoice number: {number}", "Invoice date: 17 March 2026"]
        lines += ["Description Quantity Amount", "Paper 1 100.00", "VAT 19.00", "Total due EUR 119.00", "Page 1 of 1"]
        for row, line in enumerate(lines):
            canvas.drawString(70, 780 - 40 * row, line)
        canvas.showPage()
    canvas.save()


@pytest.fixture
def listed(tmp_path):
    write_invoices(tmp_path / "a.pdf", "OLD-1")
    return list_files([tmp_path / "a.pdf"], ".docproc").files[0]


class Meddling(FolderStore):
    """Changes the source when the cache is consulted, which is between hashing a file and decoding it."""

    def __init__(self, root, meddle, times):
        super().__init__(root)
        self.meddle, self.times = meddle, times

    def exists(self, key):
        if self.times:
            self.times -= 1
            self.meddle(self.times)
        return super().exists(key)


def test_a_file_that_changed_since_the_plan_is_read_as_it_is_now(listed, store, decoders):
    write_invoices(listed.path, "NEW-1", "NEW-2")
    os.utime(listed.path, (1e9, 1e9))
    read = read_file(listed, store, decoders)
    assert (read.page_count, read.file.size, read.file.arrival.year) == (2, listed.path.stat().st_size, 2001)


def test_a_file_replaced_while_it_is_read_leaves_no_page_under_the_old_hash(listed, store, decoders, pins):
    old_hash = listed.content_hash()
    read = read_file(listed, Meddling(store.root, lambda _: write_invoices(listed.path, "NEWER-1"), 1), decoders)
    assert read.content_hash == listed.content_hash()
    assert "NEWER-1" in next(read.pages(store, pins.engine)).text
    assert not list(store.root.rglob(old_hash))


@pytest.mark.parametrize("cause", ["kept changing", "could not be opened"])
def test_a_file_that_keeps_changing_or_vanishes_is_left_for_the_next_run(listed, store, decoders, cause):
    def meddle(turn):
        write_invoices(listed.path, "X" * turn) if cause == "kept changing" else listed.path.unlink()

    read = read_file(listed, Meddling(store.root, meddle, 9), decoders)
    assert (read.try_again, read.content_hash, cause in read.rejection.message) == (True, None, True)


def test_a_huge_file_is_refused_without_being_hashed(listed, store, decoders):
    os.truncate(listed.path, 10**12)
    read = read_file(listed, store, decoders)
    assert (read.rejection.code, read.content_hash, read.try_again) == ("too_large", None, False)


def test_a_file_that_timed_out_is_not_known_by_its_bytes(listed, store, pins):
    with Decoders(pins.engine, replace(load_settings(), page_timeout_s=1e-6), 1) as hasty:
        read = read_file(listed, store, hasty)
    assert (read.rejection.code, read.content_hash) == ("timeout", None)


def test_a_fault_of_the_store_is_not_blamed_on_the_file(listed, store, decoders):
    store.root.write_text("a file where the folder should be")
    with pytest.raises(StorageError):
        read_file(listed, store, decoders)


def test_a_document_that_breaks_the_extractor_goes_to_review_alone(listed, store, decoders, pins, monkeypatch):
    def extract(self, pages, vendors):
        assert not any(page.image for page in pages)
        return 1 / 0 if "B-2" in pages[0].text else invoice()

    write_invoices(listed.path, "A-1", "B-2", "C-3")
    monkeypatch.setattr("docproc.extraction.extractor.Extractor.read", extract)
    drafts = Models(pins, Settings()).drafts(read_file(listed, store, decoders), store)
    assert [(draft.pages, codes(draft)) for draft in drafts] == [((1,), []), ((2,), ["processing_error"]), ((3,), [])]


def test_a_damaged_page_in_the_cache_sends_its_whole_file_to_review(listed, store, decoders, pins):
    write_invoices(listed.path, "A-1", "B-2")
    read = read_file(listed, store, decoders)
    next(store.root.glob("pages/*/*/*/2")).write_bytes(b"")
    (draft,) = Models(pins, Settings()).drafts(read, store)
    assert (draft.pages, codes(draft)) == ((1, 2), ["processing_error"])


def test_a_model_that_changed_after_it_was_pinned_is_refused(pins):
    with pytest.raises(DocprocError, match="changed after the run began"):
        load_classifier(replace(pins.classifier, version="an earlier one"), Settings())
