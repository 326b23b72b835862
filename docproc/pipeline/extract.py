"""`docproc extract`: the same reading, understanding and verdict as a run, with nothing kept."""

import shutil
import tempfile
from collections.abc import Callable, Generator, Sequence
from pathlib import Path

from msgspec.structs import replace

from docproc.core.record import Record
from docproc.core.settings import Settings
from docproc.pipeline.cores import worker_count
from docproc.pipeline.local import Runner, Shard
from docproc.pipeline.shard import Pins, Planned, Understood, load, new_shard
from docproc.pipeline.sharding import divide
from docproc.pipeline.vendor_memory import Snapshot, listed_vendors
from docproc.storage.source import SourceFile
from docproc.storage.store import FolderStore
from docproc.storage.temporary import temporary_folder
from docproc.validation.verdict import judge


def extract_records(
    files: Sequence[SourceFile],
    pins: Pins,
    settings: Settings,
    *,
    in_process: bool = False,
    on_read: Callable[[], object] = lambda: None,
) -> Generator[Record]:
    """In the order of the files."""
    vendors = Snapshot(listed_vendors(settings))
    pins = replace(pins, vendors=vendors.key)
    with (
        temporary_folder() as scratch,
        Runner(pins, settings, scratch, in_process=in_process, on_read=on_read) as runner,
    ):
        # Each shard has a store of its own, which goes as soon as its records are out.
        folders: dict[str, Path] = {}

        def prepare(shard_files: list[SourceFile]) -> Shard:
            store = FolderStore(Path(tempfile.mkdtemp(dir=scratch)))
            vendors.save(store)
            key = new_shard(store, Planned(pins, shard_files))
            folders[key] = store.root
            return Shard(key, store)

        runner.start(map(prepare, divide(files, worker_count(settings))))
        while runner.is_busy:
            key, store = runner.next_in_order()
            for file, drafts in load(store, key, Understood).files:
                yield from (judge(draft, file.context(settings)) for draft in drafts)
            shutil.rmtree(folders.pop(key))
