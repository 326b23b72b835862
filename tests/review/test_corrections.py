import json

import pytest

from docproc.core.errors import UsageError
from docproc.core.record import Reason, values_of
from docproc.core.schema import Kind
from docproc.review.bulk import apply
from docproc.review.typed import value_of
from docproc.storage.warehouse import queue
from docproc.storage.warehouse.corrections import reviewed_vendors
from docproc.storage.warehouse.database import Warehouse
from tests.drafts import DOUBT, codes, field, file, invoice, unreadable


def review(books, *edits, encoding="utf-8"):
    """Each edit names its document by the source."""
    ids = {record.source: record.id for record in books.records()}
    lines = [json.dumps({key: ids.get(v, v) if isinstance(v, str) else v for key, v in edit.items()}) for edit in edits]
    path = books.path.with_name("edits.jsonl")
    path.write_text("\r\n".join([*lines, ""]), encoding)
    with Warehouse(books.settings) as warehouse:
        return apply(path, warehouse, books.settings)


def test_a_person_accepts_in_spite_of_the_checks_and_no_reprocessing_undoes_it(books):
    wrong = invoice(subtotal="100.00", tax="10.00")
    books.run(file("a.pdf", wrong, content="a"))
    (saved,) = review(books, {"id": "a.pdf", "fields": {"po_number": "PO-77"}, "status": "accepted", "by": "Kim"})
    assert (saved.status, [(each.code, each.overridden) for each in saved.reasons]) == (
        "accepted",
        [("totals_mismatch", True)],
    )
    assert books.records(after=1) == [saved]

    books.run(file("a.pdf", invoice(total="110.00"), content="a"), reprocess=True, extractor="second")
    assert books.records() == [saved]
    assert books.query("SELECT po_number, total, reviewed_by FROM booked") == [("PO-77", "119.00", "Kim")]
    assert books.query("SELECT made_by FROM corrections") == [("Kim",)]
    assert len(books.query("SELECT id FROM documents")) == 3

    (again,) = review(books, {"id": "a.pdf", "fields": {"po_number": None}}, encoding="utf-16")
    assert (again.status, "po_number" in again.fields) == ("accepted", False)
    assert review(books, {"id": "a.pdf", "fields": {"total": 120.5}})[0].status == "review"


def test_with_no_status_the_checks_decide(books):
    unclear = Reason("ambiguous_date", "issue_date 03/04/2026 may be 2026-04-03 or 2026-03-04")
    books.run(file("a.pdf", invoice(doubts=(unclear,), issue_date=field("03/04/2026"), total=field("119.00", 0.5))))
    assert codes(review(books, {"id": "a.pdf", "fields": {"issue_date": "4 March 2026"}})[0]) == ["low_confidence"]
    assert review(books, {"id": "a.pdf", "fields": {"total": "119.00"}})[0].status == "accepted"
    (vendor,) = books.write(reviewed_vendors)
    assert (vendor.id, vendor.currency, vendor.date_order) == (books.records()[0].vendor_id, "EUR", "MDY")


def test_a_file_that_is_saved_again_does_not_lose_or_double_a_correction(books):
    books.run(file("a.pdf", invoice(), content=1))
    (saved,) = review(books, {"id": "a.pdf", "fields": {"po_number": "PO-77"}})
    books.run(file("a.pdf", invoice(), content=2))
    assert books.records(statuses=(saved.status,)) == [saved]


def test_a_correction_that_makes_a_copy_is_not_booked_unseen(books):
    books.run(file("a.pdf", invoice()), file("b.pdf", invoice(invoice_number="A-700", doubts=(DOUBT,))))
    edit = {"id": "b.pdf", "fields": {"invoice_number": "A-100"}, "status": "accepted"}
    assert review(books, edit)[0].status == "duplicate"
    assert review(books, edit)[0].status == "accepted"  # now it has been seen


def test_the_copies_of_a_document_that_is_set_aside_are_not_booked_in_its_place(books):
    books.run(file("a.pdf", invoice(), content=1), file("x.pdf", invoice(invoice_number="B-7", total="5.00")))
    books.run(file("b.pdf", invoice(), content=1))
    review(books, {"id": "a.pdf", "status": "filed"})
    assert books.query("SELECT source FROM booked") == [("x.pdf",)]
    review(books, {"id": "a.pdf", "duplicate_of": "x.pdf"})
    books.run(file("c.pdf", invoice(), content=1))
    assert books.query("SELECT source FROM booked") == [("x.pdf",)]
    review(books, {"id": "a.pdf", "duplicate_of": "x.pdf"})
    assert {record.duplicate_of for record in books.records()} == {None, books.records()[-1].id}


def test_of_two_that_hold_each_other_back_the_one_that_is_kept_is_booked(books):
    books.run(file("a.pdf", invoice()), file("b.pdf", invoice(total="120.00")))
    review(books, {"id": "a.pdf", "duplicate_of": "b.pdf"})
    assert books.statuses() == {"a.pdf": ("duplicate", "marked_duplicate"), "b.pdf": ("accepted",)}
    assert len(books.records(after=1)) == 2


@pytest.mark.parametrize(
    ("content", "changes", "booked"),
    [
        (1, {"total": "120.00"}, ["120.00"]),
        (2, {"total": "120.00"}, ["120.00"]),
        (2, {"invoice_number": "B-1"}, ["119.00"] * 2),
    ],
)
def test_accepting_a_new_reading_replaces_the_booked_one_but_another_bill_stands_beside_it(
    books, content, changes, booked
):
    books.run(file("a.pdf", invoice(), content=1))
    books.run(file("a.pdf", invoice(**changes), content=content), reprocess=True)
    (waiting,) = (record for record in books.records() if record.status == "review")
    review(books, {"id": waiting.id, "status": "accepted"})
    assert books.query("SELECT total FROM booked") == [(total,) for total in booked]


def test_a_credit_note_turns_the_signs(books):
    books.run(file("a.pdf", invoice(lines=[{"quantity": "2", "unit_price": "59.50", "amount": "119.00"}])))
    (saved,) = review(books, {"id": "a.pdf", "type": "credit_note", "fields": {"tax": "19,00"}})
    assert [saved.fields[name].value for name in ("total", "tax")] == ["-119.00", "-19.00"]
    assert list(values_of(saved.line_items[0]).values()) == ["-2", "59.50", "-119.00"]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"id": "nothing"}, "No current document"),
        ({"fields": {"colour": "red"}}, "custom_fields"),
        ({"fields": {"issue_date": "03/04/2026"}}, "2026-04-03 or 2026-03-04"),
        ({"line_items": [{"amount": "many"}]}, "line_items.0.amount"),
        ({"status": "paid"}, "status"),
        ({"status": "duplicate"}, "duplicate_of"),
        ({"duplicate_of": "a.pdf"}, "of itself"),
        ({"id": "broken.pdf", "status": "accepted"}, "Its type is unknown"),
        ({"version": "1-accepted"}, "changed this document"),
    ],
)
def test_a_wrong_line_is_named_and_nothing_is_saved(books, edit, message):
    books.run(file("a.pdf", invoice()), unreadable("broken.pdf"))
    before = books.records()
    with pytest.raises(UsageError, match=f"line 2: .*{message}"):
        review(books, {"id": "a.pdf", "fields": {"po_number": "1"}}, {"id": "a.pdf", **edit})
    assert books.records() == before


@pytest.mark.parametrize(
    ("typed", "kind", "value"),
    [
        ("1.290,00 €", Kind.AMOUNT, "1290.00"),
        (" $1,290.5", Kind.AMOUNT, "1290.5"),
        ("1.234", Kind.AMOUNT, None),
        ("1.234", Kind.NUMBER, "1.234"),
        ("12k", Kind.AMOUNT, None),
        ("1e400", Kind.AMOUNT, None),
        ("17.3.26", Kind.DATE, "2026-03-17"),
        ("2026-02-30", Kind.DATE, None),
        (" Mu\u0308ller  AG", Kind.TEXT, "Müller AG"),
        ("eur", Kind.CURRENCY, "EUR"),
        ("$", Kind.CURRENCY, None),
    ],
)
def test_typed_values(typed, kind, value):
    if value:
        assert value_of("it", typed, kind, "EUR") == value
    else:
        with pytest.raises(UsageError, match="it: "):
            value_of("it", typed, kind, "EUR")


def test_the_queue_and_the_overview(books):
    books.run(
        file("a.pdf", invoice()),
        *(file(f"{n}%.pdf", invoice(doubts=(DOUBT,), invoice_number=n, total=n)) for n in "78"),
    )
    review(books, {"id": "7%.pdf", "status": "accepted"})

    def found(**wanted):
        return [row["source"] for row in books.write(lambda c: queue.waiting(c, queue.Filter(**wanted)))["documents"]]

    assert found(search="PAPER %") == found(reason=DOUBT.code) == ["7%.pdf", "8%.pdf"]
    assert found(search="119.0") == ["a.pdf"]
    overview = books.write(queue.overview)
    assert overview["rate"] == [{"day": "2026-04-01", "documents": 3, "straight": 1}]
    assert overview["reasons"] == [{"day": "2026-04-01", "code": DOUBT.code, "documents": 2}]
    assert overview["spend"] == [{"month": "2026-03", "currency": "EUR", "total": 126}]
