"""docproc from Python."""

import os
import warnings

from docproc.core.config import check_settings, load_settings
from docproc.core.errors import DocprocError
from docproc.core.record import Record
from docproc.core.settings import Settings
from docproc.pipeline.extract import extract_records
from docproc.pipeline.shard import pin
from docproc.storage.source import list_files


def extract(*paths: str | os.PathLike[str], settings: Settings | None = None) -> list[Record]:
    """A record for each document in these files or folders, as `docproc extract` prints them. Nothing is stored.

    Settings come from DOCPROC_* variables and docproc.toml unless they are given. The first call loads the models
    into this process, and later calls reuse them. An unreadable file gives a `rejected` record, not an exception.
    """
    settings = check_settings(settings) if settings else load_settings()
    listing = list_files(paths, settings.home)
    if listing.unlisted:
        raise DocprocError(f"Could not list {', '.join(listing.unlisted)}")
    if not listing.files:
        return []
    pins = pin(settings)
    if pins.engine.fallback_reason:
        warnings.warn(f"Reading with Tesseract: {pins.engine.fallback_reason}", stacklevel=2)
    return list(extract_records(listing.files, pins, settings, in_process=True))
