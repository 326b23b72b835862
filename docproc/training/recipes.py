"""Running a recipe: a TOML file that names a task and everything that its model depends on."""

import shutil
import tomllib
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec

from docproc.core.errors import UsageError
from docproc.core.settings import Settings
from docproc.storage.registry import SHIPPED_MODELS

# Imported by name, since each task needs other heavy libraries.
_TASKS = {
    "extractor": "docproc.training.extractor",
    "page-classifier": "docproc.training.page_classifier",
    "hbm": "docproc.training.hbm",
}


def names() -> list[str]:
    return sorted(path.parent.name for path in SHIPPED_MODELS.glob("*/recipe.toml"))


def train(name: str, settings: Settings, output: Path | None, examples: Path | None = None) -> dict[str, float]:
    """Train a shipped recipe, or one from a file. The model goes to MLflow, and to `output` if that is given."""
    path = SHIPPED_MODELS / name / "recipe.toml" if name in names() else Path(name)
    recipe = _load(path)
    if examples is not None:
        if recipe["task"] == "extractor":
            raise UsageError("--examples is for a page classifier or an HBM; an extractor learns from labelled values")
        recipe["examples"] = str(examples)
    if output is not None and output.exists() and not output.is_dir():
        raise UsageError(f"{output} is a file, but the model needs a folder")
    from docproc.storage.tracking import training_run

    model_name = path.resolve().parent.name if path.name == "recipe.toml" else path.stem
    with TemporaryDirectory() as scratch, training_run(settings, model_name, _flat(recipe)) as run:
        folder = Path(scratch, model_name)
        folder.mkdir()
        shutil.copyfile(path, folder / "recipe.toml")
        try:
            figures: dict[str, float] = import_module(_TASKS[recipe["task"]]).fit(recipe, settings, folder, run)
        except msgspec.ValidationError as error:
            raise UsageError(f"{path}: {error}") from error
        run.log_metrics(figures)
        run.log_model(folder)
        if output is not None:
            shutil.copytree(folder, output, dirs_exist_ok=True)
    return figures


def _load(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise UsageError(f"{path} is neither a recipe file nor a shipped recipe ({', '.join(names())})")
    try:
        recipe = tomllib.loads(path.read_text("utf-8-sig"))
    except ValueError as error:
        raise UsageError(f"{path} is not valid TOML: {error}") from error
    if recipe.get("task") not in _TASKS:
        raise UsageError(f"{path}: task must be one of {', '.join(_TASKS)}")
    return recipe


def _flat(table: dict[str, Any], prefix: str = "") -> dict[str, object]:
    flat: dict[str, object] = {}
    for key, value in table.items():
        flat |= _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat
