"""`docproc train --examples`: a user's own classes, from a folder for each."""

import tomllib

import pytest

from docproc.core.config import load_settings
from docproc.core.errors import UsageError
from docproc.routing.classifier import PageClassifier
from docproc.routing.long_documents import LongClassifier
from docproc.storage.registry import model_folder
from docproc.training import page_classifier, recipes
from docproc.training.class_folders import class_folders
from docproc.training.reading import read_files
from tests.reading.sheets import ROWS, draw_rows, pdf
from tests.routing.pages import typed

PAGES = {
    "Invoice": ROWS,
    "Cover letter": ["Dear Sir or Madam,", "Thank you for writing to us.", "Yours sincerely"],
    "memo": ["MEMORANDUM", "To: all staff", "From: the office", "Subject: parking", "Use the yard."],
}
CLAUSES = {
    "lease": ["The tenant pays rent monthly.", "The landlord repairs the roof.", "The premises are let unfurnished."],
    "job": ["The employee earns a salary.", "The employer grants holidays.", "Working hours are forty a week."],
}
COMMON = ["Notices must be given in writing.", "The courts of Bristol decide any dispute."]


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def test_a_page_classifier_learns_a_users_classes(tmp_path):
    def page(folder, label, number):
        return write(folder / label / f"{number}.pdf", pdf(lambda canvas: draw_rows(canvas, [*PAGES[label], number])))

    for label in PAGES:
        for number in "123456":
            page(tmp_path / "examples", label, number)
    recipe = tomllib.loads((model_folder("page-classifier") / "recipe.toml").read_text())
    del recipe["about"]
    recipe["data"] |= {"generated_bills": 4, "generated_others": 0}
    recipe["backbone"]["layers"] = 2
    settings = load_settings()
    figures = page_classifier.fit(recipe | {"examples": str(tmp_path / "examples")}, settings, tmp_path, None)

    new = [pages[0] for pages in read_files([page(tmp_path / "new", label, "7") for label in PAGES], settings)]
    assert [kind.label for _, kind in PageClassifier(tmp_path).classify(new)] == ["invoice", "cover_letter", "memo"]
    assert figures["held_out_accuracy"] == 1


def test_hbm_learns_a_users_classes_from_a_few_texts_and_points_at_the_telling_sentences(tmp_path):
    for label, clauses in CLAUSES.items():
        for number in range(3):
            text = " ".join([COMMON[number % 2], *clauses[number:], *clauses[:number], COMMON[1 - number % 2]])
            write(tmp_path / "examples" / label / f"{number}.txt", text.encode("utf-8-sig"))
    (tmp_path / "short.toml").write_text('like = "hbm-contracts"\nschedule = {steps = 40}')
    figures = recipes.train(
        str(tmp_path / "short.toml"), load_settings(), tmp_path / "model", str(tmp_path / "examples")
    )
    assert (figures["documents"], figures["classes"], figures["held_out_accuracy"]) == (6, 2, 1)

    pages = [typed(COMMON[0]), typed("The tenant owes the landlord a deposit.", 2), typed(COMMON[1], 3)]
    reading = LongClassifier(tmp_path / "model", "cpu").read(pages)
    assert reading.type == "lease"
    assert ("The tenant owes the landlord a deposit.", 2) in [(each.text, each.page) for each in reading.explanation]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (["a/1", "a/2", "a/3"], "two classes or more"),
        (["a/1", "a/2", "a/3", "b/1", "b/.DS_Store", "b/Thumbs.db"], "have fewer: b"),
        (["loose"], "in no class's folder"),
    ],
)
def test_examples_that_cannot_be_learned_from(tmp_path, files, message):
    for name in files:
        write(tmp_path / name, b"text")
    with pytest.raises(UsageError, match=message):
        class_folders(tmp_path)
