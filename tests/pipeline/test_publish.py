from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest
from msgspec.structs import replace

from docproc.pipeline.understand import draft, failed_reading
from tests.drafts import file, invoice, receipt, unreadable

COUNTS = "SELECT (SELECT count(*) FROM files), (SELECT count(*) FROM documents), (SELECT count(*) FROM booked)"


def test_publishing_again_changes_nothing(books):
    run_id = books.start()
    for key in ("shard", "shard", "another"):
        books.publish(run_id, file("a", invoice()), key=key)
    assert books.query(COUNTS) == [(1, 1, 1)]
    assert books.query("SELECT files_published FROM shards ORDER BY 1") == [(0,), (1,)]


def test_runs_at_once_double_nothing(books):
    files = [file(f"{number}", invoice(invoice_number=f"{number // 2}")) for number in range(20)]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda _: books.run(*files), range(4)))
    assert books.query(COUNTS) == [(20, 20, 10)]


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_the_run_planned_later_wins(books, order):
    runs = [books.start("old model"), books.start("new model")]
    readings = [invoice(total=None), invoice()]
    for index in order:
        books.publish(runs[index], file("a", readings[index], content="same"))
    assert books.query("SELECT run_id, status FROM current_documents") == [(runs[1], "accepted")]


def test_a_document_on_which_a_model_failed_is_booked_by_the_next_run(books):
    books.run(file("a", invoice(), failed_reading("MemoryError()"), content="same"))
    assert books.query("SELECT try_again FROM files") == [(1,)]
    books.run(file("a", invoice(), invoice(invoice_number="A-101"), content="same"))
    assert [record.status for record in books.records()] == ["accepted", "accepted"]
    assert books.query("SELECT try_again FROM files WHERE is_current") == [(0,)]


def test_a_later_run_with_the_same_models_repeats_no_row_and_still_outranks_an_earlier_one(books):
    first, old_model, last = books.start(), books.start("old"), books.start()
    books.publish(first, file("a", invoice(), content="same"))
    books.publish(last, file("a", invoice(), content="same"))
    books.publish(old_model, file("a", invoice(total="5.00"), content="same"))
    assert books.query("SELECT run_id, status FROM documents") == [(first, "accepted")]


def test_a_backfill_that_overlaps_the_nightly_run_books_one_copy_once(books):
    backfill, nightly = books.start(until=date(2026, 4, 1)), books.start()
    books.publish(nightly, file("late", invoice(), day=5))
    books.publish(backfill, file("early", invoice()))
    books.publish(nightly, file("early", invoice()))
    books.finish(nightly)
    books.finish(backfill)
    assert books.statuses() == {"early": ("accepted",), "late": ("duplicate", "duplicate")}


@pytest.mark.parametrize(
    ("killed", "following", "is_final"),
    [
        ({}, {}, True),
        ({"location": "inbox/march", "prefix": "a"}, {"retry_rejected": True}, True),
        ({"prefix": "a"}, {"prefix": "a"}, True),
        ({}, {"prefix": "a"}, False),
        ({"location": "inbox2"}, {}, False),
    ],
)
def test_a_run_finishes_only_those_before_it_whose_files_it_took(books, killed, following, is_final):
    books.publish(books.start(**killed), file("a", invoice()))
    books.run(**following)
    assert len(books.records(after=0)) == is_final


def test_a_run_that_nobody_takes_up_is_finished_after_a_day(books):
    books.publish(books.start(location="elsewhere"), file("a", invoice()))
    books.query("UPDATE shards SET published_at = '2020-01-01 00:00:00.000000'")
    books.run()
    assert len(books.records(after=0)) == 1


def archive(*members, content):
    outer, _ = file("a.zip", content=content)
    inner = []
    for name, reading in members:
        read, _ = file(name, reading)
        read = replace(read, file=outer.file.member(name, 100))
        inner.append((read, [draft(read, [1], reading, "ppocr")]))
    return (outer, []), *inner


def test_members_outlast_a_damaged_version_of_their_archive_and_are_loaded_once(books):
    members = [("booked", invoice()), ("held", invoice(invoice_number="B", total=None))]
    books.run(*archive(*members, content="first"))
    before = books.records()
    books.run(unreadable("a.zip"))
    assert books.statuses()["a.zip"] == ("rejected", "corrupt")
    assert books.records()[1:] == before
    books.run(*archive(*members, ("new", receipt(total="5.00")), content="second"))
    assert books.records()[:2] == before
    assert books.query("SELECT count(*) FROM documents WHERE source LIKE 'a.zip/%'") == [(3,)]
