import csv
import io
import json
import subprocess
from datetime import date, datetime
from decimal import Decimal

import openpyxl
import pytest
from pyarrow.parquet import read_table

from docproc.core.errors import UsageError
from docproc.core.schema import FIELDS
from docproc.storage.exports import xlsx
from docproc.storage.exports.tables import documents_table
from tests.drafts import Books, file, invoice, receipt, unreadable
from tests.shell import PROGRAM

TEXTS = [
    "=1+1",
    "+49 30 1",
    "-2+3",
    "@SUM(A1)",
    " =1",
    "{=1}",
    "<r>x&</r>",
    "https://example.com",
    'Mü, "l"\nler',
    "1e5",
]
LINES = [{"description": text, "quantity": "2", "unit_price": "0.333333", "amount": "-0.50"} for text in TEXTS]
AWKWARD = invoice(
    "credit_note",
    vendor_name="=1+1",
    invoice_number="007",
    total="-1190.50",
    lines=LINES,
    taxes=[{"rate": "19", "amount": "-190.08"}],
)
MISREAD = invoice(total="9" * 20 + ".5", subtotal="0.00001", tax="=2", issue_date="1800-01-01", due_date="soon")


@pytest.fixture
def books(docproc):
    books = Books(docproc.home)
    books.run(file("a", AWKWARD), file("b", MISREAD), unreadable("c"))
    return books


def test_csv_runs_no_text_and_changes_no_number(docproc, books):
    awkward, misread, rejected = csv.DictReader(io.StringIO(docproc("export", "--format", "csv").stdout))
    assert [awkward[name] for name in ("vendor_name", "invoice_number", "total")] == ["'=1+1", "007", "-1190.50"]
    assert json.loads(awkward["line_items"]) == LINES
    assert (misread["tax"], rejected["total"], rejected["reasons"]) == ("'=2", "", "corrupt: It is so.")

    *lines, _, _ = rows = list(csv.DictReader(io.StringIO(docproc("export", "--format=csv", "--line-items").stdout)))
    assert [line["description"] for line in lines] == [f"'{text}" for text in TEXTS[:5]] + TEXTS[5:]
    assert [(row["source"], row["position"]) for row in rows[-3:]] == [("a", "10"), ("b", ""), ("c", "")]


def test_xlsx_has_typed_cells_and_no_formula(docproc, books):
    docproc("export", "--output", "Books.XLSX")
    workbook = openpyxl.load_workbook(docproc.folder / "Books.XLSX")
    cells = [cell for sheet in workbook for row in sheet for cell in row]
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)
    sheets = {sheet.title: list(sheet.values) for sheet in workbook}
    rows = {title: [dict(zip(names, row, strict=True)) for row in rest] for title, (names, *rest) in sheets.items()}
    awkward, misread, _ = rows["Documents"]
    names = ("vendor_name", "invoice_number", "issue_date", "total")
    assert [awkward[name] for name in names] == ["=1+1", "007", datetime(2026, 3, 17), -1190.5]
    assert [misread[name] for name in ("total", "tax", "issue_date")] == ["9" * 20 + ".5", "=2", "1800-01-01"]
    assert [line["description"] for line in rows["Line items"]] == TEXTS
    assert [(row["id"], row["rate"]) for row in rows["Taxes"]] == [(awkward["id"], 19)]


def test_a_full_sheet_drops_no_row_quietly(books, monkeypatch):
    monkeypatch.setattr(xlsx, "MOST_ROWS", 5)
    with pytest.raises(UsageError, match="A sheet holds"):
        xlsx.write(books.records(), documents_table(FIELDS), io.BytesIO())


def test_parquet_is_exact_even_through_a_pipe(docproc, books):
    written = subprocess.run([PROGRAM, "export", "--format", "parquet"], **docproc.options(), check=True).stdout
    awkward, misread, rejected = read_table(io.BytesIO(written)).to_pylist()
    names = ("vendor_name", "invoice_number", "issue_date", "total")
    assert [awkward[name] for name in names] == ["=1+1", "007", date(2026, 3, 17), Decimal("-1190.50")]
    assert [line["description"] for line in awkward["line_items"]] == TEXTS
    assert awkward["line_items"][0]["unit_price"] == Decimal("0.333333")
    assert [misread[name] for name in ("total", "subtotal", "tax", "due_date")] == [None] * 4
    assert rejected["line_items"] == []


def test_a_nightly_posting_repeats_nothing_and_a_failed_export_loses_nothing(docproc, books):
    nightly = ("export", "--status", "accepted,filed", "--cursor-file", "cursor")
    assert "No space" in docproc(*nightly, "--output", "/dev/full", exit_code=1).stderr
    assert [record["source"] for record in docproc.json_lines(*nightly)] == ["a"]
    run_id = books.start()
    books.publish(run_id, file("d", receipt()))
    assert docproc.json_lines(*nightly) == []
    assert "cursor" not in docproc("export").stderr
    books.finish(run_id)
    result = docproc("export", "--after", "1", "--since", "2026-03-17")
    assert (json.loads(result.stdout)["source"], result.stderr.splitlines()[-1]) == ("d", "Next cursor: 2")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--after 7", "whose last is 1"),
        ("--status booked", "accepted, review"),
        ("--output .docproc/warehouse.db", "the warehouse itself"),
        ("--cursor-file notes", "holds no cursor"),
    ],
)
def test_wrong_usage_overwrites_nothing(docproc, books, arguments, message):
    (docproc.folder / "notes").write_text("mine")
    assert message in docproc("export", *arguments.split(), exit_code=2).stderr
    assert (len(books.records()), (docproc.folder / "notes").read_text()) == (3, "mine")
