"""An Excel workbook, in which every cell has its type."""

import functools
from collections.abc import Iterable
from typing import IO, Any

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from docproc.core.errors import DocprocError, UsageError
from docproc.core.record import Record
from docproc.core.schema import Kind
from docproc.storage.exports.tables import PART_TABLES, Row, Table
from docproc.storage.temporary import temporary_folder
from docproc.storage.warehouse.money import to_decimal
from docproc.storage.warehouse.tables import to_date

MOST_ROWS = 1_048_576
_MOST_DIGITS = 15  # that Excel keeps of a number
_FIRST_YEAR = 1901
_WIDTHS = {Kind.TEXT: 28, Kind.IDENTIFIER: 22}
_NARROW = ("id", "pages", "type", "status")


def write(records: Iterable[Record], table: Table, file: IO[bytes]) -> None:
    """The documents' lines and taxes have a sheet each."""
    with temporary_folder() as folder:
        workbook = Workbook(file, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        sheets = [_Sheet(workbook, each) for each in ((table, *PART_TABLES) if table.has_parts else (table,))]
        for record in records:
            for sheet in sheets:
                sheet.add(record)
        for sheet in sheets:
            sheet.finish()
        try:
            workbook.close()
        except FileCreateError as error:
            raise DocprocError(f"Cannot write the workbook: {error}") from error


class _Sheet:
    def __init__(self, workbook: Any, table: Table) -> None:  # noqa: ANN401
        self._table, self._sheet, self._last_row = table, workbook.add_worksheet(table.title), 0
        self._format = functools.cache(lambda pattern: workbook.add_format({"num_format": pattern}))
        self._sheet.write_row(0, 0, table.columns, workbook.add_format({"bold": True}))
        self._sheet.freeze_panes(1, 0)
        for column, (name, kind) in enumerate(table.columns.items()):
            self._sheet.set_column(column, column, 14 if name in _NARROW else _WIDTHS.get(kind, 14))

    def add(self, record: Record) -> None:
        for row in self._table.rows(record):
            self._last_row += 1
            if self._last_row >= MOST_ROWS:
                raise UsageError(f"A sheet holds {MOST_ROWS:,} rows. Export fewer dates, or as CSV or Parquet.")
            self._write(row)

    def finish(self) -> None:
        self._sheet.autofilter(0, 0, self._last_row, len(self._table.columns) - 1)

    def _write(self, row: Row) -> None:
        for column, (name, kind) in enumerate(self._table.columns.items()):
            if value := row[name]:
                self._write_cell((self._last_row, column), value, kind)

    def _write_cell(self, place: tuple[int, int], value: str, kind: Kind) -> None:
        """What Excel cannot hold exactly as a number or a date is text."""
        number = to_decimal(value) if kind in (Kind.AMOUNT, Kind.NUMBER) else None
        if number is not None and len(number.as_tuple().digits) <= _MOST_DIGITS:
            places = len(value.partition(".")[2])
            self._sheet.write_number(*place, number, self._format(f"#,##0.{'0' * places}".rstrip(".")))
        elif kind is Kind.DATE and (day := to_date(value)) and day.year >= _FIRST_YEAR:
            self._sheet.write_datetime(*place, day, self._format("yyyy-mm-dd"))
        else:
            self._sheet.write_string(*place, value, self._format("@"))
