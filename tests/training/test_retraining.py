"""The extractor's own retraining runs in tests/stack, through the DAG."""

import shutil

import pytest
from msgspec.structs import replace

from docproc.core.config import load_settings
from docproc.core.errors import DocprocError
from docproc.core.page import Box
from docproc.core.record import Field, Reading, Status
from docproc.pipeline.shard import pin
from docproc.routing.classifier import PageClassifier
from docproc.routing.long_documents import LongClassifier
from docproc.storage.registry import model_folder, serving
from docproc.storage.tracking import Registry, Unlogged
from docproc.training.recipes import tracked
from docproc.training.retraining import promotion, steps
from docproc.training.retraining.classifiers import tune_hbm, tune_page_classifier
from docproc.training.retraining.contest import WRONGLY_ACCEPTED, verdict
from docproc.training.retraining.labels import example_of
from docproc.training.retraining.plan import Lessons
from tests import drafts
from tests.routing.pages import LETTER, invoice, typed


@pytest.mark.parametrize(
    ("champion", "challenger", "objection"),
    [
        ([{"iban", "total"}] * 6, [set()] * 6, None),
        ([{"iban", "tip", "tax"}] * 20 + [set()] * 6, [set()] * 20 + [{"tip"}] * 6, "it has forgotten"),
        ([{"iban"}] * 3, [set()] * 3, "no gain beyond noise"),
        ([{"iban"}] * 6, [{"iban"}] * 6, "no gain beyond noise"),
        ([{"iban", "tip"}] * 20, [{"total"}, *[set()] * 19], "total: 1 against 0"),
        ([{"iban", "tip"}] * 20, [{WRONGLY_ACCEPTED}, *[set()] * 19], "wrongly_accepted: 1 against 0"),
    ],
)
def test_what_a_challenger_must_show(champion, challenger, objection):
    found = verdict(champion, challenger, [at < 20 for at in range(len(champion))]).objections
    assert [text.startswith(objection) for text in found] == ([True] if objection else [])


def test_promotion_approval_and_the_way_back():
    settings = load_settings(promotion_needs_approval=True)

    def copy(folder, _):
        shutil.copytree(model_folder("hbm-contracts"), folder, dirs_exist_ok=True)
        return {}

    def wins(name):
        role, number = promotion.version_of(name)
        promotion.note_verdict(role, number, pin(settings).long_classifier.version, "", [], {"p": 0}, settings)
        return steps.conclude({"challenger": name, "objections": []}, settings)

    first, second, third = (tracked("copy", "long_classifier", {}, settings, copy)["model"] for _ in range(3))
    assert (wins(first), wins(third)) == ("awaits approval",) * 2
    assert serving(settings)["long_classifier"] == "hbm-contracts"
    promotion.promote(first, settings)
    assert pin(settings).long_classifier.name == first
    with pytest.raises(DocprocError, match="has not beaten"):  # it beat the model before
        promotion.promote(third, settings)

    Registry(settings).set_champion("long_classifier", 2)  # as MLflow's own pages do
    assert serving(settings)["long_classifier"] == second
    promotion.promote(third, settings, force=True)
    assert [promotion.roll_back("long_classifier", settings) for _ in range(3)] == [second, first, "hbm-contracts"]
    assert serving(settings)["long_classifier"] == "hbm-contracts"


def test_a_correction_labels_its_words_and_leaves_open_what_has_no_place():
    page = typed("Total  12.50\nPaid  12.50")
    fields = {"total": Field("12.50", 1, page=3, box=Box(*page.words[1].box)), "iban": Field("X", 1)}
    record = replace(drafts.record(Reading("invoice", {})), pages=(3,), fields=fields, status=Status.ACCEPTED)
    example = example_of(record, [page], load_settings(custom_fields="project").schema)
    assert [(entity.label, entity.words) for entity in example.entities] == [("total", (page.words[1],))]
    assert (page.words[3],) in [entity.words for entity in example.unsure]
    assert {"iban", "project"} <= example.unlabelled and "tax" not in example.unlabelled


class Reviewed:
    def __init__(self, kind, *texts):
        self._pages = [typed(text, number) for number, text in enumerate(texts, 1)]
        self.record = replace(drafts.record(Reading(kind, {})), pages=tuple(page.number for page in self._pages))

    def pages(self, _):
        return self._pages


def test_the_page_classifier_learns_a_type_and_keeps_the_others(tmp_path):
    def slip(number):
        return f"Warehouse picking slip {number}\nAisle  Bin  Pallet\nPicked by shift {number}\nChecked at the dock"

    def labels(folder):
        return [found.label for _, found in PageClassifier(folder).classify(map(typed, [slip(99), LETTER, invoice()]))]

    shipped = model_folder("page-classifier")
    lessons = Lessons(shipped, [Reviewed("specification", slip(number)) for number in range(5)], [], 8, Unlogged())
    tune_page_classifier(lessons, None, load_settings(), tmp_path)
    assert labels(shipped)[0] != "specification"
    assert labels(tmp_path) == ["specification", "letter", "invoice"]


def test_hbm_learns_a_type(tmp_path):
    def minutes(number):
        return [f"The committee met in room {number} and approved item {page} of the agenda." for page in range(4)]

    shipped, pages = model_folder("hbm-contracts"), Reviewed("", *minutes(9)).pages(None)
    before = LongClassifier(shipped, "cpu")
    wanted = next(label for label in before._model.config.labels if label not in ("other", before.read(pages).type))
    lessons = Lessons(shipped, [Reviewed(wanted, *minutes(number)) for number in range(5)], [], 8, Unlogged())
    tune_hbm(lessons, None, load_settings(), tmp_path)
    assert LongClassifier(tmp_path, "cpu").read(pages).type == wanted
