from collections import Counter
from decimal import Decimal

import pytest

from docproc.extraction.numbers import parse_number
from docproc.training.datasets import written
from docproc.training.specimens import print_specimen, specimens
from docproc.training.specimens.notation import pages_of, specimens_in

TEXT = """== joinery invoice en-GB 2025-03-14 1284.00 GBP sheet vendor=Hartwell customer=-
<8*2b {vendor Hartwell Joinery} >92 {title INVOICE}
<8 {address Unit 4, Mill Lane,} <62 No. >92 {number HJ-0412}
<8 {+address Stroud GL5 2AB} <62 Date >92 {date 14/03/2025}
<8 {item Oak shelving} >64 {qty 2} >78 {price 535.00} >92 {amount 1,070.00}
--
>78b Total >92b {total £1,284.00}
"""


def labelled(example):
    return {entity.label: " ".join(word.text for word in entity.words) for entity in example.entities}


def test_a_specimen_is_printed_with_its_labels_and_its_right_record():
    [specimen] = specimens_in(TEXT)
    example = print_specimen(specimen, 0).example

    assert len(example.pages) == 2
    assert labelled(example)["vendor_address"] == "Unit 4, Mill Lane, Stroud GL5 2AB"
    assert example.truth["fields"]["invoice_number"] == "HJ-0412"
    assert example.truth["line_items"] == [
        {"description": "Oak shelving", "quantity": "2", "unit_price": "535.00", "amount": "1070.00"}
    ]
    assert "Hartwell" not in labelled(print_specimen(specimen, 1).example)["vendor_name"]


@pytest.mark.parametrize("row", ["<8 {vendro Hartwell}", "<8 {vendor Hartwell", "Hartwell <8 Joinery"])
def test_a_slip_in_the_notation_is_named(row):
    with pytest.raises(ValueError, match="Hartwell"):
        pages_of(row, "invoice")


def test_each_specimen_has_its_own_name_and_prints_the_total_that_it_claims():
    assert max(Counter(one.name for one in specimens()).values()) == 1
    for one in specimens():
        cells = [cell for page in pages_of(one.body, one.type) for row in page if isinstance(row, list) for cell in row]
        totals = [part.text for cell in cells for part in cell.content if getattr(part, "label", "") == "total"]
        readings = {abs(parse_number(text, mark) or 0) for text in totals for mark in ".,"}
        assert one.type == "not_payable" or abs(Decimal(one.total)) in readings, one.name


def test_disguised_specimens_keep_their_labels_on_their_words():
    ours, theirs = written.divide(0.3)
    assert theirs and not set(ours) & set(theirs)
    for seed, one in enumerate(ours[::40], 1):
        example = written.disguised(one, seed, ours)
        assert example.entities
        assert all(set(entity.words) <= set(example.pages[entity.page - 1].words) for entity in example.entities)
