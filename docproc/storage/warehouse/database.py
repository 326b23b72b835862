"""Opening the warehouse, keeping its tables up to date, and transactions."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from sqlalchemy import URL, Connection, create_engine, event, inspect, make_url, text
from sqlalchemy.exc import ArgumentError, DatabaseError, OperationalError

from docproc.core.errors import DocprocError, UsageError
from docproc.core.settings import Settings
from docproc.storage.faults import Result, StorageError, retried

REVISION = "0001"  # the newest migration; knowing it spares most runs the import of Alembic
MIGRATIONS = Path(__file__).parent / "migrations"
_BUSY_TIMEOUT_S = 60
_WRITERS_LOCK = 0x646F6370  # any number that PostgreSQL's other users are unlikely to lock


class Warehouse:
    """A context manager. Nothing is created before the first write."""

    def __init__(self, settings: Settings) -> None:
        try:
            url = _url(settings)
            self._file = Path(url.database or "") if url.get_backend_name() == "sqlite" else None
            self._engine = create_engine(url, connect_args={"timeout": _BUSY_TIMEOUT_S} if self._file else {})
        except (ArgumentError, ValueError):
            raise UsageError("The setting warehouse is no SQLAlchemy URL, such as sqlite:///books.db") from None
        except ImportError as error:
            raise UsageError(f"The warehouse's database driver is not installed: {error}") from None
        self.name = str(self._file or url)  # without its password
        self._is_up_to_date = False
        if self._file:
            event.listen(self._engine, "connect", _prepare_sqlite)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._engine.dispose()

    def exists(self) -> bool:
        return (self._file is None or self._file.exists()) and self._revision() is not None

    def write(self, work: Callable[[Connection], Result]) -> Result:
        """Do the work in one transaction, while no other process writes. After a fault it is done again."""
        self._bring_up_to_date()
        return self._write(work)

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """A connection that sees the warehouse as it was at one moment, whatever is published meanwhile."""
        self._bring_up_to_date()
        with self._explaining_faults(), self._connect() as connection:
            start = "BEGIN" if self._file else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
            connection.execute(text(start))
            yield connection

    def _connect(self) -> Connection:
        return retried(self._engine.connect, OperationalError, f"Cannot open the warehouse {self.name}")

    def _write(self, work: Callable[[Connection], Result]) -> Result:
        def attempt() -> Result:
            with self._engine.begin() as connection:
                lock = "BEGIN IMMEDIATE" if self._file else f"SELECT pg_advisory_xact_lock({_WRITERS_LOCK})"
                connection.execute(text(lock))
                return work(connection)

        with self._explaining_faults():
            return retried(attempt, OperationalError, f"Cannot write to the warehouse {self.name}")

    @contextmanager
    def _explaining_faults(self) -> Iterator[None]:
        try:
            yield
        except DatabaseError as error:
            raise StorageError(f"The warehouse {self.name} failed: {error.orig}") from error

    def _revision(self) -> str | None:
        with self._explaining_faults(), self._connect() as connection:
            if not inspect(connection).has_table("docproc_version"):
                return None
            return connection.scalar(text("SELECT version_num FROM docproc_version"))  # type: ignore[no-any-return]

    def _bring_up_to_date(self) -> None:
        if self._is_up_to_date:
            return
        if self._file:
            folder = self._file.parent
            retried(lambda: folder.mkdir(parents=True, exist_ok=True), OSError, f"Cannot create {folder}")
        revision = self._revision() or ""
        if revision > REVISION:
            raise DocprocError(
                f"The warehouse {self.name} was made by a newer docproc (its schema is {revision}, this release "
                f"knows {REVISION}). Upgrade docproc."
            )
        if revision < REVISION:
            self._write(_migrate)
        self._is_up_to_date = True


def _url(settings: Settings) -> URL:
    url = make_url(settings.warehouse or "sqlite://")
    if url.get_backend_name() not in ("sqlite", "postgresql"):
        raise UsageError(f"The warehouse must be SQLite or PostgreSQL, not {url.get_backend_name()}")
    if url.get_backend_name() != "sqlite":
        return url
    if settings.warehouse and url.database in (None, "", ":memory:"):
        raise UsageError("The setting warehouse names no file; write it like sqlite:///books.db")
    return url.set(database=str(Path(url.database or Path(settings.home, "warehouse.db")).expanduser().absolute()))


def _prepare_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # the driver would begin transactions too late, and never before DDL
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA foreign_keys = ON")


def _migrate(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")
