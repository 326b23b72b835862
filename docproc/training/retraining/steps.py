"""The steps of a retraining, for the command line and for a scheduler. Each returns what JSON can hold."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from docproc.core.errors import UsageError
from docproc.core.settings import Settings
from docproc.pipeline.shard import pin, pin_model
from docproc.storage.registry import ROLES, model_folder, serving
from docproc.storage.store import open_store
from docproc.training import recipes
from docproc.training.retraining import promotion, snapshot
from docproc.training.retraining.plan import Lessons

if TYPE_CHECKING:
    from docproc.training.layout_tasks import Log

# Each role's module and function, which need PyTorch.
_TUNERS = {
    "extractor": ("tuning", "tune_extractor"),
    "classifier": ("classifiers", "tune_page_classifier"),
    "long_classifier": ("classifiers", "tune_hbm"),
}
_FEWEST = 5  # reviewed documents to train on


class NothingToLearnError(UsageError):
    pass


def train(role: str, dataset: str, settings: Settings, showings: int) -> str:
    """Returns the challenger, such as extractor:3."""
    if role not in ROLES:
        raise UsageError(f"The role must be one of {', '.join(ROLES)}")
    store, champion = open_store(settings), pin_model(serving(settings)[role], settings)
    training, calibration = (snapshot.load(dataset, side, store) for side in ("training", "calibration"))
    if (reviewed := sum(bool(each.record.reviewed_by) for each in training)) < _FEWEST:
        raise NothingToLearnError(
            f"Too few documents have been reviewed: {reviewed} fall to training, which needs {_FEWEST}."
        )
    module, function = _TUNERS[role]

    def fit(folder: Path, log: Log) -> dict[str, float]:
        lessons = Lessons(model_folder(champion.name, settings), training, calibration, showings, log)
        getattr(import_module(f"{__package__}.{module}"), function)(lessons, store, settings, folder)
        return {"reviewed_documents": reviewed}

    recipe = {
        "start": champion.version,
        "data_hash": dataset,
        "showings": showings,
        "custom_fields": settings.custom_fields,
    }
    return str(recipes.tracked("retraining", role, recipe, settings, fit)["model"])


def compare(challenger: str, dataset: str, settings: Settings) -> dict[str, Any]:
    """The verdict is kept with the challenger, where `promotion.promote` looks for it."""
    from docproc.pipeline.models import Models
    from docproc.training.retraining import contest

    (role, number), store, pins = promotion.version_of(challenger), open_store(settings), pin(settings)
    asked = contest.questions(snapshot.load(dataset, "contest", store), store, settings)
    sides = []
    for its_pins in (pins, replace(pins, **{role: pin_model(challenger, settings)})):
        models = Models(its_pins, settings)
        sides.append([contest.mistakes(models, question, settings) for question in asked])
    objections, figures = contest.verdict(sides[0], sides[1], [bool(each.truth.get("is_reviewed")) for each in asked])
    against = getattr(pins, role).version
    promotion.note_verdict(role, number, against, dataset, objections, figures, settings)
    shown = {name: figures[name] for name in ("documents", "champion.mistakes", "challenger.mistakes", "p")}
    return {"challenger": challenger, "champion": against, "objections": objections, **shown}


def conclude(comparison: dict[str, Any], settings: Settings) -> str:
    if comparison["objections"]:
        return "refused"
    if settings.promotion_needs_approval:
        return "awaits approval"
    promotion.promote(comparison["challenger"], settings)
    return "promoted"
