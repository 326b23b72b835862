import os
import tomllib

from docproc.core.settings import Settings
from docproc.routing.classifier import PageClassifier
from docproc.storage.registry import model_folder
from docproc.storage.tracking import training_run
from docproc.training.page_classifier import fit
from docproc.training.reading import read_files
from tests.reading.sheets import ROWS, draw_rows, pdf

TEXTS = {
    "invoice": ROWS,
    "letter": ["Dear Sir or Madam,", "Thank you for writing to us.", "Yours sincerely"],
    "memo": ["MEMORANDUM", "To: all staff", "From: the office", "Subject: parking", "Use the yard."],
    "receipt": ["CAFE", "TEA 2.00", "CASH 5.00", "CHANGE 3.00"],
}


def write(path, label):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(pdf(lambda canvas: draw_rows(canvas, [*TEXTS[label], path.stem])))
    return path


def test_a_fitted_classifier_loads_and_labels_new_pages(tmp_path):
    for label in TEXTS:
        for number in range(8):
            folder = "receipts/train" if label == "receipt" else f"rvl-cdip/train/{label}"
            write(tmp_path / folder / f"{number}.webp", label)  # the content tells the format, and PDFs are quick
    new = [write(tmp_path / "rvl-cdip/dev" / label / "new.pdf", label) for label in TEXTS]
    settings = Settings(str(tmp_path / "home"), data=str(tmp_path), ocr_models=os.environ["DOCPROC_OCR_MODELS"])
    recipe = tomllib.loads((model_folder("page-classifier") / "recipe.toml").read_text())
    recipe |= {"generated_bills": 4, "generated_others": 0, "held_out_share": 0.4}

    with training_run(settings, "tiny", {}) as run:
        figures = fit(recipe, settings, tmp_path, run)

    classes = PageClassifier(tmp_path).classify([pages[0] for pages in read_files(new, settings)])
    assert [kind.label for kind in classes] == list(TEXTS)
    assert figures["dev_accuracy"] == figures["dev_invoices_extracted"] == 1
