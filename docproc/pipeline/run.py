"""`docproc run`: the four steps over a source, into the warehouse."""

import time
from functools import partial
from importlib import import_module
from typing import Protocol

from docproc.core.settings import Settings
from docproc.pipeline.cores import worker_count
from docproc.pipeline.local import Runner, Shard
from docproc.pipeline.plan import Manifest, plan
from docproc.pipeline.publish import publish
from docproc.pipeline.read import scratch_folder
from docproc.pipeline.report import Report, report
from docproc.pipeline.selection import Selection
from docproc.pipeline.shard import Pins, discard
from docproc.pipeline.sharding import divide
from docproc.storage.faults import StorageError
from docproc.storage.store import Store, open_store
from docproc.storage.temporary import temporary_folder
from docproc.storage.warehouse.changes import finish_run
from docproc.storage.warehouse.database import Warehouse

# Validation costs a fixed fraction of a second, so shards that complete close together are published together.
_PUBLISH_EVERY_S = 4.0


class Progress(Protocol):
    def planned(self, manifest: Manifest) -> None: ...

    def read_one(self) -> None:
        """Called from any thread."""

    def published(self, files: int) -> None: ...


def run(
    source: str, selection: Selection, warehouse: Warehouse, settings: Settings, progress: Progress
) -> tuple[Manifest, Report | None]:
    """A dry run and a run with nothing new have no report. A run that fails is left for the next to finish."""
    store = open_store(settings)
    manifest = plan(source, selection, partial(divide, workers=worker_count(settings)), store, warehouse, settings)
    if (run_id := manifest.run_id) is None:
        return manifest, None
    if manifest.pins is None:
        warehouse.write(lambda connection: finish_run(connection, run_id))
        return manifest, None
    try:
        progress.planned(manifest)
        _process(run_id, manifest.shards, manifest.pins, store, warehouse, settings, progress)
    except StorageError:
        raise  # clearing up would only wait for the same fault; pruning takes what is left
    except BaseException:
        discard(store, manifest.shards)
        raise
    outcome = report(run_id, store, warehouse, settings)
    discard(store, manifest.shards)
    return manifest, outcome


def _process(
    run_id: int, keys: list[str], pins: Pins, store: Store, warehouse: Warehouse, settings: Settings, progress: Progress
) -> None:
    with (
        temporary_folder(scratch_folder(settings)) as scratch,
        Runner(pins, settings, scratch, on_read=progress.read_one) as runner,
    ):
        runner.start(Shard(key, store) for key in keys)
        ready: list[str] = []
        next_publishing = 0.0
        while runner.is_busy:
            if runner.has_read_pages:
                # It takes seconds, which are better spent while the models load than after.
                import_module("docproc.validation.suite")
            ready += [shard.key for shard in runner.completed(timeout_s=0.5)]
            if ready and (time.monotonic() >= next_publishing or not runner.is_busy):
                progress.published(publish(ready, run_id, store, warehouse, settings))
                ready, next_publishing = [], time.monotonic() + _PUBLISH_EVERY_S
