"""Finding a model by name, and naming its exact version."""

import hashlib
import re
from pathlib import Path

from docproc.core.errors import UsageError
from docproc.core.settings import Settings

_PACKAGE = Path(__file__).resolve().parents[1]
# The wheel carries the checkout's models/ inside the package.
SHIPPED_MODELS = _PACKAGE / "models" if (_PACKAGE / "models").is_dir() else _PACKAGE.parent / "models"


# The settings that name a model which can be promoted, each with the one that serves until then.
ROLES = {"extractor": "lilt-invoices", "classifier": "page-classifier", "long_classifier": "hbm-contracts"}
_REGISTERED = re.compile(r"([\w-]+):(\d+|latest)")


def model_folder(name: str, settings: Settings | None = None) -> Path:
    """Of a shipped model, of a user's own folder, or of a version in the registry, such as `extractor:3`."""
    shipped = {folder.name: folder for folder in sorted(SHIPPED_MODELS.glob("*/"))}
    if name in shipped:
        return shipped[name]
    if settings and (registered := _REGISTERED.fullmatch(name)):
        from docproc.storage.tracking import Registry

        return Registry(settings).folder(*registered.groups())
    if Path(name).is_dir():
        return Path(name).resolve()
    raise UsageError(f"{name} is no folder, no version such as extractor:3 and no shipped model ({', '.join(shipped)})")


def serving(settings: Settings) -> dict[str, str]:
    """For each role, the model that its setting names, else its champion, else the shipped one."""
    given = {role: name for role in ROLES if (name := getattr(settings, role))}
    champions: dict[str, str] = {}
    if len(given) < len(ROLES) and has_registry(settings):
        from docproc.storage.tracking import Registry

        registry = Registry(settings)
        champions = {role: f"{role}:{number}" for role in ROLES if (number := registry.champion(role))}
    return ROLES | champions | given


def has_registry(settings: Settings) -> bool:
    """Opening MLflow takes seconds, which a user who has never trained is spared."""
    return bool(settings.mlflow_uri) or Path(settings.home, "mlflow.db").exists()


def model_version(folder: Path) -> str:
    """The model's name and a hash of the files that decide its answers, which its card and recipe do not."""
    digest = hashlib.sha256()
    for path in sorted(folder.rglob("[!.]*")):
        if path.is_file() and path.suffix != ".md" and path.name != "recipe.toml":
            with path.open("rb") as file:
                digest.update(path.relative_to(folder).as_posix().encode())
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return f"{folder.name}@{digest.hexdigest()[:12]}"
