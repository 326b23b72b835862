from decimal import Decimal

import pytest

from docproc.core.identifiers import is_iban, is_mistyped_tax_id
from docproc.core.names import bare_name
from docproc.core.record import Field, Record, Status
from docproc.core.rules import line_multiplies, tax_matches_rate, totals_add_up, totals_agree
from tests.drafts import CONTEXT


@pytest.mark.parametrize(
    ("amounts", "holds"),
    [
        ({"subtotal": "100", "tax": "19", "total": "119"}, True),
        ({"subtotal": "119", "tax": "19", "total": "119"}, True),
        ({"subtotal": "100", "discount": "10", "shipping": "5", "tax": "19", "total": "114"}, True),
        ({"subtotal": "9.98", "rounding": "0.02", "total": "10"}, True),
        ({"subtotal": "-100", "discount": "-10", "tax": "-9", "total": "-99"}, True),
        ({"subtotal": "100", "tax": "19", "total": "119.02"}, False),
        ({"subtotal": "100", "discount": "10", "total": "110"}, False),
    ],
)
def test_totals(amounts, holds):
    assert totals_add_up({name: Decimal(value) for name, value in amounts.items()}) is holds


def test_a_rounded_unit_price_still_multiplies():
    assert line_multiplies(Decimal(30), Decimal("3.33"), Decimal(100))
    assert not line_multiplies(Decimal(3), Decimal("3.33"), Decimal("10.10"))


def test_a_rate_applies_to_a_net_or_a_gross_base():
    assert tax_matches_rate(Decimal(19), Decimal(100), Decimal(19))
    assert tax_matches_rate(Decimal(19), Decimal(119), Decimal(19))
    assert not tax_matches_rate(Decimal(7), Decimal(100), Decimal(19))


def test_checksums():
    assert is_iban("DE89 3704 0044 0532 0130 00")
    assert not is_iban("DE89 3704 0044 0532 0130 01")
    assert is_mistyped_tax_id("DE136695977")
    assert not is_mistyped_tax_id("DE136695976")
    assert not is_mistyped_tax_id("12-3456789")


def test_a_name_is_the_same_whatever_its_form_case_and_accents():
    assert bare_name("Müller & Söhne GmbH") == bare_name("MULLER SOHNE")


@pytest.mark.parametrize(("tax", "holds"), [("74.07", True), ("80.00", False)])
def test_a_total_that_equals_the_subtotal_must_include_the_tax(tax, holds):
    fields = {name: Field(value, 1) for name, value in {"subtotal": "1000", "tax": tax, "total": "1000"}.items()}
    record = Record("", "", (1,), "invoice", Status.REVIEW, (), fields, (), taxes=({"rate": Field("8", 1)},))
    assert (totals_agree(record, CONTEXT) is None) is holds
