import functools
import os

import pytest

from docproc.core.settings import Settings
from docproc.reading.engines import choose_engine
from docproc.reading.reader import Reader


@functools.cache
def _reader(**options):
    settings = Settings(ocr_models=os.environ["DOCPROC_OCR_MODELS"], **options)
    return Reader(choose_engine(settings), settings)


@pytest.fixture
def read(tmp_path):
    """Reads all pages of a file with these bytes, under a name that gives nothing away."""

    def read(data, **options):
        path = tmp_path / "document"
        path.write_bytes(data)
        reader = _reader(**options)
        return [reader.read_page(path, number + 1) for number in range(reader.count_pages(path))]

    return read
