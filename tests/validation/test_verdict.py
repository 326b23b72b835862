import math

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from docproc.core.page import Box
from docproc.core.record import Field, Reading
from docproc.core.schema import FIELDS
from docproc.validation.suite import validate
from docproc.validation.verdict import judge
from tests.drafts import CONTEXT, DOUBT, codes, field, invoice, receipt, record

CASES = {
    "sound": (invoice(subtotal="100.00", tax="19.00"), "accepted", []),
    "receipt without a number": (receipt(), "accepted", []),
    "credit note": (invoice("credit_note", total="-119.00"), "accepted", []),
    "three decimals": (invoice(currency="KWD", total="1.235"), "accepted", []),
    "inferred currency": (invoice(currency=Field("EUR", 0.95)), "accepted", []),
    "letter": (Reading("letter", {}), "filed", []),
    "quote": (invoice("not_payable", total=None), "filed", []),
    "doubtful letter": (Reading("letter", {}, doubts=(DOUBT,)), "review", ["doubtful_cut"]),
    "doubt and rule": (invoice(doubts=(DOUBT,), total=None), "review", ["doubtful_cut", "missing_field"]),
    "sum": (invoice(subtotal="90.00", tax="19.00"), "review", ["totals_mismatch"]),
    "unsure": (invoice(total=field("119.00", 0.5)), "review", ["low_confidence"]),
    "future": (invoice(issue_date="2027-03-17"), "review", ["implausible_date"]),
    "currency": (invoice(currency="EURO"), "review", ["malformed_value"]),
    "barcode as total": (invoice(total="4006381333931"), "review", ["malformed_value"]),
    "five decimals": (invoice(total="1.00001"), "review", ["malformed_value"]),
    "no number": (invoice(amount_due="1e3"), "review", ["malformed_value"]),
    "no day": (invoice(issue_date="2026-02-30"), "review", ["malformed_value", "check_failed"]),
    "time": (receipt(issue_time="25:00"), "review", ["malformed_value"]),
    "blank": (invoice(vendor_name=" "), "review", ["malformed_value"]),
    "unknown field": (invoice(colour="red"), "review", ["malformed_value"]),
    "confidence": (invoice(total=field("119.00", math.nan)), "review", ["malformed_value"]),
    "box": (invoice(total=Field("1", 1.0, "1", 1, Box(0.5, 0.1, 0.4, 0.2))), "review", ["malformed_value"]),
    "page": (invoice(total=Field("1", 1.0, "1", 7)), "review", ["malformed_value"]),
    "line": (invoice(lines=[{"quantity": "two"}]), "review", ["malformed_value"]),
}


def drafts(readings):
    return [(record(reading, f"{number}.pdf"), CONTEXT) for number, reading in enumerate(readings)]


@pytest.fixture(scope="module")
def shard():
    inputs = drafts(reading for reading, *_ in CASES.values())
    return dict(zip(CASES, zip(inputs, validate(inputs), strict=True), strict=True))


@pytest.mark.parametrize("name", CASES)
def test_each_document_of_a_shard_gets_its_own_verdict_and_the_same_without_the_suite(shard, name):
    given_draft, validated = shard[name]
    assert (validated.status, codes(validated)) == CASES[name][1:]
    assert msgspec.json.encode(judge(*given_draft)) == msgspec.json.encode(validated)


def test_a_reason_names_the_value(shard):
    assert shard["line"][1].reasons[0].message == "line 1 quantity: 'two' is not a plain decimal"


def test_an_advisory_warns_and_holds_nothing_back():
    (validated,) = validate(drafts([invoice(lines=[{"amount": "5.00"}])]))
    assert (validated.status, [warning.code for warning in validated.warnings]) == ("accepted", ["lines_mismatch"])


def test_hundreds_of_failures_are_all_found_in_silence(capfd):
    validated = validate(drafts([invoice(currency="?")] * 450 + [invoice()]))
    assert [document.status for document in validated] == ["review"] * 450 + ["accepted"]
    assert capfd.readouterr() == ("", "")


def test_two_documents_with_one_id_are_held():
    first, second = drafts([invoice(), invoice()])
    assert [document.status for document in validate([first, first, second])] == ["review", "review", "accepted"]


VALUES = st.sampled_from(["119.00", "-0", "2026-03-01", "2026-3-1", "USD", "12:30", "NaN", "1\n", "٣", ""]) | st.text()
FRACTIONS = st.floats(0, 1) | st.floats()
CELLS = st.builds(
    Field, VALUES, FRACTIONS, page=st.integers(1, 2), box=st.none() | st.builds(Box, *[FRACTIONS] * len(Box._fields))
)


@settings(max_examples=8, deadline=None, derandomize=True, database=None)
@given(st.lists(st.dictionaries(st.sampled_from(list(FIELDS)), CELLS, max_size=2), min_size=25, max_size=25))
def test_the_suite_and_the_plain_verdict_agree_on_anything(changes):
    inputs = drafts(invoice(**change) for change in changes)
    assert [(one.status, one.reasons) for one in validate(inputs)] == [
        (one.status, one.reasons) for one in (judge(*pair) for pair in inputs)
    ]
