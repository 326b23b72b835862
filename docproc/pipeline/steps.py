"""The steps for a scheduler. Each may run in a fresh process on any machine, and may be repeated.

They take settings, keys and numbers, and return what JSON can hold. Only a UsageError is not worth another try.
"""

import functools
from typing import Any

from msgspec import to_builtins
from msgspec.structs import replace

from docproc.core.errors import DocprocError, UsageError
from docproc.core.settings import Settings
from docproc.pipeline.cores import worker_count
from docproc.pipeline.decoders import Decoders
from docproc.pipeline.model_workers import ModelWorkers
from docproc.pipeline.plan import plan as plan_run
from docproc.pipeline.prune import prune as prune_store
from docproc.pipeline.publish import publish as publish_shards
from docproc.pipeline.read import FileReader, scratch_folder
from docproc.pipeline.read import read as read_shard
from docproc.pipeline.report import planned_counts
from docproc.pipeline.report import report as report_run
from docproc.pipeline.selection import Selection
from docproc.pipeline.shard import Planned, Read, load
from docproc.pipeline.sharding import balance
from docproc.pipeline.understand import understand as understand_shard
from docproc.reading.engines import EngineChoice, choose_engine
from docproc.storage.store import open_store
from docproc.storage.temporary import temporary_folder
from docproc.storage.warehouse.database import Warehouse

_NEW_FILES = Selection()
_MOST_EXAMPLES = 20


def plan(
    source: str,
    settings: Settings,
    selection: Selection = _NEW_FILES,
    *,
    most_shards: int = 256,
    shard_pages: int = 250,
) -> dict[str, Any]:
    if min(most_shards, shard_pages) < 1:
        raise UsageError("most_shards and shard_pages must be at least 1")
    divide = functools.partial(balance, most_shards=most_shards, shard_pages=shard_pages)
    with Warehouse(settings) as warehouse:
        manifest = plan_run(source, selection, divide, open_store(settings), warehouse, settings)
    return {
        "run_id": manifest.run_id,
        "shards": manifest.shards,
        "counts": planned_counts(manifest.run),
        "unlisted": manifest.unlisted,
        "examples": [file.source for file in manifest.files[:_MOST_EXAMPLES]],
    }


def read(key: str, settings: Settings) -> int:
    """Returns the shard's number of pages."""
    store, workers = open_store(settings), worker_count(settings)
    engine = _engine_here(load(store, key, Planned).pins.engine, settings)
    with temporary_folder(scratch_folder(settings)) as scratch, Decoders(engine, settings, workers) as decoders:
        return read_shard(key, store, FileReader(decoders, settings, scratch), threads=workers + 1)


def understand(key: str, settings: Settings) -> int:
    """Returns the shard's number of records."""
    store, workers = open_store(settings), worker_count(settings)
    shard = load(store, key, Read)
    with ModelWorkers(shard.pins, settings, workers) as models:
        models.expect(sum(file.page_count for file in shard.files))
        return understand_shard(key, store, models.drafts, threads=workers)


def publish(key: str, run_id: int, settings: Settings) -> int:
    """Returns the shard's number of files."""
    with Warehouse(settings) as warehouse:
        return publish_shards([key], run_id, open_store(settings), warehouse, settings)


def report(run_id: int, settings: Settings) -> dict[str, Any]:
    """Finishes the run with whatever was published."""
    with Warehouse(settings) as warehouse:
        return dict(to_builtins(report_run(run_id, open_store(settings), warehouse, settings)))


def prune(settings: Settings, older_than_days: float, dry_run: bool = False) -> dict[str, int]:
    with Warehouse(settings) as warehouse:
        return prune_store(older_than_days, open_store(settings), warehouse, settings, dry_run=dry_run)._asdict()


def _engine_here(pinned: EngineChoice, settings: Settings) -> EngineChoice:
    """The planner's files may lie elsewhere on this machine."""
    engine = choose_engine(replace(settings, ocr_engine=pinned.name, ocr_languages=pinned.languages or ("eng",)))
    if engine.version != pinned.version:
        raise DocprocError(f"The run was planned with {pinned.version}, but this worker has {engine.version}.")
    return engine
