"""Moving the alias `champion`. All that it rests on is kept in the versions' tags."""

import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from docproc.core.errors import DocprocError, UsageError
from docproc.core.settings import Settings
from docproc.pipeline.shard import pin_model
from docproc.storage.registry import ROLES, has_registry, serving
from docproc.storage.tracking import Registry

_BETTER, _UNDONE = "better", "rolled back"


def version_of(name: str) -> tuple[str, int]:
    if not (match := re.fullmatch(rf"({'|'.join(ROLES)}):([0-9]{{1,9}})", name)):
        raise UsageError(f"Name a version such as extractor:3, of one of {', '.join(ROLES)}")
    return match[1], int(match[2])


def note_verdict(
    role: str,
    number: int,
    against: str,
    dataset: str,
    objections: Sequence[str],
    figures: Mapping[str, float],
    settings: Settings,
) -> None:
    registry = Registry(settings)
    registry.log_metrics(role, number, figures)
    registry.tag(role, number, verdict="; ".join(objections) or _BETTER, against=against, contest_data=dataset)


def has_won(name: str, settings: Settings) -> bool:
    """Against the model that serves now."""
    role, number = version_of(name)
    tags = next((each.tags for each in Registry(settings).versions(role) if each.number == number), {})
    return (tags.get("verdict"), tags.get("against")) == (_BETTER, pin_model(serving(settings)[role], settings).version)


def promote(name: str, settings: Settings, *, force: bool = False) -> None:
    (role, number), registry = version_of(name), Registry(settings)
    if registry.champion(role) == number:
        return
    if not force and not has_won(name, settings):
        raise DocprocError(f"{name} has not beaten the model that serves now")
    pin_model(name, settings)  # it can be fetched
    # Stamping the outgoing one too keeps a way back to a champion that was chosen in MLflow's own pages.
    for each in filter(None, (registry.champion(role), number)):
        registry.tag(role, each, served=datetime.now(UTC).isoformat())
    registry.set_champion(role, number)


def roll_back(role: str, settings: Settings) -> str:
    """Returns the model that is the champion again."""
    registry = Registry(settings) if role in ROLES and has_registry(settings) else None
    if registry is None or (number := registry.champion(role)) is None:
        raise UsageError(f"{role} has no champion to roll back. The roles are {', '.join(ROLES)}.")
    served = {
        each.number: each.tags.get("served", _UNDONE) for each in registry.versions(role) if each.number != number
    }
    earlier = max((each for each in served if served[each] != _UNDONE), key=served.__getitem__, default=None)
    registry.set_champion(role, earlier)
    registry.tag(role, number, served=_UNDONE)
    return f"{role}:{earlier}" if earlier else ROLES[role]
