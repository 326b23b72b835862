import math
import random

import numpy as np
import pytest
import torch
from msgspec.structs import replace

from docproc.core.config import load_settings
from docproc.core.names import fold
from docproc.core.schema import LABELS
from docproc.extraction.spans import BEGIN, END, SINGLE, tags_of
from docproc.networks.tagger import partial_label_losses
from docproc.training.datasets.generated import scanned
from docproc.training.datasets.noise import with_ocr_faults
from docproc.training.datasets.sroie import label_receipt
from docproc.training.synthetic import generate
from docproc.training.targets import allowed_tags, with_split_captions
from tests.extraction.tagged import page_of

RECEIPT = """
WELCOME
KEDA1 KOPI
12 JALAN SATU, 81100
JOHOR BAHRU
Date: 25/12/2018 10:15
Coffee    9.00
TOTAL    9.00
CASH    10.00
"""
FIELDS = {"vendor_name": "KEDAI KOPI", "vendor_address": "12 JALAN SATU, 81100 JOHOR BAHRU", "total": "9.00"}


def labelled():
    return label_receipt(page_of(RECEIPT)[0], {"type": "receipt", "fields": FIELDS | {"issue_date": "2018-12-25"}})


def texts(entities):
    return [(entity.label, " ".join(word.text for word in entity.words)) for entity in entities]


def test_a_receipts_values_are_found_in_a_reading_with_mistakes():
    example = labelled()
    assert texts(example.entities) == [
        ("vendor_name", "KEDA1 KOPI"),
        ("vendor_address", "12 JALAN SATU, 81100 JOHOR BAHRU"),
        ("issue_date", "25/12/2018"),
        ("total", "9.00"),
    ]
    assert texts(example.unsure) == [("total", "9.00"), ("invoice_number", "10:15")]


def test_what_a_data_set_does_not_label_stays_open():
    example = labelled()
    words = example.pages[0].words
    allowed = dict(zip((word.text for word in words), allowed_tags(example, 1, words, LABELS), strict=True))

    def tag(label, place):
        return tags_of(LABELS.index(label)).start + place

    assert list(np.flatnonzero(allowed["KEDA1"])) == [tag("vendor_name", BEGIN)]
    assert list(np.flatnonzero(allowed["BAHRU"])) == [tag("vendor_address", END)]
    assert allowed["10.00"][[0, tag("paid", SINGLE), tag("total", SINGLE)]].tolist() == [True, True, False]


def test_the_loss_counts_every_allowed_tag():
    allowed = np.array([[True] * 4, [True, True, False, False], [True, False, False, False]])
    losses = partial_label_losses(torch.zeros(3, 4), torch.tensor(allowed))
    assert losses.tolist() == pytest.approx([0, math.log(2), math.log(4)])


def test_labels_follow_their_words_through_imitated_faults():
    for seed in range(20):
        example = with_split_captions(with_ocr_faults(generate(seed).example, random.Random(seed)))
        assert all(set(entity.words) <= set(example.pages[entity.page - 1].words) for entity in example.entities)
        assert len(example.entities) > 0.7 * len(generate(seed).example.entities)


@pytest.mark.parametrize("engine", ["ppocr", "tesseract"])
def test_labels_are_carried_over_to_what_ocr_read(engine):
    seeds = [11, 12, 13]
    printed = {(label, fold(text)) for seed in seeds for label, text in texts(generate(seed).example.entities)}
    examples = scanned([generate(seed) for seed in seeds], replace(load_settings(), ocr_engine=engine))
    read = {(label, fold(text)) for example in examples for label, text in texts(example.entities)}
    assert {page.engine for example in examples for page in example.pages} == {engine}
    assert len(read & printed) > 0.5 * len(printed)
