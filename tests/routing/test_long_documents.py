import os
from pathlib import Path

import pytest
import torch

import docproc
from docproc.networks.hbm import Hbm
from docproc.routing.long_documents import LongClassifier
from docproc.routing.sentences import sentences_of_text
from docproc.storage.registry import model_folder
from tests.routing.pages import LETTER, typed

SHIPPED = model_folder("hbm-contracts")


def test_sentences_end_at_stops_and_headings_but_not_at_abbreviations():
    text = "SUPPLY AGREEMENT This is made by Acme Inc. and J. Smith. It runs\nfor a year.\n\n7\n\nNo waiver"
    sentences = ["SUPPLY AGREEMENT", "This is made by Acme Inc. and J. Smith.", "It runs for a year.", "No waiver"]
    assert list(sentences_of_text(text)) == sentences


@torch.no_grad()
def test_a_document_gets_the_same_answer_alone_and_beside_a_longer_one_and_order_counts():
    model = Hbm.restore(SHIPPED)
    short, long = torch.randn(12, model.config.inputs, generator=torch.manual_seed(0)).mul(0.05).split([3, 9])
    alone, together = model([short]), model([short, long])
    assert torch.allclose(alone.scores[0], together.scores[0], atol=1e-4)
    assert together.attention.sum(1).tolist() == pytest.approx([1, 1])
    assert together.attention[0, 3:].tolist() == [0] * 6
    assert not torch.allclose(model([short.flip(0)]).scores, alone.scores, atol=1e-4)


def test_what_is_no_contract_is_other():
    classifier = LongClassifier(SHIPPED, "cpu")
    assert classifier.read([typed(LETTER)]).type == classifier.read([typed("1  2  3")]).type == "other"


@pytest.mark.skipif("DOCPROC_DATA" not in os.environ, reason="needs the public data sets in DOCPROC_DATA")
def test_a_contract_is_one_filed_document_with_its_type_and_an_explanation():
    paths = sorted(Path(os.environ["DOCPROC_DATA"], "contracts").glob("*.pdf"))
    records = docproc.extract(*paths)
    assert [(record.status, f"dev-{record.type}.pdf") for record in records] == [("filed", p.name) for p in paths]
    for record in records:
        assert len(record.explanation) == 3
        assert all(sentence.page in record.pages and sentence.weight > 0 for sentence in record.explanation)
