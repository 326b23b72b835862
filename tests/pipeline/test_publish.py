from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import Engine, event

from docproc.pipeline.understand import failed_reading
from docproc.storage.faults import StorageError
from docproc.storage.warehouse.tables import metadata
from tests.drafts import file, invoice

COUNTS = "SELECT (SELECT count(*) FROM files), (SELECT count(*) FROM documents), (SELECT count(*) FROM booked)"


def test_publishing_again_changes_nothing(books):
    run_id = books.start()
    for _ in range(2):
        books.publish(run_id, file("a", invoice()))
    assert books.query(COUNTS) == [(1, 1, 1)]


def test_runs_at_once_double_nothing(books):
    files = [file(f"{number}", invoice(invoice_number=f"{number // 2}")) for number in range(20)]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda _: books.run(*files), range(4)))
    assert books.query(COUNTS) == [(20, 20, 10)]


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_the_run_planned_later_wins(books, order):
    runs = [books.start("old model"), books.start("new model")]
    readings = [invoice(total=None), invoice()]
    for index in order:
        books.publish(runs[index], file("a", readings[index], content="same"))
    assert books.query("SELECT run_id, status FROM current_documents") == [(runs[1], "accepted")]


def test_a_document_on_which_a_model_failed_is_booked_by_the_next_run(books):
    books.run(file("a", invoice(), failed_reading("MemoryError()"), content="same"))
    assert books.query("SELECT try_again FROM files") == [(1,)]
    books.run(file("a", invoice(), invoice(invoice_number="A-101"), content="same"))
    assert [record.status for record in books.records()] == ["accepted", "accepted"]
    assert books.query("SELECT try_again FROM files WHERE is_current") == [(0,)]


def test_a_fault_of_the_database_leaves_no_part_of_a_file(books):
    run_id = books.start()
    books.query("CREATE TRIGGER full BEFORE INSERT ON line_items BEGIN SELECT raise(ABORT, 'disk full'); END")
    two_documents = file("a", invoice(), invoice(invoice_number="B", lines=[{"description": "Paper"}]))
    with pytest.raises(StorageError, match="disk full"):
        books.publish(run_id, two_documents)
    assert books.query(COUNTS) == [(0, 0, 0)]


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
