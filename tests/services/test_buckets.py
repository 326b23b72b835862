import hashlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace

from docproc.core.errors import DocprocError
from docproc.core.settings import Settings
from docproc.pipeline import steps
from docproc.pipeline.shard import Read, load
from docproc.storage.bucket_source import list_objects
from docproc.storage.store import open_store
from tests.shell import SAMPLES

INVOICE, LETTER = ((SAMPLES / name).read_bytes() for name in ("invoice-en.pdf", "letter-en.pdf"))


@pytest.fixture
def put(seaweedfs, bucket):
    return lambda key, content=b"x": seaweedfs.client.put_object(Bucket=bucket, Key=key, Body=content)


def listed(url, settings=None):
    return [file.source for file in list_objects(url, "", settings or Settings()).files]


def test_a_listing_goes_on_past_its_first_page(bucket, put):
    keys = [f"in/{number:04}.pdf" for number in range(1100)]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(put, keys))
    assert listed(f"s3://{bucket}/in") == [f"s3://{bucket}/{key}" for key in keys]


def test_keys_are_taken_as_written_and_litter_and_neighbours_are_not(bucket, put):
    keys = ["in/100% + tax #1?.pdf", "in/März/reçu n° 1.pdf", "in/a%20b.pdf"]
    for key in (*keys, "in/Thumbs.db", "in/März/.DS_Store", "internal/b.pdf"):
        put(key)
    assert listed(f"s3://{bucket}/in") == [f"s3://{bucket}/{key}" for key in keys]
    assert listed(f"s3://{bucket}/{keys[0]}") == [f"s3://{bucket}/{keys[0]}"]


def test_an_object_that_changes_or_vanishes_after_the_listing(seaweedfs, bucket, put, tmp_path):
    settings = Settings(home=str(tmp_path), ocr_engine="tesseract", workers=1)
    put("changes.pdf", LETTER)
    put("vanishes.pdf", LETTER)
    (key,) = steps.plan(f"s3://{bucket}", settings)["shards"]
    put("changes.pdf", INVOICE)
    seaweedfs.client.delete_object(Bucket=bucket, Key="vanishes.pdf")

    steps.read(key, settings)
    files = {file.file.source.rpartition("/")[2]: file for file in load(open_store(settings), key, Read).files}
    assert files["changes.pdf"].content_hash == hashlib.sha256(INVOICE).hexdigest()
    assert files["changes.pdf"].file == list_objects(f"s3://{bucket}", "", settings).files[0]
    assert files["vanishes.pdf"].try_again
    assert "no longer exists" in files["vanishes.pdf"].rejection.message


def test_the_store_keeps_to_its_prefix(bucket, put):
    put("pages/another program's")
    store = open_store(Settings(store=f"s3://{bucket}/state/"))
    store.put("pages/a/1", b"words")
    assert (store.get("pages/a/1"), store.exists("pages/a/1"), store.exists("pages/a")) == (b"words", True, False)
    assert [(item.key, item.size) for item in store.items("pages")] == [("pages/a/1", 5)]
    store.delete("pages/a/1")
    store.delete("pages/a/1")
    assert list(store.items("pages")) == []


def test_wrong_keys_and_a_missing_bucket_are_not_waited_out(seaweedfs, bucket, caplog):
    wrong = replace(Settings(), source_access_key=seaweedfs.access_key, source_secret_key="mistyped")
    with pytest.raises(DocprocError, match=f"Cannot list s3://{bucket}") as error:
        listed(f"s3://{bucket}", wrong)
    assert "mistyped" not in str(error.value)
    with pytest.raises(DocprocError, match="NoSuchBucket"):
        listed("s3://no-such-bucket")
    assert "trying again" not in caplog.text
