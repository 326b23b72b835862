"""Retention: removing old objects from the store. The warehouse and the sources are left alone."""

import re
import time
from itertools import islice
from typing import NamedTuple

from docproc.core.errors import UsageError
from docproc.core.settings import Settings
from docproc.pipeline.cores import in_threads
from docproc.pipeline.read import scratch_folder
from docproc.storage.store import FolderStore, Store
from docproc.storage.warehouse.database import Warehouse
from docproc.storage.warehouse.summary import contents_for_review

_DAY_S = 24 * 3600
_AT_ONCE, _THREADS = 1000, 8
# The store's folder or bucket may hold other things as well.
_OWN_KEY = re.compile(
    r"pages/.+/[0-9a-f]{64}/\d+|shards/[0-9a-f]{32}\.\w+|reports/run-\d+\.html|scratch/docproc-.+"
    r"|.*/\.[0-9a-f]{32}\.partial|vendors/[0-9a-f]{32}"
)


class Pruned(NamedTuple):
    objects: int
    bytes: int


def prune(older_than_days: float, store: Store, warehouse: Warehouse, settings: Settings, *, dry_run: bool) -> Pruned:
    """The pages of documents in review stay, and so do those of reviewed ones, which retraining learns from."""
    if not older_than_days >= 0:
        raise UsageError("The age must be 0 days or more")
    cutoff = time.time() - older_than_days * _DAY_S
    needed = warehouse.read(contents_for_review) if warehouse.exists() else set()
    scratch = scratch_folder(settings)
    places = [
        *((store, name) for name in ("pages", "shards", "reports", "vendors")),
        (FolderStore(scratch.parent), scratch.name),
    ]
    objects = size = 0
    for place, folder in places:
        old = (item for item in place.items(folder) if item.modified_s < cutoff and _OWN_KEY.fullmatch(item.key))
        unneeded = (item for item in old if needed.isdisjoint(item.key.split("/")))
        while batch := list(islice(unneeded, _AT_ONCE)):
            if not dry_run:
                list(in_threads(place.delete, (item.key for item in batch), _THREADS))
            objects, size = objects + len(batch), size + sum(item.size for item in batch)
    return Pruned(objects, size)
