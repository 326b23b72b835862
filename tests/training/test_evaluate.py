import json
import shutil
from pathlib import Path

import pytest

from docproc.core.config import load_settings
from docproc.core.errors import UsageError
from docproc.training.evaluation import evaluate

CLEAN = Path(__file__).parents[1] / "data" / "clean.pdf"


def test_a_right_and_a_wrong_label(tmp_path):
    lines = []
    for name, total in (("right.pdf", 2140.56), ("wrong.pdf", "2140.57")):
        shutil.copy(CLEAN, tmp_path / name)
        lines.append(json.dumps({"file": name, "fields": {"total": total, "invoice_number": "INV-20417"}}))
    (tmp_path / "truth.jsonl").write_text("\ufeff" + "\r\n".join(lines) + "\r\n\r\n", "utf-8")
    assert evaluate(tmp_path, load_settings()) == {
        "documents": 2,
        "accepted": 2,
        "accepted_wrong": 1,
        "field_f1": 0.75,
        "straight_through": 0.5,
        "recall.invoice_number": 1,
        "recall.total": 0.5,
    }


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "lists no document"),
        ("file,total", "line 1"),
        ('{"file": "a.pdf", "fields": {"totl": "1"}}', "totl is none of"),
        ('{"file": "a.pdf", "fields": {"total": "1.290,00"}}', "write it like 1290.00"),
        ('{"file": "a.pdf", "fields": {"issue_date": "03/04/2026"}}', "write it like 2026-03-17"),
    ],
)
def test_a_wrong_truth_file_is_named(tmp_path, line, message):
    (tmp_path / "truth.jsonl").write_text(line)
    with pytest.raises(UsageError, match=message):
        evaluate(tmp_path, load_settings())
