import gzip
import json
import os
import shutil
import sqlite3
from functools import partial
from itertools import islice
from pathlib import Path

import pytest
import torch
from msgspec.structs import replace

from docproc.core.config import load_settings
from docproc.core.errors import UsageError
from docproc.core.vendors import Vendors
from docproc.extraction.extractor import Extractor
from docproc.networks.tagger import Tagger
from docproc.storage.registry import SHIPPED_MODELS, model_folder
from docproc.training.datasets.generated import typeset
from docproc.training.extractor import fit_tagger
from docproc.training.fitting import Schedule
from docproc.training.recipes import train

RECIPE = """
task = "extractor"
network = {family = "layoutlm", backbone = "microsoft/layoutlm-base-uncased", layers = 1, lora_rank = 2}
held_out = {vendors = 0.2, specimens = 0.01, specimen_scans = 0, generated = 10}
[[stages]]
schedule = {learning_rate = 3e-3, documents_a_step = 1}
data = {generated = 140, generated_scans = 1}
[[stages]]
schedule = {learning_rate = 1e-3, documents_a_step = 1}
data = {sroie_passes = {ppocr = 1}, cord_passes = 1}
"""


def shipped_files():
    return {path: path.stat().st_mtime_ns for path in SHIPPED_MODELS.rglob("*")}


def small_copy(data, folder):
    """Two receipts of each data set."""
    (folder / "receipts/train").mkdir(parents=True)
    truths = (data / "receipts/train/truth.jsonl").read_text().splitlines(keepends=True)[:2]
    (folder / "receipts/train/truth.jsonl").write_text("".join(truths))
    for truth in map(json.loads, truths):
        shutil.copyfile(data / "receipts/train" / truth["file"], folder / "receipts/train" / truth["file"])
    (folder / "cord-r").mkdir()
    with gzip.open(data / "cord-r/train.jsonl.gz") as whole, gzip.open(folder / "cord-r/train.jsonl.gz", "wb") as part:
        part.writelines(islice(whole, 2))
    return str(folder)


@pytest.mark.skipif("DOCPROC_DATA" not in os.environ, reason="needs the public data sets in DOCPROC_DATA")
def test_a_recipe_learns_is_logged_and_serves(tmp_path):
    (tmp_path / "small.toml").write_text(RECIPE)
    settings = load_settings(data=small_copy(Path(os.environ["DOCPROC_DATA"]), tmp_path / "data"))
    before = shipped_files()
    figures = train(str(tmp_path / "small.toml"), settings, tmp_path / "model")

    assert figures["generated.field_f1"] > 0.3
    with sqlite3.connect(Path(settings.home, "mlflow.db")) as mlflow:
        curve = "select value from metrics where key = 'stage1.loss' order by step"
        losses = [row[0] for row in mlflow.execute(curve)]
        assert mlflow.execute("select name from model_versions").fetchall() == [("extractor",)]
    assert losses[-1] < losses[0] / 2
    assert Extractor(tmp_path / "model", settings).read(typeset(5_000_000).pages, Vendors()).fields
    assert shipped_files() == before


def test_interrupted_training_goes_on_from_its_checkpoint(tmp_path, monkeypatch):
    monkeypatch.setattr("docproc.training.fitting._SAVE_EVERY_S", 0)
    config = Tagger.restore(model_folder("layoutlm-invoices")).config
    config = replace(config, architecture=replace(config.architecture, layers=1))
    stream = [partial(typeset, seed) for seed in range(4)]

    def fit(documents, name):
        torch.manual_seed(0)
        tagger = Tagger(config)
        fit_tagger(tagger, documents, Schedule(1e-3, 1), load_settings(workers=1), tmp_path / name, lambda *_: None)
        return tagger.trained_weights()

    def interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit([*stream[:3], interrupt], "broken")
    torch.testing.assert_close(fit([interrupt, interrupt, interrupt, stream[3]], "broken"), fit(stream, "whole"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("task = ", "not valid TOML"),
        ('task = "poetry"', "task must be one of"),
        (RECIPE.replace("lora_rank", "rank"), "unknown field `rank`"),
        (RECIPE, "set DOCPROC_DATA"),
    ],
)
def test_a_wrong_recipe_is_named(tmp_path, text, message):
    (tmp_path / "wrong.toml").write_text(text)
    with pytest.raises(UsageError, match=message):
        train(str(tmp_path / "wrong.toml"), replace(load_settings(), data=None), None)


def test_shipped_models_have_cards_and_stay_small():
    for folder in SHIPPED_MODELS.glob("*/"):
        assert f"docproc train {folder.name}" in (folder / "README.md").read_text()
    assert sum(path.stat().st_size for path in shipped_files()) < 30 * 2**20
