"""Labelled documents for training, one module for each source."""

from pathlib import Path

from docproc.core.errors import UsageError
from docproc.core.settings import Settings


def data_folder(settings: Settings, name: str) -> Path:
    if settings.data is None:
        raise UsageError(f"Training needs the data set {name}: set DOCPROC_DATA to the folder that holds it.")
    if not (folder := Path(settings.data, name)).is_dir():
        raise UsageError(f"Training needs the data set {name}, but {folder} is no folder.")
    return folder
