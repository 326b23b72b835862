import secrets

import psycopg
import pytest

from tests.drafts import Books


@pytest.fixture(scope="session")
def database(postgres):
    return postgres.new_database()


@pytest.fixture
def new_books(database, tmp_path_factory):
    """Each in a schema of its own, which is far cheaper than a database."""

    def new_books(**settings):
        schema = f"books_{secrets.token_hex(6)}"
        with psycopg.connect(database) as connection:
            connection.execute(f"CREATE SCHEMA {schema}")
        url = f"{database}?options=-csearch_path%3D{schema}"
        return Books(tmp_path_factory.mktemp("home"), warehouse=url, **settings)

    return new_books
