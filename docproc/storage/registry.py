"""Finding a model by name, and naming its exact version."""

import hashlib
from pathlib import Path

from docproc.core.errors import UsageError

_PACKAGE = Path(__file__).resolve().parents[1]
# The wheel carries the checkout's models/ inside the package.
SHIPPED_MODELS = _PACKAGE / "models" if (_PACKAGE / "models").is_dir() else _PACKAGE.parent / "models"


def model_folder(name_or_path: str) -> Path:
    """The folder of a shipped model, or a user's own folder."""
    shipped = {folder.name: folder for folder in sorted(SHIPPED_MODELS.glob("*/"))}
    if name_or_path in shipped:
        return shipped[name_or_path]
    if Path(name_or_path).is_dir():
        return Path(name_or_path).resolve()
    raise UsageError(f"{name_or_path} is neither a folder nor a shipped model ({', '.join(shipped)})")


def model_version(folder: Path) -> str:
    """The model's name and a hash of the files that decide its answers, which its card and recipe do not."""
    digest = hashlib.sha256()
    for path in sorted(folder.rglob("[!.]*")):
        if path.is_file() and path.suffix != ".md" and path.name != "recipe.toml":
            with path.open("rb") as file:
                digest.update(path.relative_to(folder).as_posix().encode())
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return f"{folder.name}@{digest.hexdigest()[:12]}"
