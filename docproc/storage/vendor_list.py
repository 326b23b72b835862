"""The user's list of vendors, from a CSV file or a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import cast, get_args

from babel.numbers import is_currency
from charset_normalizer import from_bytes
from python_calamine import CalamineError, CalamineWorkbook

from docproc.core.errors import UsageError
from docproc.core.identifiers import compact, is_iban
from docproc.core.names import fold
from docproc.core.vendors import Order, Vendor, new_vendor_id

# Each column's headings, folded, without a leading "vendor" or "supplier".
_HEADINGS = {
    "id": "id no number code nr lieferantennummer kreditor kreditorennummer",
    "name": "name company companyname legalname firma lieferant nom fournisseur raisonsociale nombre proveedor naam",
    "tax_id": "taxid taxno taxnumber vat vatid vatno vatnumber vatregno ein abn ustid ustidnr tva nif cif btw nip",
    "iban": "iban",
    "currency": "currency currencycode wahrung devise moneda valuta",
    "date_order": "dateorder dateformat datumsformat",
}
_COLUMN_OF = {heading: column for column, headings in _HEADINGS.items() for heading in headings.split()} | {"": "name"}
_NOTHING = {"", "n/a", "n.a", "na", "none", "null", "nan", "unknown"}
_SHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

type Rows = Sequence[Sequence[str]]


def read_vendor_list(path: Path) -> list[Vendor]:
    try:
        tables = list(_sheets(path) if path.suffix.lower() in _SHEETS else _delimited(path))
    except (OSError, CalamineError, csv.Error) as error:
        raise UsageError(f"The vendor list {path} cannot be read: {error}") from None
    # The headings are the row that names most columns. A title may stand above them, and notes on another sheet.
    headed = [(_columns(row), at, rows) for rows in tables for at, row in enumerate(rows[:30])]
    columns, at, rows = max(headed, key=lambda each: len(each[0]), default=({}, 0, []))
    if "name" not in columns:
        raise UsageError(f"{path} needs a row of headings with name, and any of id, tax id, IBAN, currency, date order")
    vendors = []
    for number, row in enumerate(rows[at + 1 :], at + 2):
        cells = {
            name: " ".join(row[index].replace("\0", "").split()) for name, index in columns.items() if index < len(row)
        }
        cells = {name: cell for name, cell in cells.items() if cell.lower().strip("-–—?.#") not in _NOTHING}
        try:
            if any(map(str.strip, row[len(rows[at]) :])):
                raise ValueError("it has more cells than there are headings; put a name with a comma in quotes")
            if ("name" in cells or "tax_id" in cells or "iban" in cells) and _columns(row) != columns:
                vendors.append(_vendor(cells))
        except ValueError as error:
            raise UsageError(f"{path}, row {number}: {error}") from None
    return vendors


def _sheets(path: Path) -> Iterator[Rows]:
    with CalamineWorkbook.from_path(path) as workbook:
        for name in workbook.sheet_names:
            rows = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            yield [[f"{cell:.15g}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows]


def _delimited(path: Path) -> Iterator[Rows]:
    text = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    for mark in ",;\t|":
        yield list(csv.reader(io.StringIO(str(text or ""), newline=""), delimiter=mark, skipinitialspace=True))


def _columns(row: Sequence[str]) -> dict[str, int]:
    headings = ((at, re.sub("^(?:vendor|supplier)", "", fold(cell))) for at, cell in enumerate(row) if fold(cell))
    # Beside "Name", a column "Vendor" holds the id.
    found = sorted(((at, heading) for at, heading in headings if heading in _COLUMN_OF), key=lambda each: not each[1])
    columns: dict[str, int] = {}
    for at, heading in found:
        columns.setdefault("id" if not heading and "name" in columns else _COLUMN_OF[heading], at)
    return columns


def _vendor(cells: dict[str, str]) -> Vendor:
    if "name" not in cells:
        raise ValueError("the vendor has no name")
    name, tax_id, iban, currency = cells["name"], cells.get("tax_id"), cells.get("iban"), cells.get("currency")
    if rounded := next((cell for cell in cells.values() if re.fullmatch(r"\d[.,]\d+[Ee]\+\d+", cell)), None):
        raise ValueError(f"a spreadsheet has rounded a number to {rounded}; format its column as text")
    if iban and not is_iban(iban):
        raise ValueError(f"the IBAN {iban} fails its checksum")
    if currency and not is_currency(currency.upper()):
        raise ValueError(f"the currency {currency} is no code such as EUR or USD")
    order = "".join(dict.fromkeys(re.findall("[DMY]", cells.get("date_order", "").upper())))
    if "date_order" in cells and order not in get_args(Order):
        raise ValueError(f"the date order {cells['date_order']} is none of DMY, MDY, YMD and the like of dd/mm/yyyy")
    return Vendor(
        cells.get("id") or new_vendor_id(name, tax_id),
        name,
        tax_id and compact(tax_id),
        iban and compact(iban),
        currency and currency.upper(),
        cast(Order, order) if order else None,
    )
