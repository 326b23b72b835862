"""The runs, and the files that they already know."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import Connection, insert, select, update

from docproc.core.errors import UsageError
from docproc.storage.source import SourceFile
from docproc.storage.warehouse.tables import files, runs, shards


class Run(Struct, frozen=True):
    """A run with nothing new uses no models, and names none."""

    source: str
    files_new: int
    files_known: int
    files_ignored: int
    docproc_version: str
    settings: str  # JSON
    location: str = ""  # of the source, however it was written
    selection: str = "{}"  # JSON
    files_unselected: int = 0
    files_unfinished: int = 0  # still being written
    known_until: int = 0  # the last change before it was planned: its snapshot of what is known about vendors
    plan_s: float = 0
    ocr_engine: str | None = None
    ocr_version: str | None = None
    ocr_fallback: str | None = None
    classifier: str | None = None
    long_classifier: str | None = None
    extractor: str | None = None


class KnownFile(Struct, frozen=True):
    location: str
    run_id: int
    last_run_id: int
    size: int
    stamp: str
    content_hash: str | None
    arrived_at: datetime
    page_count: int
    try_again: bool
    has_rejection: bool


class PublishedShard(Struct, frozen=True):
    files_published: int
    files_superseded: int  # a later run has published them, or their rows would only have been repeated
    read_s: float
    understand_s: float
    publish_s: float


def in_batches[Item](items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    """Databases limit how many values one statement may hold."""
    return (items[start : start + 500] for start in range(0, len(items), 500))


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def start_run(connection: Connection, run: Run) -> int:
    started = insert(runs).values(started_at=now(), **asdict(run)).returning(runs.c.run_id)
    return int(connection.execute(started).scalar_one())


def load_run(connection: Connection, run_id: int) -> Run:
    columns = (runs.c[name] for name in Run.__struct_fields__)
    if row := connection.execute(select(*columns).where(runs.c.run_id == run_id)).first():
        return Run(*row)
    raise UsageError(f"This warehouse has no run {run_id}. Do all the steps have the same setting warehouse?")


def read_alike(connection: Connection, *run_ids: int) -> bool:
    """Whether the runs make the same rows of the same bytes."""
    names = ("docproc_version", "settings", "ocr_version", "classifier", "long_classifier", "extractor")
    return len(set(connection.execute(select(*runs.c[names]).where(runs.c.run_id.in_(run_ids))))) == 1


def is_published(connection: Connection, run_id: int, key: str) -> bool:
    return connection.scalar(select(shards.c.key).where(shards.c.run_id == run_id, shards.c.key == key)) is not None


def note_published(connection: Connection, run_id: int, key: str, shard: PublishedShard) -> None:
    connection.execute(insert(shards).values(run_id=run_id, key=key, published_at=now(), **asdict(shard)))


def known_files(connection: Connection, locations: Sequence[str]) -> dict[str, KnownFile]:
    current = select(*(files.c[name] for name in KnownFile.__struct_fields__)).where(files.c.is_current)
    return {
        row.location: KnownFile(*row)
        for batch in in_batches(locations)
        for row in connection.execute(current.where(files.c.location.in_(batch)))
    }


def note_unchanged(connection: Connection, file: SourceFile, content_hash: str | None, **columns: object) -> None:
    """Remember a file's new stamp, so that its unchanged bytes are not hashed again. Its arrival stays."""
    same = files.c.is_current, files.c.location == file.location, files.c.content_hash == content_hash
    connection.execute(update(files).where(*same).values(stamp=file.stamp, **columns))
