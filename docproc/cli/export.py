"""`docproc export`."""

import contextlib
import os
import sys
from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path
from typing import IO

from msgspec.structs import replace

from docproc.cli.output import counted, json_line, say, say_no_warehouse
from docproc.core.errors import UsageError
from docproc.core.record import Record, Status
from docproc.core.settings import Settings
from docproc.storage.exports.tables import LINE_ITEMS, Table, documents_table
from docproc.storage.warehouse.changes import has_provisional, last_change
from docproc.storage.warehouse.database import Warehouse
from docproc.storage.warehouse.records import current_records
from docproc.storage.warehouse.wanted import Wanted


def statuses_in(flags: Iterable[str]) -> tuple[Status, ...]:
    try:
        return tuple(Status(name.strip().lower()) for flag in flags for name in flag.split(","))
    except ValueError:
        raise UsageError(f"--status takes {', '.join(Status)}") from None


def export(
    wanted: Wanted, format: str, by_line: bool, output: Path | None, cursor_file: Path | None, settings: Settings
) -> None:
    with Warehouse(settings) as warehouse, contextlib.ExitStack() as stack:
        _check(wanted, format, by_line, output, cursor_file)
        if Path(warehouse.name).resolve() in (path.resolve() for path in (output, cursor_file) if path):
            raise UsageError(f"{warehouse.name} is the warehouse itself")
        if cursor_file and wanted.after is None:
            wanted = replace(wanted, after=_saved_cursor(cursor_file))
        records: Iterable[Record] = ()
        cursor, is_provisional = 0, False
        if warehouse.exists():
            connection = stack.enter_context(warehouse.snapshot())
            records = stack.enter_context(contextlib.closing(current_records(connection, *wanted.conditions())))
            cursor, is_provisional = last_change(connection), has_provisional(connection)
        else:
            say_no_warehouse(warehouse.name)
        if (wanted.after or 0) > cursor:
            raise UsageError(f"The cursor {wanted.after} is not of {warehouse.name}, whose last is {cursor}")
        # The cursor is saved last: an export that fails moves nothing.
        with _destination(cursor_file) if cursor_file else contextlib.nullcontext() as saved:
            with _destination(output) as file:
                count = _write(records, format, LINE_ITEMS if by_line else documents_table(settings.schema), file)
            if saved:
                saved.write(f"{cursor}\n".encode())

    say(f"Wrote {counted(count, 'record')}{f' to {output}' if output else ''}.")
    if is_provisional:
        fate = "are included, and may still change" if wanted.after is None else "follow when it finishes"
        say(f"A run has not finished. Its records {fate}.")
    if wanted.after is not None or not is_provisional:
        say(f"Next cursor: {cursor}")


def _check(wanted: Wanted, format: str, by_line: bool, output: Path | None, cursor_file: Path | None) -> None:
    for flag, path in (("--output", output), ("--cursor-file", cursor_file)):
        if path and (path.is_dir() or not path.parent.is_dir()):
            raise UsageError(f"{flag} {path} must name a file in a folder that exists")
    if output and cursor_file and output.resolve() == cursor_file.resolve():
        raise UsageError("--output and --cursor-file must be two files")
    if wanted.since and wanted.until and wanted.since > wanted.until:
        raise UsageError(f"--since {wanted.since} is after --until {wanted.until}")
    if by_line and format == "jsonl":
        raise UsageError("--line-items is for csv, xlsx and parquet; a JSON record holds its lines")
    if format in ("xlsx", "parquet") and not output and sys.stdout.isatty():
        raise UsageError(f"{format} is not for a terminal; give --output FILE")


def _saved_cursor(path: Path) -> int:
    saved = path.read_bytes().strip() if path.exists() else b"0"
    if not saved.isdigit() or len(saved) > 9:
        raise UsageError(f"--cursor-file {path} holds no cursor")
    return int(saved)


def _write(records: Iterable[Record], format: str, table: Table, file: IO[bytes]) -> int:
    count = 0

    def counting() -> Iterator[Record]:
        nonlocal count
        for record in records:
            count += 1
            yield record

    if format == "jsonl":
        file.writelines(map(json_line, counting()))
    else:  # each format's library is loaded only for it
        import_module(f"docproc.storage.exports.{format}").write(counting(), table, file)
    file.flush()
    return count


@contextlib.contextmanager
def _destination(output: Path | None) -> Iterator[IO[bytes]]:
    """An earlier file is replaced only by a whole one."""
    if output is None:
        yield sys.stdout.buffer
    elif output.exists() and not output.is_file():  # a pipe or a device
        with output.open("wb") as file:
            yield file
    else:
        output = output.resolve()
        partial = output.with_name(f".docproc-{os.urandom(8).hex()}.partial")
        try:
            with partial.open("wb") as file:
                if output.exists():
                    partial.chmod(output.stat().st_mode)
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(output)
        finally:
            partial.unlink(missing_ok=True)
