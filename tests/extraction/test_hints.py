from decimal import Decimal

from docproc.core.captions import find_captions
from docproc.extraction.hints.arithmetic import numbers_of, parts_in_products, parts_in_sums
from docproc.extraction.hints.shapes import shapes_of
from docproc.extraction.hints.surroundings import surroundings_of
from docproc.extraction.tokens import split_captions
from tests.extraction.tagged import page_of


def test_captions_are_found_misread_compounded_and_by_their_longest_phrase():
    words = ["Rechnungsnurnmer", "Beitragsrechnung", "date", "d'échéance", "x"]
    assert [caption.meaning for caption in find_captions(words)] == ["invoice_number", "invoice", "due_date"]


def test_a_value_is_cut_from_what_is_printed_hard_against_it():
    page = split_captions(page_of("Date:03/04/2026 No.17 TotalRM9.00 http://x.org 10:15 A-17")[0])
    assert page.text == "Date: 03/04/2026 No. 17 Total RM 9.00 http://x.org 10:15 A-17"


def test_an_iban_has_its_shape_even_with_a_wrong_checksum():
    [line] = page_of("IBAN DE89 3704 0044 0532 0130 01 on 3 March 2026")[0].lines
    assert shapes_of(line) == ["upper", *["iban"] * 6, "lower", *["date"] * 3]


def test_sums_and_products():
    page = page_of("7    Lamp    2    600,00    1 200,00")[0]
    numbers = numbers_of(page.lines, [shape for line in page.lines for shape in shapes_of(line)], ",")
    assert numbers == [7, 0, 2, 600, 1200, 1200]
    assert parts_in_products(page.rows, numbers) == [0, 0, 1, 2, 0, 3]
    assert parts_in_sums({Decimal(n) for n in (5, 19, 100, 119)}) == {19: 1, 100: 2, 119: 3}


def test_a_word_knows_its_column_and_its_party():
    page = page_of("Bill to\nNorth\nLeeds\n\n\nDescription      Qty      Amount\nLamp             2        10.00")[0]
    around = {word.text: found for word, found in zip(page.words, surroundings_of(page), strict=True)}
    assert around["Leeds"]["party"] == "buyer"
    assert [around[text]["column_head"] for text in ("Lamp", "2", "10.00")] == ["description", "quantity", "amount"]
