"""The commands that use the warehouse: run, prune and status."""

from rich.progress import Progress

from docproc.cli.output import counted, say, say_no_warehouse
from docproc.cli.progress import fail_if_unlisted, mention_fallback, progress_bars
from docproc.cli.report import print_dry_run, print_run, print_status
from docproc.core.settings import Settings
from docproc.pipeline import run as job
from docproc.pipeline.plan import Manifest
from docproc.pipeline.prune import prune as prune_store
from docproc.pipeline.selection import Selection
from docproc.storage.store import open_store
from docproc.storage.warehouse.database import Warehouse
from docproc.storage.warehouse.summary import latest_runs, summarise


class _RunProgress:
    def __init__(self, bars: Progress) -> None:
        self._bars = bars
        self._read = bars.add_task("Read", total=None)
        self._published = bars.add_task("Published", total=None)

    def planned(self, manifest: Manifest) -> None:
        if manifest.pins:
            mention_fallback(manifest.pins.engine)
            say(f"Processing {counted(manifest.run.files_new, 'file')}.")
        for bar in (self._read, self._published):
            self._bars.update(bar, total=manifest.run.files_new)

    def read_one(self) -> None:
        self._bars.advance(self._read)

    def published(self, files: int) -> None:
        self._bars.advance(self._published, files)
        bar = self._bars.tasks[self._published]
        done, total = int(bar.completed), int(bar.total or 0)
        # A log gets no bar, but a line for each tenth of the work.
        if self._bars.disable and done < total and 10 * done // total > 10 * (done - files) // total:
            say(f"Published {done:,} of {total:,}.")


def run(source: str, selection: Selection, settings: Settings) -> None:
    with Warehouse(settings) as warehouse:
        with progress_bars() as bars:
            manifest, report = job.run(source, selection, warehouse, settings, _RunProgress(bars))
        if (run_id := manifest.run_id) is None:
            print_dry_run(manifest)
        else:
            summary = warehouse.read(lambda connection: summarise(connection, run_id))
            print_run(run_id, manifest.run, summary, report, warehouse.name)
    fail_if_unlisted(manifest.unlisted)


def prune(older_than_days: float, dry_run: bool, settings: Settings) -> None:
    with Warehouse(settings) as warehouse:
        pruned = prune_store(older_than_days, open_store(settings), warehouse, settings, dry_run=dry_run)
    say(
        f"{'Would remove' if dry_run else 'Removed'} {counted(pruned.objects, 'object')}, {pruned.bytes / 1e6:,.1f} MB."
    )


def status(settings: Settings) -> None:
    with Warehouse(settings) as warehouse:
        if warehouse.exists():
            with warehouse.snapshot() as connection:
                print_status(summarise(connection), latest_runs(connection), warehouse.name)
        else:
            say_no_warehouse(warehouse.name)
