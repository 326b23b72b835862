"""What an export takes: by status, by date, and after a cursor."""

from datetime import date

import pytest

from docproc.core.record import Status
from docproc.storage.warehouse.changes import last_change
from tests.drafts import DOUBT, file, invoice, receipt, unreadable


@pytest.fixture
def news(books):
    """Each call is a night's export."""
    cursor = 0

    def export():
        nonlocal cursor
        records, cursor = books.records(after=cursor), books.write(last_change)
        return {record.source: record.status for record in records}

    return export


def test_a_cursor_gives_each_record_once(books, news):
    books.run(file("a", invoice()), unreadable("b"))
    assert news() == {"a": "accepted", "b": "rejected"}
    books.run()
    assert news() == {}
    books.run(file("c", receipt(total="5.00")), file("copy", invoice()))
    assert news() == {"c": "accepted", "copy": "duplicate"}


def test_a_booking_that_a_later_shard_takes_back_is_never_exported(books, news):
    run_id = books.start()
    books.publish(run_id, file("late", invoice(), day=5))
    assert news() == {}
    books.publish(run_id, file("early", invoice()))
    books.finish(run_id)
    assert news() == {"early": "accepted", "late": "duplicate"}


def test_a_run_that_finishes_after_a_later_one_is_not_missed(books, news):
    slow = books.start(location="elsewhere")
    books.publish(slow, file("slow", invoice()))
    books.run(file("quick", receipt(total="5.00")))
    assert news() == {"quick": "accepted"}
    books.finish(slow)
    assert news() == {"slow": "accepted"}


def test_a_cursor_is_not_used_twice_when_its_only_record_changes(books, news):
    books.run(file("poor", invoice(doubts=(DOUBT,))))
    assert news() == {"poor": "review"}
    books.run(file("clean", invoice()))
    assert news() == {"poor": "duplicate", "clean": "accepted"}


def test_a_reprocessing_exports_only_what_it_changes(books, news):
    def read(**changes):
        readings = {name: invoice(invoice_number=name, **changes.get(name, {})) for name in "abc"}
        books.run(*(file(name, reading, content=name) for name, reading in readings.items()), reprocess=True)

    read(b={"total": None})
    news()
    read(c={"po_number": "7"})
    assert news() == {"b": "accepted", "c": "accepted"}


def test_a_booked_document_is_never_exported_under_a_second_id(books, news):
    books.run(file("a", invoice()))
    news()
    books.run(file("a", invoice(), content="rescan"))
    books.run(file("a", invoice(po_number="7"), content="rescan"), reprocess=True)
    assert news() == {}


def test_by_status_and_by_the_date_of_issue_or_else_of_arrival(books):
    march, april = invoice(issue_date="2026-03-31"), invoice(issue_date="2026-04-01", invoice_number="B")
    books.run(file("march", march, day=3), file("april", april), unreadable("undated"))

    def sources(**wanted):
        return [record.source for record in books.records(**wanted)]

    assert sources(until=date(2026, 3, 31)) == ["march"]
    assert sources(since=date(2026, 4, 1), until=date(2026, 4, 1)) == ["april", "undated"]
    assert sources(since=date(2026, 4, 1), statuses=(Status.ACCEPTED, Status.REVIEW)) == ["april"]
