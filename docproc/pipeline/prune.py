"""Retention: removing old objects from the store. The warehouse and the sources are left alone."""

import time
from typing import NamedTuple

from docproc.core.errors import UsageError
from docproc.core.settings import Settings
from docproc.pipeline.read import scratch_folder
from docproc.storage.store import FolderStore, Store
from docproc.storage.warehouse.database import Warehouse
from docproc.storage.warehouse.summary import contents_in_review

_DAY_S = 24 * 3600


class Pruned(NamedTuple):
    objects: int
    bytes: int


def prune(older_than_days: float, store: Store, warehouse: Warehouse, settings: Settings, *, dry_run: bool) -> Pruned:
    """The pages of documents in review stay, as a person has yet to look at them."""
    if not older_than_days >= 0:
        raise UsageError("The age must be 0 days or more")
    cutoff = time.time() - older_than_days * _DAY_S
    needed = warehouse.read(contents_in_review) if warehouse.exists() else set()
    scratch = scratch_folder(settings)
    places = [(store, "pages"), (store, "shards"), (store, "reports"), (FolderStore(scratch.parent), scratch.name)]
    objects = size = 0
    for place, folder in places:
        for item in place.items(folder):
            if item.modified_s < cutoff and needed.isdisjoint(item.key.split("/")):
                if not dry_run:
                    place.delete(item.key)
                objects, size = objects + 1, size + item.size
    return Pruned(objects, size)
