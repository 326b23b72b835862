"""All that holds for the warehouse in SQLite holds in PostgreSQL: these tests get their `books` from conftest.py."""

import pytest

from docproc.core.settings import Settings
from docproc.storage.faults import StorageError
from docproc.storage.warehouse.database import Warehouse
from tests.pipeline.test_publish import *  # noqa: F403
from tests.pipeline.test_report import *  # noqa: F403
from tests.review.test_corrections import *  # noqa: F403
from tests.storage.test_changes import *  # noqa: F403
from tests.storage.test_warehouse import *  # noqa: F403
from tests.validation.test_duplicates import *  # noqa: F403
from tests.validation.test_replacement import *  # noqa: F403


def test_these_books_are_in_postgresql(books):
    assert books.query("SELECT version()")[0][0].startswith("PostgreSQL")


def test_a_wrong_password_is_not_waited_out_and_not_shown(postgres, caplog):
    url = postgres.new_database().replace(postgres.password, "mistyped")
    with Warehouse(Settings(warehouse=url)) as warehouse, pytest.raises(StorageError, match="authentication") as error:
        warehouse.exists()
    assert "mistyped" not in str(error.value)
    assert "trying again" not in caplog.text
