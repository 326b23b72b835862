import hashlib
import re
import subprocess
import sys
from decimal import Decimal
from itertools import combinations

import pypdfium2
import pytest

from docproc.core import rules
from docproc.core.identifiers import compact, is_iban, is_mistyped_tax_id
from docproc.core.names import fold
from docproc.core.schema import FIELDS, LABELS, Kind, key_fields
from docproc.training.synthetic import KINDS, generate, generate_other
from docproc.training.synthetic.locales import languages


@pytest.fixture(scope="module")
def documents():
    return [generate(seed) for seed in range(400)]


def amounts(truth):
    return {name: Decimal(value) for name, value in truth["fields"].items() if FIELDS[name] is Kind.AMOUNT}


def printed(example, label):
    return [" ".join(word.text for word in entity.words) for entity in example.entities if entity.label == label]


def significant_digits(text):
    return re.sub(r"\D", "", text).strip("0")


def test_every_label_is_used_and_no_other(documents):
    assert {entity.label for document in documents for entity in document.example.entities} == set(LABELS)


def test_entities_are_words_of_their_page_and_share_none(documents):
    for document in documents:
        claimed = [(entity.page, word) for entity in document.example.entities for word in entity.words]
        assert len(claimed) == len(set(claimed)), document.seed
        assert set(claimed) <= {(page.number, word) for page in document.example.pages for word in page.words}


def test_words_stay_on_the_page_and_apart(documents):
    for document in documents:
        for page in document.example.pages:
            assert all(0 <= edge <= 1 for word in page.words for edge in word.box), document.seed
            for one, other in combinations([word.box for word in page.words], 2):
                assert one.overlap_y(other) < 0.1 * one.height or one.overlap_x(other) < 1e-6, document.seed


def test_truth_adds_up(documents):
    for document in documents:
        truth = document.example.truth
        if truth["type"] == "not_payable":
            continue
        found = amounts(truth)
        assert set(key_fields(truth["type"])) <= set(truth["fields"]), document.seed
        assert (found["total"] < 0) == (truth["type"] == "credit_note") and found["total"], document.seed
        assert "subtotal" not in found or rules.totals_add_up(found), document.seed
        assert rules.lines_add_up([Decimal(line["amount"]) for line in truth["line_items"]], found), document.seed
        for tax in truth["taxes"]:
            assert rules.tax_matches_rate(*(Decimal(tax[cell]) for cell in ("rate", "base", "amount"))), document.seed


def test_every_occurrence_shows_the_true_value(documents):
    for document in documents:
        example = document.example
        for name, value in example.truth["fields"].items():
            for text in printed(example, name):
                if FIELDS[name] is Kind.AMOUNT:
                    assert significant_digits(text) == significant_digits(value), (document.seed, name)
                elif FIELDS[name] is Kind.IDENTIFIER:
                    assert compact(value) in compact(text), (document.seed, name)
            assert printed(example, name) or name in ("currency", "tax"), (document.seed, name)


def test_identifiers_pass_their_checksums(documents):
    fields = [document.example.truth["fields"] for document in documents]
    assert all(is_iban(each["iban"]) for each in fields if "iban" in each)
    assert not any(is_mistyped_tax_id(each["vendor_tax_id"]) for each in fields if "vendor_tax_id" in each)


@pytest.mark.parametrize("language", languages())
def test_each_language_has_all_the_wording_and_every_kind(language):
    assert languages()[language].words.keys() == languages()["en"].words.keys()
    for seed, kind in enumerate(KINDS):
        truth = generate(seed, language=language, kind=kind).example.truth
        assert (truth["language"], truth["kind"]) == (language, kind)


def test_a_wrong_total_fails_the_rule():
    for seed in range(40):
        truth = generate(seed, kind="invoice", wrong_total=True).example.truth
        assert truth["status"] == ["review"]
        assert not rules.totals_add_up(amounts(truth)), seed


def test_a_seed_gives_the_same_file_in_another_process():
    script = (
        "import hashlib; from docproc.training.synthetic import generate;"
        "print(hashlib.sha256(generate(3).pdf() + generate(7).pdf()).hexdigest())"
    )
    other = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert other.stdout.strip() == hashlib.sha256(generate(3).pdf() + generate(7).pdf()).hexdigest()


def test_italian_cities_are_the_same_in_another_process():
    script = (
        "from docproc.training.synthetic import generate;"
        "print([generate(seed, language='it').example.pages for seed in range(15)])"
    )
    one, other = (subprocess.run([sys.executable, "-c", script], capture_output=True, check=True) for _ in range(2))
    assert one.stdout == other.stdout


def test_pages_stay_short_on_average(documents):
    lengths = [len(page.words) for document in documents for page in document.example.pages]
    assert sum(lengths) / len(lengths) < 165


def test_the_pdf_prints_each_amount_in_its_box(documents):
    for document in documents[:25]:
        pdf = pypdfium2.PdfDocument(document.pdf())
        assert len(pdf) == len(document.example.pages)
        for entity in document.example.entities:
            if entity.label in ("total", "line.amount"):
                page = pdf[entity.page - 1]
                (width, height), (text, box) = page.get_size(), (entity.words[0].text, entity.words[0].box)
                bounds = box.left * width, (1 - box.bottom) * height, box.right * width, (1 - box.top) * height
                assert fold(text) in fold(page.get_textpage().get_text_bounded(*bounds)), document.seed


def test_a_scan_turned_back_has_its_ink_in_the_boxes(documents):
    for document in documents[:4]:
        scan, page = document.scan()[0], document.example.pages[0]
        upright = scan.image.convert("L").rotate(-scan.angle, fillcolor=255)
        contrasts = []
        for word in page.words:
            box = [edge * size for edge, size in zip(word.box, upright.size * 2, strict=True)]
            darkest, lightest = upright.crop(box).getextrema()
            contrasts.append(lightest - darkest)
        assert sum(contrast > 60 for contrast in contrasts) > 0.95 * len(contrasts), document.seed


def test_other_pages_are_no_bills_and_fit_their_sheet():
    examples = [generate_other(seed).example for seed in range(60)]
    assert {example.truth["type"] for example in examples} == {"letter", "email", "memo", "specification"}
    for example in examples:
        assert not example.entities
        assert len(example.pages[0].words) > 20
        assert all(0 <= edge <= 1 for word in example.pages[0].words for edge in word.box)
