import json
from pathlib import Path

import pypdfium2
from PIL import Image

from docproc.training.synthetic.samples import write_samples

ROOT = Path(__file__).parents[2]


def read_truth(path):
    return {row["file"]: row for row in map(json.loads, path.read_text(encoding="utf-8").splitlines())}


def test_the_shipped_samples_are_small_and_each_has_its_truth():
    files = list((ROOT / "samples").iterdir())
    assert {path.name for path in files} == set(read_truth(ROOT / "tests/data/samples-truth.jsonl"))
    assert sum(path.stat().st_size for path in files) < 1_500_000


def test_digital_samples_have_text_and_scans_have_none(tmp_path):
    write_samples(tmp_path / "samples", tmp_path / "truth.jsonl")
    for name in read_truth(tmp_path / "truth.jsonl"):
        path = tmp_path / "samples" / name
        if path.suffix == ".pdf":
            pdf = pypdfium2.PdfDocument(path)
            assert len(pdf) == (2 if "two-pages" in name else 1), name
            assert bool(pdf[0].get_textpage().count_chars()) == ("scan" not in name), name
        else:
            with Image.open(path) as image:
                darkest, lightest = image.convert("L").getextrema()
            assert lightest - darkest > 100, name
