"""`docproc review --apply`: a file of edits, a JSON line each. All are saved, or none."""

import getpass
from collections.abc import Iterator
from pathlib import Path

import msgspec
from charset_normalizer import from_bytes
from sqlalchemy import Connection

from docproc.core.errors import UsageError
from docproc.core.record import Record
from docproc.core.settings import Settings
from docproc.core.vendors import Vendors
from docproc.pipeline.vendor_memory import listed_vendors
from docproc.review.desk import Desk
from docproc.review.edits import Edit
from docproc.storage.store import open_store
from docproc.storage.warehouse.database import Warehouse


def apply(path: Path, warehouse: Warehouse, settings: Settings) -> list[Record]:
    edits, store, listed = dict(_edits(path)), open_store(settings), Vendors(listed_vendors(settings))

    def save_all(connection: Connection) -> list[Record]:
        desk, saved = Desk(connection, store, settings, listed), []
        for number, edit in edits.items():
            try:
                saved.append(desk.save(edit, edit.by or getpass.getuser()))
            except UsageError as error:
                raise _refused(path, number, error) from None
        return saved

    return warehouse.write(save_all)


def _edits(path: Path) -> Iterator[tuple[int, Edit]]:
    try:
        text = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}") from None
    if text is None:
        raise UsageError(f"{path} is not text. Save it as UTF-8.")
    for number, line in enumerate(str(text).replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1):
        try:
            if line.strip():
                yield number, msgspec.json.decode(line, type=Edit)
        except msgspec.DecodeError as error:
            raise _refused(path, number, error) from None


def _refused(path: Path, number: int, error: Exception) -> UsageError:
    return UsageError(f"Nothing was saved. {path}, line {number}: {error}")
