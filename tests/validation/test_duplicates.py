"""Through `publish`, since the look-ups that find copies are half of it."""

import random

import pytest

from docproc.core.record import Reading
from tests.drafts import DOUBT, file, invoice, receipt

ACCEPTED, DUPLICATE = ("accepted",), ("duplicate", "duplicate")
UNSURE, OTHER_TOTAL = ("review", "possible_duplicate"), ("review", "total_differs")
IBAN, OTHER_IBAN = "DE89370400440532013000", "GB82WEST12345698765432"

PAIRS = {
    "rescan": (invoice(), invoice(vendor_name="EXAMPLE PAPER", invoice_number="a 100", total="119.0"), DUPLICATE),
    "monthly bill": (invoice(), invoice(invoice_number="A-101"), ACCEPTED),
    "leading zeros": (invoice(invoice_number="007"), invoice(invoice_number="7"), UNSURE),
    "misread number": (invoice(invoice_number="INV-1001"), invoice(invoice_number="lNV-1O01"), UNSURE),
    "prefix not read": (invoice(invoice_number="INV-1001"), invoice(invoice_number="1001"), UNSURE),
    "next number": (invoice(invoice_number="17/2026/A"), invoice(invoice_number="18/2026/A"), ACCEPTED),
    "next number with letters": (invoice(invoice_number="17/FV/2026"), invoice(invoice_number="18/FV/2026"), ACCEPTED),
    "brand for name": (
        invoice(vendor_tax_id="X12345"),
        invoice(vendor_name="Inky", vendor_tax_id="X 12345"),
        DUPLICATE,
    ),
    "other vendor": (invoice(), invoice(vendor_name="Sample Tools GmbH"), ACCEPTED),
    "misread vendor": (invoice(), invoice(vendor_name="Exampie Paper Ltd"), UNSURE),
    "other total": (invoice(), invoice(total="120.00"), OTHER_TOTAL),
    "other currency": (invoice(), invoice(currency="USD"), OTHER_TOTAL),
    "misread account": (invoice(iban=IBAN), invoice(iban=IBAN[:-1] + "8"), (*DUPLICATE, "iban_invalid", "new_iban")),
    "other account": (invoice(iban=IBAN), invoice(iban=OTHER_IBAN), ("review", "iban_differs", "new_iban")),
    "other date": (invoice(), invoice(issue_date="2026-02-17"), UNSURE),
    "its credit note": (invoice(), invoice("credit_note", total="-119.00"), ACCEPTED),
    "read as a receipt": (invoice(), invoice("receipt"), UNSURE),
    "its card slip": (invoice(), receipt(), UNSURE),
    "its quote": (invoice(), invoice("not_payable"), ("filed",)),
    "receipt": (receipt(), receipt(issue_time="12:30:15"), DUPLICATE),
    "receipt later that day": (receipt(), receipt(issue_time="16:05"), ACCEPTED),
    "receipts with numbers": (receipt(invoice_number="1"), receipt(invoice_number="2"), ACCEPTED),
    "one number read": (receipt(invoice_number="1"), receipt(), DUPLICATE),
    "receipts without times": (receipt(issue_time=None), receipt(issue_time=None), UNSURE),
    "misread day": (receipt(invoice_number="1"), receipt(invoice_number="1", issue_date="2026-03-18"), UNSURE),
    "till counts again": (
        receipt(invoice_number="1"),
        receipt(invoice_number="1", issue_date="2026-03-18", issue_time="08:02"),
        ACCEPTED,
    ),
}


@pytest.mark.parametrize("name", PAIRS)
def test_a_later_document_beside_a_booked_one(books, name):
    first, second, expected = PAIRS[name]
    books.run(file("first", first, day=9))
    books.run(file("second", second, day=2))
    assert books.statuses() == {"first": ACCEPTED, "second": expected}


def test_the_same_bytes_are_a_copy_however_they_were_read(books):
    books.run(file("a", invoice(), content="x"), file("letter", Reading("letter", {}), content="y"))
    books.run(
        file("b", invoice(invoice_number="B", total="5"), content="x"), file("m", Reading("letter", {}), content="y")
    )
    a, b, letter, again = books.records()
    assert (b.status, b.duplicate_of, b.fields["total"].value) == ("duplicate", a.id, "5")
    assert (letter.status, again.duplicate_of) == ("filed", letter.id)


def test_within_a_run_the_best_status_wins_and_then_the_earliest_arrival(books):
    books.run(file("a", invoice(doubts=(DOUBT,)), day=1), file("b", invoice(), day=3), file("c", invoice(), day=2))
    assert [record.status for record in books.records()] == ["duplicate", "duplicate", "accepted"]


def test_a_clean_copy_is_booked_in_place_of_one_in_review(books):
    books.run(file("a", invoice(doubts=(DOUBT,))))
    books.run(file("b", invoice()))
    assert books.statuses() == {"a": (*DUPLICATE, "doubtful_cut"), "b": ACCEPTED}


def test_two_sound_totals_for_one_number_are_both_held_but_a_doubtful_one_holds_only_itself(books):
    other = {"invoice_number": "B-1", "issue_date": "2026-03-01"}
    books.run(
        file("a", invoice()),
        file("b", invoice(total="5.00")),
        file("c", invoice(**other)),
        file("d", invoice(**other, total="5.00", doubts=(DOUBT,))),
    )
    assert books.statuses() == {"a": OTHER_TOTAL, "b": OTHER_TOTAL, "c": ACCEPTED, "d": (*OTHER_TOTAL, "doubtful_cut")}


def test_two_copies_with_two_accounts_are_both_held(books):
    books.run(file("a", invoice(iban=IBAN)), file("b", invoice(iban=OTHER_IBAN)))
    assert set(books.statuses().values()) == {("review", "iban_differs")}


def test_a_known_vendor_with_a_new_account_is_held_each_time(books):
    books.run(file("first", invoice(iban=IBAN, vendor_tax_id="X123")))
    later = {
        "same": invoice(invoice_number="1", iban="DE89 3704 0044 0532 0130 00"),
        "none": invoice(invoice_number="2"),
        "new": invoice(invoice_number="3", iban=OTHER_IBAN, vendor_name="EXAMPLE PAPER"),
        "by tax id": invoice(invoice_number="4", iban=OTHER_IBAN, vendor_name="Inky", vendor_tax_id="X 123"),
        "stranger": invoice(invoice_number="5", iban=OTHER_IBAN, vendor_name="Sample Tools GmbH"),
    }
    books.run(*(file(name, reading) for name, reading in later.items()))
    books.run(file("again", invoice(invoice_number="6", iban=OTHER_IBAN)))
    held = {name: status for name, status in books.statuses().items() if status != ACCEPTED}
    assert held == dict.fromkeys(("new", "by tax id", "again"), ("review", "new_iban"))


def test_a_run_knows_the_accounts_that_were_booked_when_it_was_planned(books):
    slow = books.start(location="elsewhere")
    books.publish(slow, file("a", invoice(invoice_number="1", iban=OTHER_IBAN)))
    books.run(file("meanwhile", invoice(invoice_number="2", iban=IBAN, vendor_name="Sample Tools")))
    books.publish(slow, file("b", invoice(invoice_number="3", iban=OTHER_IBAN, vendor_name="Sample Tools")))
    assert set(books.statuses().values()) == {ACCEPTED}


def test_a_copy_is_freed_when_its_original_is_replaced(books):
    books.run(file("a", invoice(doubts=(DOUBT,))), file("b", invoice(doubts=(DOUBT,)), day=2))
    books.run(file("a", invoice(invoice_number="Z-9")))
    assert books.statuses() == {"a": ACCEPTED, "b": ("review", "doubtful_cut")}


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_shards_and_a_restart_change_nothing(new_books, seed):
    choose = random.Random(seed)
    readings = [reading for *pair, _ in PAIRS.values() for reading in pair] + [invoice(doubts=(DOUBT,))] * 4
    picks = [choose.randrange(len(readings)) for _ in range(30)]
    files = [file(f"{n}", readings[pick], content=f"{pick}", day=choose.randint(1, 5)) for n, pick in enumerate(picks)]
    at_once, piecemeal = new_books(), new_books()
    at_once.run(*files)

    choose.shuffle(files)
    killed = piecemeal.start()
    for start in range(0, 20, 5):
        piecemeal.publish(killed, *files[start : start + 5])
    piecemeal.run(*files[20:])

    assert piecemeal.records() == at_once.records()
    assert {"accepted", "duplicate", "review"} <= {record.status for record in at_once.records()}
