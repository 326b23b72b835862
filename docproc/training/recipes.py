"""Running a recipe: a TOML table that names a task and everything that its model depends on."""

import os
import shutil
import tomllib
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import msgspec

from docproc.core.errors import UsageError
from docproc.core.settings import Settings
from docproc.storage.registry import SHIPPED_MODELS

if TYPE_CHECKING:
    from docproc.training.layout_tasks import Log

type Table = dict[str, Any]

# Each task's module, imported by name since each needs other heavy libraries, and the role that its models can have.
_TASKS = {
    "extractor": ("extractor", "extractor"),
    "page-classifier": ("page_classifier", "classifier"),
    "page-classes": ("page_classes", "classifier"),
    "hbm": ("hbm", "long_classifier"),
    "pretraining": ("pretraining", None),
    "forms": ("forms", None),
    "questions": ("questions", None),
    "regions": ("regions", None),
}
_WITH_EXAMPLES = ("page-classifier", "page-classes", "hbm", "pretraining")


def catalogue() -> dict[str, Table]:
    """Those of the shipped models, and those that ship with no weights."""
    shipped = {path.parent.name: tomllib.loads(path.read_text()) for path in SHIPPED_MODELS.glob("*/recipe.toml")}
    tables = shipped | tomllib.loads(Path(__file__).with_name("catalogue.toml").read_text("utf-8"))
    return {name: _expanded(table, tables) for name, table in sorted(tables.items())}


def load(name: str) -> Table:
    recipes, path = catalogue(), Path(name)
    if name in recipes:
        return recipes[name]
    if not path.is_file():
        raise UsageError(f"{path} is neither a recipe file nor one that `docproc train --list` prints")
    try:
        recipe = _expanded(tomllib.loads(path.read_text("utf-8-sig")), recipes)
    except ValueError as error:
        raise UsageError(f"{path} is not valid TOML: {error}") from error
    if recipe.get("task") not in _TASKS:
        raise UsageError(f"{path}: task must be one of {', '.join(_TASKS)}")
    return recipe


def _expanded(table: Table, others: dict[str, Table]) -> Table:
    """`like` names a recipe that gives whatever this one leaves out."""
    if "like" not in table:
        return table
    if str(table["like"]) not in others:
        raise UsageError(f"like = {table['like']!r} names no recipe that `docproc train --list` prints")
    return overlaid(_expanded(others[table["like"]], others), table | {"like": None})


def overlaid(table: Table, changes: Table) -> Table:
    """None takes a key out."""
    result = table | {
        key: overlaid(table[key], value) if isinstance(value, dict) and isinstance(table.get(key), dict) else value
        for key, value in changes.items()
    }
    return {key: value for key, value in result.items() if value is not None}


def train(
    name: str, settings: Settings, output: Path | None, examples: str | None = None, *, smoke: bool = False
) -> dict[str, Any]:
    """The model goes to MLflow, and to `output` if that is given. One of a smoke run is not registered."""
    recipe = load(name)
    module_name, role = _TASKS[recipe["task"]]
    if examples is not None:
        if recipe["task"] not in _WITH_EXAMPLES:
            raise UsageError(f"--examples is for the tasks {', '.join(_WITH_EXAMPLES)}, and not for {recipe['task']}")
        recipe["examples"] = examples
    if output is not None and output.exists() and not output.is_dir():
        raise UsageError(f"{output} is a file, but the model needs a folder")
    task = import_module(f"docproc.training.{module_name}")
    recipe = overlaid(recipe, task.SMOKE) if smoke else recipe

    def fit(folder: Path, log: Log) -> dict[str, float]:
        table = {key: value for key, value in recipe.items() if key != "about"}
        try:
            figures: dict[str, float] = task.fit(table, settings, folder, log)
        except msgspec.ValidationError as error:
            raise UsageError(f"{name}: {error}") from error
        if output is not None:
            shutil.copytree(folder, output, dirs_exist_ok=True)
        return figures

    path = Path(name)
    title = path.resolve().parent.name if path.name == "recipe.toml" else path.stem
    return tracked(title, None if smoke else role or title, recipe, settings, fit)


def tracked(
    title: str,
    register_as: str | None,
    recipe: Table,
    settings: Settings,
    fit: Callable[[Path, Log], dict[str, float]],
) -> dict[str, Any]:
    """`fit` fills a folder. The result is its figures, and under `model` the version that it was registered as."""
    from docproc.storage.tracking import Unlogged, training_run

    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "recipe.toml").write_bytes(msgspec.toml.encode(recipe))
        if int(os.environ.get("RANK", 0)):  # with several GPUs, the first process alone keeps the record
            return fit(folder, Unlogged())
        with training_run(settings, title, _flat(recipe)) as run:
            figures = fit(folder, run)
            run.log_metrics(figures)
            return figures | ({"model": run.register(folder, register_as)} if register_as else {})


def _flat(table: Table, prefix: str = "") -> dict[str, object]:
    flat: dict[str, object] = {}
    for key, value in table.items():
        flat |= _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat
