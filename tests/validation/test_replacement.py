import pytest
from msgspec.structs import replace

from docproc.core.record import Reading, Reason, Status
from tests.drafts import DOUBT, codes, file, invoice, unreadable

BOOKED = "SELECT invoice_number, total FROM booked ORDER BY 1"


def test_a_changed_total_leaves_the_booked_one_and_raises_a_review(books):
    books.run(file("a", invoice()))
    books.run(file("a", invoice(total="911.00")))
    old, new = books.records()
    assert books.query(BOOKED) == [("A-100", "119.00")]
    assert (old.status, new.status, codes(new)) == ("accepted", "review", ["total_differs", "booked_file_changed"])
    assert "119.00" in new.reasons[1].message


def test_a_changed_tax_is_not_waved_through_as_a_copy(books):
    books.run(file("a", invoice(tax="19.00")))
    books.run(file("a", invoice(tax="7.00")))
    assert books.query("SELECT status, tax FROM current_documents ORDER BY 1") == [
        ("accepted", "19.00"),
        ("review", "7.00"),
    ]


def test_a_rescan_with_the_same_values_takes_the_place_of_the_booked_one(books):
    books.run(file("a", invoice()), file("copy", invoice(), day=2))
    books.run(file("a", invoice(po_number="PO-1"), day=9))
    new, copy = books.records()
    assert (new.status, new.fields["po_number"].value, copy.duplicate_of) == ("accepted", "PO-1", new.id)
    assert books.query("SELECT is_current FROM documents WHERE source = 'a' ORDER BY run_id") == [(0,), (1,)]


def test_a_worse_rescan_does_not_unbook(books):
    books.run(file("a", invoice()))
    books.run(file("a", invoice(doubts=(DOUBT,))))
    assert [record.status for record in books.records()] == ["accepted", "duplicate"]


def test_a_document_in_review_is_simply_replaced(books):
    books.run(file("a", invoice(total=None)))
    books.run(file("a", invoice()))
    assert books.statuses() == {"a": ("accepted",)}
    assert books.query("SELECT status, is_current FROM documents") == [("review", 0), ("accepted", 1)]
    assert books.query("SELECT is_current FROM files") == [(0,), (1,)]


def test_a_document_that_is_gone_from_its_file_stays_booked_and_raises_a_review(books):
    books.run(file("a", invoice(), invoice(invoice_number="A-101")))
    books.run(file("a", invoice()))
    assert books.query(BOOKED) == [("A-100", "119.00"), ("A-101", "119.00")]
    assert "A-101" in books.query("SELECT message FROM needs_a_look WHERE code = 'booked_file_changed'")[0][0]


def test_a_document_added_to_a_file_is_booked(books):
    books.run(file("a", invoice()))
    books.run(file("a", invoice(), invoice(invoice_number="A-101")))
    assert [record.status for record in books.records()] == ["accepted", "accepted"]


def test_neither_a_letter_nor_an_unreadable_file_unbooks(books):
    books.run(file("a", invoice()), file("b", invoice(invoice_number="B")))
    read, (draft,) = file("b", Reading("letter", {}))
    reason = Reason("corrupt", "cut short")
    rejected = replace(draft, status=Status.REJECTED, type=None, pages=(), reasons=(reason,))
    books.run(file("a", Reading("letter", {})), (replace(read, rejection=reason), [rejected]))
    records = books.records()
    assert [record.status for record in records] == ["accepted", "review", "accepted", "rejected"]
    assert records[3].warnings[0].code == "booked_file_changed"


def test_putting_the_booked_file_back_clears_the_review(books):
    books.run(file("a", invoice()))
    before = books.records()
    books.run(file("a", invoice(total="911.00")))
    books.run(file("a", invoice()))
    assert books.records() == before


def reread(books, name, *readings):
    return books.run(file(name, *readings, content=name), extractor="second", reprocess=True)


@pytest.mark.parametrize(
    "change",
    [
        {"total": "911.00"},
        {"vendor_name": "Inky"},
        {"invoice_number": "B-7"},
        {"issue_date": "2026-03-18"},
        {"currency": "USD"},
        {"total": None},
        {"type": "not_payable"},
    ],
    ids=str,
)
def test_a_reprocessing_that_changes_a_key_field_keeps_the_booked_value_and_raises_one_review(books, change):
    books.run(file("a", invoice(), content="a"))
    (booked,) = books.records()
    for _ in range(2):
        reread(books, "a", invoice(**change))
        kept, review = books.records()
        assert (kept, review.status, codes(review)[0]) == (booked, "review", "booked_value_changed")
    reread(books, "a", invoice())
    assert books.records() == [booked]


def test_a_reprocessing_replaces_the_rows_and_keeps_the_earlier_ones_and_the_arrival(books):
    books.run(file("a", invoice(), invoice(invoice_number="B", total=None), content="a"))
    books.run(file("a", invoice(po_number="1"), invoice(invoice_number="B"), content="a", day=9), reprocess=True)
    rows = "SELECT run_id, is_current, status, po_number FROM documents ORDER BY document_key"
    earlier, current = [(1, 0, "accepted", None), (1, 0, "review", None)], [(2, 1, "accepted", n) for n in ("1", None)]
    assert books.query(rows) == earlier + current
    assert books.query("SELECT count(DISTINCT arrived_at) FROM files") == [(1,)]


def test_a_less_sure_reading_of_the_same_values_is_only_history(books):
    books.run(file("a", invoice(), content="a"))
    before = books.records()
    run_id = reread(books, "a", invoice(doubts=(DOUBT,)))
    assert (books.records(), books.report(run_id).counts["not_current"]) == (before, 1)


def test_a_reprocessing_that_loses_a_booked_document_raises_a_review(books):
    books.run(file("a", invoice(), invoice(invoice_number="A-101"), content="a"))
    reread(books, "a", invoice())
    assert books.query(BOOKED) == [("A-100", "119.00"), ("A-101", "119.00")]
    assert "A-101" in books.query("SELECT message FROM needs_a_look WHERE code = 'booked_value_changed'")[0][0]


def test_a_rescan_that_a_new_model_reads_otherwise_is_not_booked_beside_its_original(books):
    books.run(file("a", invoice(), content="a"), file("rescan", invoice(), content="rescan", day=2))
    for _ in range(2):
        reread(books, "rescan", invoice(vendor_name="Inky"))
        assert books.statuses() == {"a": ("accepted",), "rescan": ("review", "possible_duplicate")}


def test_a_file_that_cannot_be_opened_for_once_loses_no_document(books):
    readings = invoice(), invoice(invoice_number="B", total=None)
    books.run(file("a", *readings, content="a"))
    before = books.records()
    books.run(unreadable("a", content_hash=None, try_again=True), reprocess=True)
    assert [record.status for record in books.records()] == ["accepted", "review", "rejected"]
    books.run(file("a", *readings, content="a"))
    assert books.records() == before
