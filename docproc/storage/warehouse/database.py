"""Opening the warehouse, keeping its tables up to date, and transactions."""

import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from sqlalchemy import URL, Connection, create_engine, event, inspect, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError, InterfaceError, OperationalError

from docproc.core.errors import DocprocError, UsageError
from docproc.core.settings import Settings
from docproc.storage.faults import LOCAL_WAIT_S, StorageError, retried

REVISION = "0001"  # the newest migration; knowing it spares most runs the import of Alembic
MIGRATIONS = Path(__file__).parent / "migrations"
_BUSY_TIMEOUT_S = 60
_WRITERS_LOCK = 0x646F6370  # any number that PostgreSQL's other users are unlikely to lock
# A writer whose machine vanishes must not keep the lock.
_POSTGRESQL_LOCK = (
    f"SELECT set_config('idle_in_transaction_session_timeout', '10min', true), pg_advisory_xact_lock({_WRITERS_LOCK})"
)
# A server that is gone without a word is noticed within a minute, and not after the system's two hours.
_POSTGRESQL_OPTIONS = {"connect_timeout": 10, "keepalives_idle": 30, "keepalives_interval": 10, "keepalives_count": 3}
_LASTING_FAULTS = re.compile("authentication failed|no password supplied|pg_hba|does not exist")


class Warehouse:
    """A context manager. Nothing is created before the first write."""

    def __init__(self, settings: Settings) -> None:
        try:
            url = _url(settings)
            self._file = Path(url.database or "") if url.get_backend_name() == "sqlite" else None
            options = {"timeout": _BUSY_TIMEOUT_S} if self._file else _POSTGRESQL_OPTIONS
            self._engine = create_engine(url, connect_args=options, pool_pre_ping=not self._file, hide_parameters=True)
        except ArgumentError, ValueError:
            raise UsageError("The setting warehouse is no SQLAlchemy URL, such as sqlite:///books.db") from None
        except ImportError as error:
            raise UsageError(f"The warehouse's database driver is not installed: {error}") from None
        self.name = str(self._file or url.set(query={}))  # without its password
        self._wait_s = LOCAL_WAIT_S if self._file else settings.outage_wait_s
        self._is_up_to_date = False
        if self._file:
            event.listen(self._engine, "connect", _prepare_sqlite)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._engine.dispose()

    def exists(self) -> bool:
        return (self._file is None or self._file.exists()) and self._read(_revision) is not None

    def write[Result](self, work: Callable[[Connection], Result]) -> Result:
        """Do the work in one transaction, while no other process writes. After a fault it is done again."""
        self._bring_up_to_date()
        return self._write(work)

    def read[Result](self, work: Callable[[Connection], Result]) -> Result:
        """Do the work on a snapshot. After a fault it is done again."""
        self._bring_up_to_date()
        return self._read(work)

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """A connection that sees the warehouse as it was at one moment, whatever is published meanwhile."""
        self._bring_up_to_date()
        with self._explaining_faults(), self._retried(self._open_snapshot, "open") as connection:
            yield connection

    def _open_snapshot(self) -> Connection:
        connection = self._engine.connect()
        connection.execute(text("BEGIN" if self._file else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"))
        return connection

    def _read[Result](self, work: Callable[[Connection], Result]) -> Result:
        def attempt() -> Result:
            with self._open_snapshot() as connection:
                return work(connection)

        return self._retried(attempt, "open")

    def _write[Result](self, work: Callable[[Connection], Result]) -> Result:
        def attempt() -> Result:
            with self._engine.begin() as connection:
                connection.execute(text("BEGIN IMMEDIATE" if self._file else _POSTGRESQL_LOCK))
                return work(connection)

        return self._retried(attempt, "write to")

    def _retried[Result](self, action: Callable[[], Result], verb: str) -> Result:
        faults, failure = (OperationalError, InterfaceError), f"Cannot {verb} the warehouse {self.name}"
        with self._explaining_faults():
            return retried(action, faults, failure, self._wait_s, lambda error: not _LASTING_FAULTS.search(str(error)))

    @contextmanager
    def _explaining_faults(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            raise StorageError(f"The warehouse {self.name} failed: {error.orig}") from error

    def _bring_up_to_date(self) -> None:
        if self._is_up_to_date:
            return
        if self._file:
            folder = self._file.parent
            retried(lambda: folder.mkdir(parents=True, exist_ok=True), OSError, f"Cannot create {folder}")
        revision = self._read(_revision) or ""
        if revision > REVISION:
            raise DocprocError(
                f"The warehouse {self.name} was made by a newer docproc (its schema is {revision}, this release "
                f"knows {REVISION}). Upgrade docproc."
            )
        if revision < REVISION:
            self._write(_migrate)
        self._is_up_to_date = True


def _url(settings: Settings) -> URL:
    url = make_url(re.sub("^postgres:", "postgresql:", settings.warehouse or "sqlite://"))
    if url.get_backend_name() not in ("sqlite", "postgresql"):
        raise UsageError(f"The warehouse must be SQLite or PostgreSQL, not {url.get_backend_name()}")
    if url.get_backend_name() != "sqlite":
        if "@" in (url.host or ""):  # the rest of the password would show in every message
            raise UsageError("The password in the setting warehouse has an @; write it as %40")
        return url.set(drivername="postgresql+psycopg")
    if settings.warehouse and url.database in (None, "", ":memory:"):
        raise UsageError("The setting warehouse names no file; write it like sqlite:///books.db")
    return url.set(database=str(Path(url.database or Path(settings.home, "warehouse.db")).expanduser().absolute()))


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("docproc_version"):
        return None
    return connection.scalar(text("SELECT version_num FROM docproc_version"))  # type: ignore[no-any-return]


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
