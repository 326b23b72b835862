"""`docproc run`: the four steps over a source, into the warehouse."""

import time
from importlib import import_module
from typing import Protocol

from docproc.core.settings import Settings
from docproc.pipeline.local import Runner, Shard
from docproc.pipeline.plan import Manifest, plan
from docproc.pipeline.publish import publish
from docproc.pipeline.shard import Pins, discard
from docproc.storage.store import Store, open_store
from docproc.storage.warehouse.database import Warehouse
from docproc.storage.warehouse.runs import finish_run

# Validation costs a fixed fraction of a second, so shards that complete close together are published together.
_PUBLISH_EVERY_S = 4.0


class Progress(Protocol):
    def planned(self, manifest: Manifest) -> None: ...

    def read_one(self) -> None:
        """Called from any thread."""

    def published(self, files: int) -> None: ...


def run(source: str, warehouse: Warehouse, settings: Settings, progress: Progress) -> Manifest:
    store = open_store(settings)
    manifest = plan(source, store, warehouse, settings)
    try:
        progress.planned(manifest)
        if manifest.pins:
            _process(manifest, manifest.pins, store, warehouse, settings, progress)
    finally:
        for key in manifest.shards:
            discard(store, key)
    warehouse.write(lambda connection: finish_run(connection, manifest.run_id))
    return manifest


def _process(
    manifest: Manifest, pins: Pins, store: Store, warehouse: Warehouse, settings: Settings, progress: Progress
) -> None:
    with Runner(pins, settings, on_read=progress.read_one) as runner:
        runner.start(Shard(key, store) for key in manifest.shards)
        ready: list[str] = []
        next_publishing = 0.0
        while runner.is_busy:
            if runner.has_read_pages:
                # It takes seconds, which are better spent while the models load than after.
                import_module("docproc.validation.suite")
            ready += [shard.key for shard in runner.completed(timeout_s=0.5)]
            if ready and (time.monotonic() >= next_publishing or not runner.is_busy):
                progress.published(publish(ready, manifest.run_id, store, warehouse, settings))
                ready, next_publishing = [], time.monotonic() + _PUBLISH_EVERY_S
