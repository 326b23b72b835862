from msgspec.structs import replace

from docproc.core.record import Reading, Reason, Status
from tests.drafts import DOUBT, codes, file, invoice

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
