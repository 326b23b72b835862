import pytest

from tests.drafts import Books


@pytest.fixture
def new_books(postgres, tmp_path_factory):
    return lambda: Books(tmp_path_factory.mktemp("home"), warehouse=postgres.new_database())
