import random
from io import BytesIO

import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image, ImageFilter, ImageOps

from docproc.core.errors import UsageError
from docproc.routing.classifier import PageClassifier
from docproc.routing.sheets import LEAST_PAYABLE
from docproc.storage.registry import model_folder
from docproc.training.datasets.pictures import aged, photographed, printed
from docproc.training.synthetic import generate, generate_other
from tests.reading.sheets import encoded, scan
from tests.routing.pages import LETTER, invoice, typed


@pytest.fixture(scope="module")
def classify():
    classifier = PageClassifier(model_folder("page-classifier"))
    return lambda page: next(classifier.classify([page]))[1]


def test_an_invoice_is_payable_and_a_letter_is_not(classify):
    bill, letter = classify(typed(invoice())), classify(typed(LETTER))
    assert (bill.label, letter.label) == ("invoice", "letter")
    assert letter.payable < LEAST_PAYABLE < 0.9 < bill.payable


@pytest.mark.parametrize("kind", ["invoice", "credit_note", "receipt", "utility"])
def test_no_generated_bill_is_routed_away(classify, kind):
    assert min(classify(generate(seed, kind=kind).example.pages[0]).payable for seed in range(8)) > LEAST_PAYABLE


def test_an_invoice_in_an_unknown_script_is_payable(classify):
    greek = str.maketrans("abcdefghijklmnopqrstuvwxyz", "αβψδεφγηιξκλμνοπθρστθωςχυζ")
    assert classify(typed(invoice().lower().translate(greek))).payable > LEAST_PAYABLE


@pytest.mark.parametrize("kind", ["invoice", "receipt"])
def test_a_bill_too_blurred_to_read_may_still_be_payable(classify, kind):
    for seed in range(4):
        picture = Image.open(BytesIO(printed(generate(seed, kind=kind)))).filter(ImageFilter.GaussianBlur(3))
        assert classify(replace(typed(""), image=encoded(picture, "JPEG"))).payable > LEAST_PAYABLE


def test_neither_age_nor_resolution_makes_a_class(classify):
    rng = random.Random(0)
    for document, is_bill in [(generate(seed), True) for seed in range(4)] + [(generate_other(0), False)]:
        for picture in (printed(document), aged(printed(document), rng), photographed(printed(document), rng)):
            assert (classify(replace(document.example.pages[0], image=picture)).payable > LEAST_PAYABLE) == is_bill


def test_faint_print_is_not_blank_but_what_shows_through_a_back_is():
    front = Image.open(BytesIO(printed(generate(1, kind="invoice"))))
    faint = front.point(lambda level: 255 - (255 - level) // 9)
    pages = [replace(typed(""), image=encoded(each, "JPEG")) for each in (faint, front, ImageOps.mirror(faint))]
    faded, _, back = (found for _, found in PageClassifier(model_folder("page-classifier")).classify(pages))
    assert (faded.label != "blank", faded.payable > LEAST_PAYABLE, back.label) == (True, True, "blank")


def test_blank_means_no_words_and_no_ink(classify):
    shaded = np.linspace(190, 250, 700) + np.random.default_rng(0).normal(0, 4, (1000, 700))
    paper = Image.fromarray(shaded.clip(0, 255).astype(np.uint8))
    assert classify(replace(typed(""), image=encoded(paper, "JPEG"))).label == "blank"
    assert classify(replace(typed(""), image=encoded(scan(), "JPEG"))).label != "blank"


def test_a_folder_without_a_classifier_is_a_usage_error(tmp_path):
    with pytest.raises(UsageError, match="page classifier"):
        PageClassifier(tmp_path)
