import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image

from docproc.core.errors import UsageError
from docproc.routing.classifier import PageClassifier
from docproc.routing.splitting import LEAST_PAYABLE
from docproc.storage.registry import model_folder
from docproc.training.synthetic import generate
from tests.reading.sheets import encoded, scan
from tests.routing.pages import LETTER, invoice, typed


@pytest.fixture(scope="module")
def classify():
    classifier = PageClassifier(model_folder("page-classifier"))
    return lambda page: classifier.classify([page])[0]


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


def test_the_picture_has_no_say_in_what_is_payable(classify):
    page = typed(LETTER)
    grainy = Image.fromarray(np.random.default_rng(0).integers(0, 256, (1000, 700), np.uint8))
    assert classify(replace(page, image=encoded(grainy, "JPEG"))).payable == classify(page).payable


def test_blank_means_no_words_and_no_ink(classify):
    shaded = np.linspace(190, 250, 700) + np.random.default_rng(0).normal(0, 4, (1000, 700))
    paper = Image.fromarray(shaded.clip(0, 255).astype(np.uint8))
    assert classify(replace(typed(""), image=encoded(paper, "JPEG"))).label == "blank"
    assert classify(replace(typed(""), image=encoded(scan(), "JPEG"))).label != "blank"


def test_a_folder_without_a_classifier_is_a_usage_error(tmp_path):
    with pytest.raises(UsageError, match="page classifier"):
        PageClassifier(tmp_path)
