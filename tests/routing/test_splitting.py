import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from docproc.core.page import PageClass
from docproc.routing.clues import find_clues
from docproc.routing.splitting import Part, split
from tests.routing.pages import LETTER, TERMS, invoice, more_items, receipt, typed

INVOICE, RECEIPT = PageClass("invoice", 0.99, 0.99), PageClass("receipt", 0.99, 0.99)
CLASSES = {"": PageClass("blank", 1, 0), TERMS: PageClass("form", 0.4, 0.02), LETTER: PageClass("letter", 0.95, 0)}


def parts_of(*texts):
    classes = [CLASSES.get(text.partition("\nPage")[0], RECEIPT if "Cafe" in text else INVOICE) for text in texts]
    return split([typed(text, number) for number, text in enumerate(texts, 1)], classes)


def cut(*texts):
    return [(part.pages, *(doubt.code for doubt in part.doubts)) for part in parts_of(*texts)]


def test_another_number_starts_another_invoice():
    assert cut(invoice(), invoice("Invoice no. 1002"), invoice("Rechnungsnr. 7")) == [((1,),), ((2,),), ((3,),)]


def test_continuation_terms_and_blank_pages_stay_with_their_invoice():
    assert cut("", invoice(total=""), more_items(), TERMS, "", invoice("Invoice no. 2")) == [
        ((1, 2, 3, 4, 5),),
        ((6,),),
    ]


def test_totals_that_run_over_onto_a_last_page_stay_in_a_scan_too():
    texts = invoice(total="Total tax  22.46"), "Gross total  157.21\nAmount due  157.21"
    scans = [replace(typed(text, number), engine="ppocr") for number, text in enumerate(texts, 1)]
    assert split(scans, [INVOICE, PageClass("budget", 0.4, 0.4)]) == [Part((1, 2), "invoice", True)]


def test_terms_with_their_own_numbering_are_no_missing_page():
    assert cut(invoice(foot="Page 1 of 1"), TERMS + "\nPage 1 of 2") == [((1, 2),)]


def test_a_copy_stays_with_its_original_even_if_ocr_confuses_letters_and_digits():
    assert cut(invoice("Invoice no. INV-1001"), invoice("Invoice no. lNV-1O01")) == [((1, 2),)]


def test_the_same_number_with_another_total_is_a_doubt():
    assert cut(invoice(), invoice(total="Total  99.00")) == [((1, 2), "doubtful_cut")]


@pytest.mark.parametrize("caption", ["Invoice no. 1001", "Refers to 1001"])
def test_a_credit_note_is_not_taken_for_a_copy_of_its_invoice(caption):
    credit = invoice(caption).replace("INVOICE", "CREDIT NOTE")
    assert cut(invoice(), credit) == [((1,), "doubtful_cut"), ((2,), "doubtful_cut")]
    assert cut(credit.replace("Refers to", "No."), credit.replace("Refers to", "No."))[0][0] == (1, 2)


def test_a_page_with_no_words_is_filed_only_if_it_looks_like_no_bill():
    scan = replace(typed("ll ~"), engine="ppocr")
    [part] = split([scan], [PageClass("file_folder", 0.8, 0.15)])
    assert [doubt.code for doubt in part.doubts] == ["illegible"]
    assert split([scan], [PageClass("file_folder", 0.8, 0.01)]) == [Part((1,), "file_folder", False)]
    assert cut("") == cut(LETTER) == [((1,),)]


def test_numbering_that_restarts_cuts_without_document_numbers():
    first, second = invoice("", "", "Seite 1 von 2"), more_items(foot="Seite 2 von 2")
    assert cut(first, second, invoice("", foot="Seite 1 von 1")) == [((1, 2),), ((3,),)]


def test_a_second_first_page_that_nothing_settles_puts_both_in_doubt():
    other = "Kivi Oy\nSatamakatu 12\n00160 Helsinki\nPuh 0945 1122\nViite 55012\n02.04.2026\nPaperi  20,00"
    assert cut(invoice(), other) == [((1,), "doubtful_cut"), ((2,), "doubtful_cut")]


def test_receipts_are_documents_of_their_own():
    assert cut(invoice(), receipt("3.40"), receipt("5.10")) == [((1,),), ((2,),), ((3,),)]
    assert cut(receipt("3.40"), receipt("3.40")) == [((1, 2), "doubtful_cut")]


@pytest.mark.parametrize(("width", "pages"), [(700, [(1, 2)]), (1654, [(1,), (2,)])])
def test_the_printed_back_of_a_till_roll_stays_with_it(width, pages):
    texts = receipt("3.40"), "Collect points with our card\nAsk the staff for a leaflet"
    scans = [replace(typed(text, number), width=width, engine="ppocr") for number, text in enumerate(texts, 1)]
    assert [part.pages for part in split(scans, [RECEIPT, PageClass("advertisement", 0.7, 0)])] == pages


def test_letters_around_an_invoice_are_filed():
    found = [(part.pages, part.label, part.payable) for part in parts_of(LETTER, invoice(), LETTER)]
    assert found == [((1,), "letter", False), ((2,), "invoice", True), ((3,), "letter", False)]


@pytest.mark.parametrize(
    "texts",
    [
        [invoice(total="", foot="Page 1 of 3"), more_items("", "Page 2 of 3")],
        [invoice(total="", foot="Page 1 of 3"), more_items(foot="Page 3 of 3")],
        [invoice(total="", foot="Page 1 of 2"), ""],
        [more_items(foot="Page 2 of 2")],
        [invoice(total="Carried forward  134.75")],
    ],
)
def test_a_missing_page_is_a_doubt(texts):
    assert cut(*texts) == [(tuple(range(1, len(texts) + 1)), "missing_page")]


def test_a_first_page_without_a_number_is_not_missing():
    assert cut(invoice(total=""), more_items(foot="Page 2 of 2")) == [((1, 2),)]


def test_a_title_and_a_total_go_to_extraction_whatever_the_classifier_says():
    [part] = split([typed(invoice())], [PageClass("budget", 0.99, 0.001)])
    assert part.payable


@pytest.mark.parametrize(
    "text", ["Page 2/3", "Seite: 2 von 3", "Page 2 sur 3", "Página 2 de 3", "Pag. 2 di 3", "Strona 2 z 3", "Sida 2 (3)"]
)
def test_page_numbers_in_many_languages(text):
    assert find_clues(typed(invoice(foot=text))).numbering == (2, 3)


@pytest.mark.parametrize("text", ["See the terms on page 2", "Pages 20", "Page 5 of 3"])
def test_what_is_no_page_number(text):
    assert find_clues(typed(invoice(foot=text))).numbering is None


@pytest.mark.parametrize(
    "caption", ["Facture n° 77", "Facture nº77", "Nº de factura: 77", "Factuurnummer  77", "Faktura VAT nr 77"]
)
def test_document_numbers_in_many_languages(caption):
    assert find_clues(typed(invoice(caption))).number == "77"


SHEETS = [*CLASSES, invoice(), invoice("Invoice 9", "", "Page 1 of 2"), more_items(foot="Page 2 of 2"), receipt("1.00")]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(SHEETS), max_size=8))
def test_every_page_is_in_one_part_and_no_payable_page_is_filed(texts):
    parts = parts_of(*texts)
    assert [number for part in parts for number in part.pages] == list(range(1, len(texts) + 1))
    assert all(texts[number - 1] in CLASSES for part in parts if not part.payable for number in part.pages)


def test_a_receipt_without_its_head_goes_to_extraction_though_it_looks_like_a_budget():
    budget = PageClass("budget", 0.9, 0.03)
    assert split([typed("1 Soup  35,000\n1 Tea  20,000\nCash  55,000", 1)], [budget])[0].payable
    assert not split([typed("Plans for the year\nTravel is to be cut", 1)], [budget])[0].payable


@pytest.mark.parametrize("first", ["", LETTER])
def test_an_e_invoice_is_one_payable_document_whatever_its_pages_look_like(first):
    pages = [replace(typed(first), einvoice=b"<Invoice/>"), typed(invoice(foot="Page 1 of 3"), 2), typed(LETTER, 3)]
    assert split(pages, [CLASSES[first], INVOICE, CLASSES[LETTER]]) == [Part((1, 2, 3), "invoice", True)]
