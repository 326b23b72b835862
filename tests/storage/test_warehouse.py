import math
import re
from decimal import Decimal
from pathlib import Path

import msgspec
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import inspect

from docproc.core.errors import DocprocError
from docproc.core.record import Field
from docproc.core.schema import FIELDS
from docproc.storage.warehouse.database import MIGRATIONS, REVISION, Warehouse
from docproc.storage.warehouse.summary import summarise
from docproc.storage.warehouse.tables import metadata
from docproc.validation.verdict import judge
from tests.drafts import CONTEXT, field, file, invoice, receipt

FULL = invoice(
    vendor_name="'); DROP TABLE documents; -- Ünïcode",
    invoice_number="007",
    currency=Field("EUR", 0.95),
    subtotal="100.00",
    tax="19.00",
    vendor_tax_id="DE123456789",
    lines=[{"description": "Paper", "quantity": "3", "unit_price": "33.3333", "amount": "100.00"}],
    taxes=[{"rate": "19", "base": "100.00", "amount": "19.00"}],
)


def test_the_migrations_make_the_tables_that_the_code_expects(books):
    assert ScriptDirectory(str(MIGRATIONS)).get_current_head() == REVISION
    with Warehouse(books.settings) as warehouse, warehouse.snapshot() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": "docproc_version"})
        assert compare_metadata(context, metadata) == []
        assert set(FIELDS) <= {column["name"] for column in inspect(connection).get_columns("booked")}


@pytest.mark.parametrize(
    "reading",
    [
        FULL,
        invoice(total="9" * 400, tax="1e999999999", subtotal="NaN", due_date="soon", lines=[{"amount": "x"}]),
        invoice(total=field("1", math.nan), lines=[{"amount": field("1", math.nan)}]),
    ],
    ids=["sound", "absurd", "no confidence"],
)
def test_a_record_comes_back_as_it_went_in_and_its_neighbour_is_booked(books, reading):
    given = file("a", reading)
    books.run(given, file("b", receipt(total="5.00")))
    stored, neighbour = books.records()
    assert msgspec.json.encode(stored) == msgspec.json.encode(judge(given[1][0], CONTEXT))
    assert neighbour.status == "accepted"


def test_a_nul_in_a_text_fails_nobody(books):
    books.run(file("a", invoice(vendor_address="Main\0Street")), file("b", receipt(total="5.00")))
    assert books.records()[0].fields["vendor_address"].value == "Main\ufffdStreet"


def test_sums_are_exact_in_plain_sql(books):
    totals = {
        "EUR": ["0.10", "0.20", "999999999999.99"] * 40,
        "JPY": ["1200", "35"],
        "KWD": ["1.235", "0.005"],
        "USD": ["1.00", "-1.05"],
    }
    readings = [
        invoice(
            "credit_note" if total[0] == "-" else "invoice", currency=code, total=total, invoice_number=f"{code}{n}"
        )
        for code, amounts in totals.items()
        for n, total in enumerate(amounts)
    ]
    books.run(file("stack", *readings), file("held", invoice(total=field("5.00", 0.1))))
    expected = [("EUR", "40000000000011.60"), ("JPY", "1235"), ("KWD", "1.240"), ("USD", "-0.05")]
    assert books.query("SELECT currency, total FROM booked_totals ORDER BY 1") == expected
    assert books.query("SELECT CAST(sum(total_e4) AS integer) FROM booked WHERE currency = 'KWD'") == [(12400,)]
    with Warehouse(books.settings) as warehouse, warehouse.snapshot() as connection:
        booked = summarise(connection).booked
    assert [(row.currency, str(row.total)) for row in booked] == expected
    assert Decimal(expected[0][1]) == sum(map(Decimal, totals["EUR"]))


def test_every_query_in_the_manual_finds_rows(books):
    books.run(file("a", FULL), file("copy", FULL), file("b", invoice(total=None)))
    books.run(file("b", invoice(issue_date=None)))
    queries = re.findall(r"```sql\n(.*?)```", (Path(__file__).parents[2] / "docs/warehouse.md").read_text(), re.DOTALL)
    assert len(queries) >= 5
    for query in queries:
        assert books.query(query), query


def test_a_snapshot_does_not_see_what_is_published_meanwhile(books):
    books.run(file("a", invoice()))
    with Warehouse(books.settings) as warehouse, warehouse.snapshot() as connection:
        assert summarise(connection).files == 1
        books.run(file("b", receipt()))
        assert summarise(connection).files == 1


def test_a_warehouse_from_a_newer_release_is_refused(books):
    books.start()
    books.query("UPDATE docproc_version SET version_num = '9999'")
    with pytest.raises(DocprocError, match="newer docproc"):
        books.records()
