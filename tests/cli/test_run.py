"""What `run` leaves behind, and how the other commands agree with it."""

import json
import re
import sqlite3
import subprocess
import sys
from collections import Counter, defaultdict
from contextlib import closing
from decimal import Decimal


def query(shell, sql):
    with closing(sqlite3.connect(shell.home / "warehouse.db")) as connection:
        return connection.execute(sql).fetchall()


def test_every_file_has_an_outcome_and_every_page_one_document(office, samples):
    pages = defaultdict(list)
    for record in office.records:
        pages[record["source"]] += record["pages"]
    files = query(office, "SELECT source, page_count FROM files")
    assert len(files) == len(samples) + 4
    assert {source: sorted(numbers) for source, numbers in pages.items()} == {
        source: list(range(1, count + 1)) for source, count in files
    }


def test_odd_files_are_rejected_with_their_reasons(office):
    reasons = {record["source"]: record["reasons"][0]["code"] for record in office.records if not record["pages"]}
    expected = {"empty.pdf": "empty", "[red]\x1b[2J.jsonl": "unsupported", "pipe.pdf": "unsupported"}
    assert {name: reasons[f"inbox/odd/{name}"] for name in expected} == expected


def test_one_of_two_copies_is_a_duplicate(office, samples):
    original = next(record for record in office.records if record["source"] == f"inbox/{samples[0].name}")
    copy = next(record for record in office.records if r"copy \xe9" in record["source"])
    assert [original["status"], copy["status"]].count("duplicate") == 1
    assert copy["fields"] == original["fields"]


def test_rows_name_their_run_models_and_engine(office):
    rows = query(office, "SELECT engine, ocr_engine, classifier, extractor FROM booked JOIN runs USING (run_id)")
    assert {"ppocr", "text-layer"} <= {record.get("engine") for record in office.records}
    assert rows
    assert all(engine and ocr == "ppocr" and "@" in one and "@" in other for engine, ocr, one, other in rows)


def test_the_report_and_status_agree_with_the_records(office):
    sums = Counter()
    for record in office.records:
        if record["status"] == "accepted":
            sums[record["fields"]["currency"]["value"]] += Decimal(record["fields"]["total"]["value"])
    for report in (office.first_run.stdout, office("status").stdout):
        for status, count in Counter(record["status"] for record in office.records).items():
            assert re.search(rf"^{status} +{count} ", report, re.MULTILINE)
        printed = re.findall(r"^([A-Z]{3}) +\d+ +(\S+) *$", report, re.MULTILINE)
        assert {currency: Decimal(total.replace(",", "")) for currency, total in printed} == dict(sums)
        assert r"[red]\x1b[2J.jsonl" in report
        assert "\x1b" not in report
    assert "2 hidden or not documents" in office.first_run.stdout


def test_a_second_run_does_nothing_and_loads_nothing_heavy(office, samples):
    (office.folder / "inbox" / samples[0].name).touch()
    result = office("run", str(office.folder / "inbox"), PYTHONPROFILEIMPORTTIME="1")
    imported = set(re.findall(r"\| +(\w+)", result.stderr))
    assert "nothing new" in result.stdout
    assert "sqlalchemy" in imported
    assert not imported & {"torch", "great_expectations", "mlflow", "pandas", "alembic"}
    assert office.json_lines("export") == office.records


def test_extract_gives_the_same_records_but_for_duplicates_and_stores_nothing(office):
    shell = office.with_home("never made")
    extracted = {record["id"]: record for record in shell.json_lines("extract", "inbox")}
    assert len(extracted) == len(office.records)
    for record in office.records:
        if record["status"] == "duplicate":
            assert extracted[record["id"]]["reasons"] == record["reasons"][1:]
        else:
            assert json.dumps(extracted[record["id"]]) == json.dumps(record)
    assert not shell.home.exists()


SCRIPT = """
import sys
import docproc

for path in sys.argv[1:]:
    record = docproc.extract(path)[0]
    assert isinstance(record, docproc.Record)
    print(record.id, record.status, record.fields["total"].number if record.pages else "")
assert "great_expectations" not in sys.modules
"""


def test_the_python_function_works_from_a_script_without_a_main_guard(office):
    shell = office.with_home("never made")
    booked = next(record for record in office.records if record["status"] == "accepted" and record["pages"][0] == 1)
    empty = next(record for record in office.records if record["source"] == "inbox/odd/empty.pdf")
    (shell.folder / "script.py").write_text(SCRIPT)
    command = [sys.executable, "script.py", booked["source"], empty["source"]]
    result = subprocess.run(command, **shell.options(OMP_NUM_THREADS="1"), text=True)
    expected = [booked["id"], "accepted", booked["fields"]["total"]["value"], empty["id"], "rejected"]
    assert result.stdout.split() == expected, result.stderr
    assert not shell.home.exists()


def test_export_to_a_file_and_to_a_closed_pipe(office):
    office("export", "--format", "jsonl", "--output", "out.jsonl")
    assert (office.folder / "out.jsonl").read_text() == office("export").stdout
    with office.start("export") as export:
        export.stdout.close()
        assert export.stderr.read() == ""
