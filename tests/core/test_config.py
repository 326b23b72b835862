import re
from pathlib import Path

import pytest

from docproc.core.config import check_settings, load_settings
from docproc.core.errors import UsageError
from docproc.core.settings import Settings


@pytest.fixture(autouse=True)
def toml(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / "docproc.toml"


def test_flags_then_variables_then_the_file(toml, monkeypatch):
    toml.write_text("workers = 1\nmax_pages = 1\nmax_file_mb = 1\nmax_megapixels = 1")
    for name, value in {"WORKERS": "2", "MAX_PAGES": "2", "MAX_FILE_MB": ""}.items():
        monkeypatch.setenv(f"DOCPROC_{name}", value)
    settings = load_settings(workers="3", max_megapixels=None)
    assert (settings.workers, settings.max_pages, settings.max_file_mb, settings.max_megapixels) == (3, 2, 1, 1)


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("ocr_languages", "deu+eng", ("deu", "eng")),
        ("ocr_languages", "deu, chi_sim,", ("deu", "chi_sim")),
        ("own_companies", "Acme, Inc., Example GmbH", ("Acme, Inc.", "Example GmbH")),
        ("own_companies", "Nuts, Bolts & More; Example GmbH", ("Nuts, Bolts & More", "Example GmbH")),
        ("own_companies", "Nuts, Bolts & More;", ("Nuts, Bolts & More",)),
        ("country", " de ", "DE"),
        ("currency", "eur", "EUR"),
        ("ocr_engine", "Tesseract", "tesseract"),
        ("min_confidence", ".8", 0.8),
        ("home", "~/books", str(Path.home() / "books")),
    ],
)
def test_values_as_people_type_them(monkeypatch, name, text, value):
    monkeypatch.setenv(f"DOCPROC_{name.upper()}", text)
    assert getattr(load_settings(), name) == value


def test_a_file_saved_on_windows(toml):
    toml.write_bytes('own_companies = ["Müller, Söhne"]\r\ncountry = "at"\r\n'.encode("utf-8-sig"))
    assert (load_settings().own_companies, load_settings().country) == (("Müller, Söhne",), "AT")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"min-confidence = 0.5", r"min-confidence in .*docproc\.toml .* nearest is min_confidence"),
        (b"min_confidence = 90", r"min_confidence in .*docproc\.toml cannot be 90"),
        (b'country = "UK"', "such as GB"),
        (b'currency = "$"', "ISO 4217"),
        (b'ocr_engine = "paddle"', "ppocr, tesseract"),
        (b'home = ""', "home"),
        (b"workers = true", "workers"),
        (b"country = DE", "line 1"),
        (b"[docproc]\nworkers = 1", "no section"),
        ("workers = 1".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_wrong_file_names_the_cause(toml, content, message):
    toml.write_bytes(content)
    with pytest.raises(UsageError, match=message):
        load_settings()


def test_wrong_variables_and_flags_are_named_as_they_are_spelt(monkeypatch):
    with pytest.raises(UsageError, match="--min-confidence"):
        load_settings(min_confidence="0,9")
    monkeypatch.setenv("DOCPROC_WORKER", "2")
    with pytest.raises(UsageError, match=r"DOCPROC_WORKER .* nearest is DOCPROC_WORKERS"):
        load_settings()


def test_settings_made_in_python_get_the_same_checks():
    assert check_settings(Settings(country="de", ocr_languages="deu")) == Settings(country="DE", ocr_languages=("deu",))
    with pytest.raises(UsageError, match="min_confidence in Settings"):
        check_settings(Settings(min_confidence=90))


def test_the_manual_lists_every_setting():
    manual = (Path(__file__).parents[2] / "docs/settings.md").read_text()
    assert set(re.findall(r"^\| `(\w+)` \|", manual, re.MULTILINE)) == set(Settings.__struct_fields__)
