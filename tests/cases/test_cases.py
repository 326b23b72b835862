"""Small invented files, each awkward in one way, through the whole job. files/truth.jsonl has the right answers."""

import json
import unicodedata
from pathlib import Path

import pytest

import docproc
from docproc.training.scoring import field_is_right, figures

FILES = Path(__file__).with_name("files")
TRUTHS = [json.loads(line) for line in (FILES / "truth.jsonl").read_text("utf-8").splitlines()]


def name_of(path):
    return unicodedata.normalize("NFC", Path(path).name)


@pytest.fixture(scope="module")
def records():
    return docproc.extract(*(path for path in FILES.iterdir() if path.name != "truth.jsonl"))


@pytest.mark.parametrize("truth", TRUTHS, ids=lambda truth: truth["file"])
def test_case(records, truth):
    own = [record for record in records if name_of(record.source) == name_of(truth["file"])]
    (record,) = (each for each in own if "pages" not in truth or list(each.pages) == truth["pages"])
    assert record.status in truth.get("status", ["accepted", "review"]), record.reasons
    assert record.type == truth.get("type", record.type)
    if "reason" in truth:
        assert truth["reason"] in [reason.code for reason in record.reasons]
    assert [name for name in truth.get("fields", {}) if not field_is_right(name, record, truth)] == []
    assert figures([(record, truth)]).get("line_f1", 1) == 1


def test_there_is_no_other_record(records):
    assert len(records) == len(TRUTHS)
