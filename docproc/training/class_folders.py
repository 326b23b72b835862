"""Examples as a user sorts them: a folder for each class."""

import re
from pathlib import Path

from docproc.core.errors import UsageError
from docproc.storage.litter import is_litter

_FEWEST_EXAMPLES = 3


def class_folders(folder: Path) -> dict[str, list[Path]]:
    """The files at any depth under each class, whose name is its folder's in snake case."""
    if not folder.is_dir():
        raise UsageError(f"{folder} is no folder. It should hold a folder of examples for each class.")
    classes: dict[str, list[Path]] = {}
    for path in sorted(folder.rglob("*")):
        relative = path.relative_to(folder)
        if path.is_file() and not is_litter(relative.as_posix()):
            if len(relative.parts) == 1:
                raise UsageError(f"{path} is in no class's folder. Move it into one.")
            classes.setdefault(re.sub(r"[\s-]+", "_", relative.parts[0].strip().lower()), []).append(path)
    if len(classes) < 2:
        raise UsageError(f"{folder} must hold a folder of examples for each of two classes or more.")
    if few := [label for label, paths in classes.items() if len(paths) < _FEWEST_EXAMPLES]:
        raise UsageError(f"Each class needs {_FEWEST_EXAMPLES} examples or more. These have fewer: {', '.join(few)}.")
    return classes
