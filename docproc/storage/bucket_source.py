"""The objects of a bucket as source files."""

from pathlib import Path

from msgspec.structs import replace

from docproc.core.settings import Settings
from docproc.storage.litter import is_litter
from docproc.storage.s3 import Bucket, StoredObject, split_url
from docproc.storage.source import Listing, SourceFile


def list_objects(url: str, prefix: str, settings: Settings) -> Listing:
    """Those in the folder that the URL names, so `in` does not take `internal/`; or else the object of that name."""
    name, root = split_url(url)
    bucket, listing = Bucket(name, settings, "source"), Listing()
    folder = root if root.endswith("/") or not root else f"{root}/"
    files = {}  # by key, as a page may repeat one while the bucket is written to
    for item in bucket.objects(folder + prefix):
        if is_litter(item.key[len(folder) :]):
            listing.ignored += 1
        else:
            files[item.key] = _source_file(bucket, item)
    if not (files or listing.ignored or prefix) and root != folder and (single := bucket.find(root)) and single.size:
        files[root] = _source_file(bucket, single)
    listing.files = [files[key] for key in sorted(files)]
    return listing


def download(file: SourceFile, path: Path, settings: Settings) -> SourceFile:
    """The object as it is now, which may not be as it was listed. One above the size limit is left where it is."""
    name, key = split_url(file.raw_path.decode())
    bucket = Bucket(name, settings, "source")
    found = _source_file(bucket, bucket.download(key, path, settings.max_file_mb * 1_000_000))
    return replace(found, first_seen=file.first_seen) if found.stamp == file.stamp else found


def _source_file(bucket: Bucket, item: StoredObject) -> SourceFile:
    url = f"s3://{bucket.name}/{item.key}"
    return SourceFile(url.encode(), url, item.size, item.modified_s * 10**9, item.etag or str(item.modified_s))
