import json
import re
from importlib.metadata import version
from xml.etree import ElementTree

import pytest
from reportlab.pdfgen.canvas import Canvas

from tests.drafts import Books, file, invoice


@pytest.fixture
def pdf(docproc):
    canvas = Canvas(str(docproc.folder / "two.pdf"))
    canvas.drawString(70, 700, "Invoice from Müller & Söhne for paper and pens, delivered in March")
    canvas.showPage()
    canvas.showPage()
    canvas.save()
    return "two.pdf"


def test_help_and_version_load_nothing_heavy(docproc):
    result = docproc("--help", PYTHONPROFILEIMPORTTIME="1")
    assert all(command in result.stdout for command in ("run", "extract", "classify", "ocr", "status", "export"))
    assert not set(re.findall(r"\| +(\w+)", result.stderr)) & {"sqlalchemy", "numpy", "babel", "rich"}
    assert docproc("--version").stdout == f"docproc {version('docproc')}\n"


@pytest.mark.parametrize("command", ["status", "export"])
def test_an_empty_home_is_said_to_be_empty_and_stays_so(docproc, command):
    result = docproc(command)
    assert (result.stdout, "no warehouse" in result.stderr, docproc.home.exists()) == ("", True, False)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run nowhere", "nowhere: no such"),
        ("run gs://bucket/in", "a file or a folder"),
        ("run . --since 2026-03-02 --until 2026-03-01", "is after"),
        ("run . --since 03/02/2026", "--since"),
        ("extract two.pdf missing.pdf", "missing.pdf"),
        ("extract two.pdf --workers none", "--workers"),
        ("extract two.pdf --extractor mine", "mine is no folder"),
        ("ocr two.pdf --format docx", "hocr"),
        ("ocr .", "folder"),
        ("export --output no/such/file", "--output"),
        ("train", "--list"),
        ("review", "no warehouse"),
        ("models promote champion", "extractor:3"),
        ("models rollback", "no champion"),
        ("retrain", "no warehouse"),
        ("ask two.pdf Why?", "lilt-questions"),
    ],
)
def test_wrong_usage_names_the_cause_and_creates_nothing(docproc, pdf, arguments, message):
    result = docproc(*arguments.split(), exit_code=2)
    assert (result.stdout, message in result.stderr, docproc.home.exists()) == ("", True, False)


def test_a_model_that_does_not_load_fails_the_job_and_not_the_file(docproc, pdf):
    (docproc.folder / "empty").mkdir()
    assert "empty" in docproc("run", pdf, "--extractor", "empty", exit_code=2).stderr
    assert docproc.json_lines("export") == []


def test_ocr_in_each_format(docproc, pdf):
    assert docproc("ocr", pdf, PYTHONIOENCODING="ascii").stdout.startswith("Invoice from Müller & Söhne")
    first, blank = json.loads(docproc("ocr", pdf, "--format", "json").stdout)["pages"]
    assert (first["words"][0]["text"], blank["page"], blank["words"]) == ("Invoice", 2, [])
    assert first["words"][0]["box"][0] == pytest.approx(70 / 595, abs=0.01)
    assert "Söhne" in "".join(ElementTree.fromstring(docproc("ocr", pdf, "--format", "hocr").stdout).itertext())


def test_classify_and_ocr_say_why_a_file_is_unreadable(docproc, pdf):
    (docproc.folder / "empty.png").touch()
    result = docproc("classify", "empty.png", pdf)
    first, second = map(json.loads, result.stdout.splitlines())
    assert list(first) == ["source", "page", "label", "confidence"]
    assert (second["source"], second["page"], second["label"]) == (pdf, 2, "blank")
    assert "empty.png is rejected as empty" in result.stderr
    assert "empty" in docproc("ocr", "empty.png", exit_code=1).stderr


def test_a_fallback_to_tesseract_is_said_and_recorded(docproc):
    (docproc.folder / "empty.png").touch()
    offline = {"DOCPROC_OCR_MODELS": "", "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(docproc.folder / "cache")}
    result = docproc("run", "empty.png", **offline)
    assert "Tesseract" in result.stderr
    assert "Tesseract" in result.stdout
    assert "tesseract (fallback)" in docproc("status").stdout


def test_status_caps_what_needs_a_look(docproc):
    Books(docproc.home).run(*(file(f"{number}.pdf", invoice(invoice_number=None, total=None)) for number in range(40)))
    report = docproc("status").stdout
    assert (report.count("missing_field"), "And 25 more" in report) == (15, True)


def test_train_lists_the_shipped_recipes(docproc):
    names = [line.split()[0] for line in docproc("train", "--list").stdout.splitlines()]
    assert {"page-classifier", "layoutlm-funsd", "layoutlmv3-regions", "lilt-pretraining"} <= set(names)
