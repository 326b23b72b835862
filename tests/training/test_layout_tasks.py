"""Each task of the layout papers, with real backbones cut to a layer or a few."""

import os
from pathlib import Path

import msgspec
import pytest
import torch

from docproc.core.config import load_settings
from docproc.core.errors import UsageError
from docproc.core.record import Reading
from docproc.core.vendors import Vendors
from docproc.extraction.forms import PairReader
from docproc.networks.answerer import Answerer
from docproc.networks.architecture import Architecture, ModelConfig
from docproc.networks.pretrainer import Pretrainer
from docproc.networks.tagger import Tagger
from docproc.pipeline.models import Models
from docproc.pipeline.shard import pin
from docproc.storage.tracking import Registry
from docproc.training import recipes
from docproc.training.datasets import forms
from tests.drafts import file
from tests.routing.pages import invoice, typed

needs_data = pytest.mark.skipif("DOCPROC_DATA" not in os.environ, reason="needs the public data sets in DOCPROC_DATA")


def trained(folder, like, **changes):
    recipe = {
        "like": like,
        "steps": 2,
        "test_documents": 2,
        "network": {"layers": 1},
        "schedule": {"documents_a_step": 2},
    }
    (folder / "small.toml").write_bytes(msgspec.toml.encode(recipes.overlaid(recipe, changes)))
    return recipes.train(str(folder / "small.toml"), load_settings(), folder / "model")


@pytest.mark.parametrize(
    ("family", "objectives"),
    [
        ("layoutlm", {"words", "tags"}),
        ("layoutlmv3", {"words", "image", "patch_alignment"}),
        ("lilt", {"words", "key_points", "alignment"}),
    ],
)
def test_each_family_pretrains_with_its_own_objectives(tmp_path, family, objectives):
    figures = trained(tmp_path, f"{family}-pretraining")
    assert {name.removesuffix(".loss") for name in figures if name.endswith(".loss")} == objectives


def test_lilts_text_flow_is_slowed_and_its_layout_flow_joins_another_encoder(tmp_path):
    network = recipes.load("lilt-pretraining")["network"] | {"layers": 1}
    first = Pretrainer(ModelConfig(Architecture(**network), (), task="pretraining"))
    name = "backbone.encoder.layer.0.attention.self.{}query.weight"
    assert (first.rate_share(name.format("")), first.rate_share(name.format("layout_"))) == (0.001, 1)
    first.save(tmp_path)

    english = network | {"backbone": "sentence-transformers/all-MiniLM-L6-v2", "revision": None}
    second = Tagger(ModelConfig(Architecture(**english), ("total",)))
    own_text = second.get_parameter(name.format("")).clone()
    second.start_from(tmp_path)
    assert second.get_parameter(name.format("layout_")).equal(
        first.get_parameter(name.format("layout_")).half().float()
    )
    assert second.get_parameter(name.format("")).equal(own_text)
    with pytest.raises(UsageError, match="depth"):
        Tagger(ModelConfig(Architecture(**english | {"layers": 2}), ("total",))).start_from(tmp_path)


@needs_data
def test_a_form_gets_its_pairs(tmp_path, books):
    schedule = {"learning_rate": 5e-4, "documents_a_step": 1}
    figures = trained(tmp_path, "lilt-forms", steps=100, schedule=schedule)
    assert figures["funsd.entity_f1"] > 0.1
    form = forms.as_ocr_reads(forms.funsd(Path(os.environ["DOCPROC_DATA"], "funsd/testing_data"))[0])
    pairs = PairReader(tmp_path / "model", "cpu").read(form.pages)
    books.run(file("form.pdf", Reading("form", {}, pairs=pairs)))
    assert pairs and books.records()[0].pairs == pairs


@needs_data
@pytest.mark.parametrize(("recipe", "role"), [("layoutlmv3-pages", "classifier"), ("layoutlmv3-invoices", "extractor")])
def test_a_smoke_runs_model_serves_by_a_setting_and_is_not_registered(tmp_path, recipe, role):
    recipes.train(recipe, load_settings(), tmp_path, smoke=True)
    settings = load_settings(**{role: str(tmp_path)})
    ((_, reading),) = Models(pin(settings), settings).readings(lambda _: typed(invoice()), 1, Vendors())
    assert "processing_error" not in [doubt.code for doubt in reading.doubts]
    assert Registry(settings).names() == []


def test_layout_analysis_is_measured(tmp_path):
    assert 0 <= trained(tmp_path, "layoutlmv3-regions", network={"layers": 4})["map"] < 0.1


def test_a_question_gets_the_words_that_the_model_points_at(tmp_path, monkeypatch):
    assert 0 <= trained(tmp_path, "lilt-questions")["generated.anls"] < 0.5
    answerer, page = Answerer.restore(tmp_path / "model").eval(), typed("Total due  12.50 EUR  thanks")
    scores = torch.zeros(1 + len(page.words), 2)
    scores[3, 0] = scores[4, 1] = 9
    monkeypatch.setattr(answerer.head, "forward", lambda _: scores)
    assert answerer.answer([page], "What is due?").words == tuple(page.words[2:4])
    scores[0] = 20
    assert answerer.answer([page], "Who signed it?") is None
