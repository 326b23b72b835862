"""The runs, and the files that they already know."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import Connection, func, insert, select, update

from docproc.storage.source import SourceFile
from docproc.storage.warehouse.tables import files, runs

Item = TypeVar("Item")


class Run(Struct, frozen=True):
    """A run with nothing new uses no models, and names none."""

    source: str
    files_new: int
    files_known: int
    files_ignored: int
    docproc_version: str
    settings: str  # JSON
    ocr_engine: str | None = None
    ocr_version: str | None = None
    ocr_fallback: str | None = None
    classifier: str | None = None
    extractor: str | None = None


class KnownFile(Struct, frozen=True):
    location: str
    run_id: int
    size: int
    modified_ns: int
    content_hash: str | None
    try_again: bool


def in_batches(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    """Databases limit how many values one statement may hold."""
    return (items[start : start + 500] for start in range(0, len(items), 500))


def start_run(connection: Connection, run: Run) -> int:
    started = insert(runs).values(started_at=_now(), **asdict(run)).returning(runs.c.run_id)
    return int(connection.execute(started).scalar_one())


def finish_run(connection: Connection, run_id: int) -> None:
    connection.execute(update(runs).where(runs.c.run_id == run_id).values(finished_at=_now()))


def last_finished_run(connection: Connection) -> int:
    return connection.scalar(select(func.max(runs.c.run_id)).where(runs.c.finished_at.is_not(None))) or 0


def use_the_same_models(connection: Connection, *run_ids: int) -> bool:
    models = select(runs.c.ocr_version, runs.c.classifier, runs.c.extractor).where(runs.c.run_id.in_(run_ids))
    return len(set(connection.execute(models))) == 1


def known_files(connection: Connection, locations: Sequence[str]) -> dict[str, KnownFile]:
    current = select(*(files.c[name] for name in KnownFile.__struct_fields__)).where(files.c.is_current)
    return {
        row.location: KnownFile(*row)
        for batch in in_batches(locations)
        for row in connection.execute(current.where(files.c.location.in_(batch)))
    }


def note_touched(connection: Connection, file: SourceFile, content_hash: str | None) -> None:
    """Remember a file's new time, so that its unchanged bytes are not hashed again. Its arrival stays."""
    same = files.c.is_current, files.c.location == file.location, files.c.content_hash == content_hash
    connection.execute(update(files).where(*same).values(modified_ns=file.modified_ns))


def _now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)
