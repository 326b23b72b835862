"""What holds for SQLite alone. tests/services runs the other tests of the warehouse on PostgreSQL too."""

import pytest
from sqlalchemy import Engine, event

from docproc.core.errors import DocprocError, UsageError
from docproc.core.settings import Settings
from docproc.storage.faults import StorageError
from docproc.storage.warehouse.database import Warehouse
from docproc.storage.warehouse.tables import metadata
from tests.drafts import file, invoice


def test_readers_do_not_wait_for_a_writer(books):
    books.start()
    assert books.query("PRAGMA journal_mode") == [("wal",)]


def test_a_file_that_is_no_database_is_named_and_left_alone(tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text("not a database " * 100)
    with Warehouse(Settings(warehouse=f"sqlite:///{path}")) as warehouse, pytest.raises(DocprocError, match="notes"):
        warehouse.exists()
    assert path.read_text() == "not a database " * 100


@pytest.mark.parametrize("url", ["books.db", "sqlite://", "duckdb:///books"])
def test_a_wrong_url_is_a_usage_error(url):
    with pytest.raises(UsageError, match="warehouse"):
        Warehouse(Settings(warehouse=url))


def test_a_fault_of_the_database_leaves_no_part_of_a_file(books):
    run_id = books.start()
    books.query("CREATE TRIGGER full BEFORE INSERT ON line_items BEGIN SELECT raise(ABORT, 'disk full'); END")
    two_documents = file("a", invoice(), invoice(invoice_number="B", lines=[{"description": "Paper"}]))
    with pytest.raises(StorageError, match="disk full"):
        books.publish(run_id, two_documents)
    assert books.query("SELECT count(*) FROM files") == books.query("SELECT count(*) FROM documents") == [(0,)]


def test_publishing_finds_its_rows_by_index_and_scans_no_large_table(books):
    books.run(file("a", invoice()), file("b", invoice(), day=2))
    steps = []

    def explain(connection, cursor, statement, parameters, context, many):
        if statement.startswith(("SELECT", "UPDATE", "DELETE")):
            steps.extend(row[3] for row in cursor.execute(f"EXPLAIN QUERY PLAN {statement}", parameters))

    event.listen(Engine, "before_cursor_execute", explain)
    try:
        books.run(file("a", invoice(po_number="1")), file("c", invoice()))
    finally:
        event.remove(Engine, "before_cursor_execute", explain)
    assert any("number_key" in step for step in steps)
    assert not {step.split()[1] for step in steps if step.startswith("SCAN")} & (metadata.tables.keys() - {"runs"})
