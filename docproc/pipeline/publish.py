"""The last step: validate the drafts, load them, and settle which of any copies is booked."""

import time
from collections.abc import Mapping, Sequence
from itertools import groupby

from msgspec.structs import replace
from sqlalchemy import Connection

from docproc.core.settings import Settings
from docproc.pipeline.loading import Loader
from docproc.pipeline.shard import Understood, load
from docproc.storage.store import Store
from docproc.storage.warehouse.database import Warehouse
from docproc.storage.warehouse.runs import PublishedShard, is_published, note_published


def publish(keys: Sequence[str], run_id: int, store: Store, warehouse: Warehouse, settings: Settings) -> int:
    """Publish shards in one transaction, and return their number of listed files. Doing it again changes nothing."""
    started = time.monotonic()
    shards = _validated([load(store, key, Understood) for key in keys], settings)
    load_shards(dict(zip(keys, shards, strict=True)), run_id, warehouse, started)
    return sum(file.file.container is None for shard in shards for file, _ in shard.files)


def load_shards(shards: Mapping[str, Understood], run_id: int, warehouse: Warehouse, started: float) -> None:
    """Their records have their verdicts. `started` is when publishing them began, by the monotonic clock."""

    def load_and_settle(connection: Connection) -> None:
        loader = Loader(connection, run_id)
        outcomes = {
            key: [loader.load(list(files)) for _, files in groupby(shard.files, lambda file: file[0].file.listed_as)]
            for key, shard in shards.items()
            if not is_published(connection, run_id, key)
        }
        loader.settle()
        publish_s = (time.monotonic() - started) / len(shards)
        for key, loaded in outcomes.items():
            times = shards[key].read_s, shards[key].understand_s, publish_s
            note_published(connection, run_id, key, PublishedShard(loaded.count(True), loaded.count(False), *times))

    warehouse.write(load_and_settle)


def _validated(shards: list[Understood], settings: Settings) -> list[Understood]:
    files = [file for shard in shards for file in shard.files]
    if not any(file.page_count for file, _ in files):
        return shards
    from docproc.validation.suite import validate

    judged = iter(validate([(draft, file.context(settings)) for file, drafts in files for draft in drafts]))
    return [
        replace(shard, files=[(file, [next(judged) for _ in drafts]) for file, drafts in shard.files])
        for shard in shards
    ]
