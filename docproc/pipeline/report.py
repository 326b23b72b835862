"""The end of a run, however it went: its bookings become final, and a person learns what it did."""

from pathlib import Path

import msgspec
from msgspec import Struct
from sqlalchemy import Connection

from docproc.core.record import Reason, Status
from docproc.core.settings import Settings
from docproc.storage.store import Store
from docproc.storage.warehouse.changes import finish_run
from docproc.storage.warehouse.database import Warehouse
from docproc.storage.warehouse.figures import Figures, figures_of, record_batch
from docproc.storage.warehouse.runs import Run
from docproc.validation.batch import bounds


class Report(Struct, frozen=True):
    run_id: int
    complete: bool  # every planned file has its outcome
    counts: dict[str, int]
    alerts: list[Reason]
    report: str  # where the page is


def report(run_id: int, store: Store, warehouse: Warehouse, settings: Settings) -> Report:
    def finish(connection: Connection) -> Figures:
        finish_run(connection, run_id)
        return figures_of(connection, run_id)

    figures = warehouse.write(finish)
    counts = _counts(figures)
    alerts = _alerts(figures, counts["unpublished"], settings)
    warehouse.write(lambda connection: record_batch(connection, figures.batch, alerts))
    key = f"reports/run-{run_id:06}.html"
    store.put(key, _page(figures, counts, alerts).encode())
    return Report(run_id, not counts["unpublished"], counts, alerts, store.location(key))


def planned_counts(run: Run) -> dict[str, int]:
    """Together they are all that was listed."""
    return {name: getattr(run, f"files_{name}") for name in ("new", "known", "ignored", "unselected", "unfinished")}


def _counts(figures: Figures) -> dict[str, int]:
    published, superseded = figures.shards.files_published, figures.shards.files_superseded
    return {
        **planned_counts(figures.run),
        "published": published,
        "superseded": superseded,
        "unpublished": figures.run.files_new - published - superseded,
        "members": figures.members,
        "ignored_members": figures.ignored_members,
        "pages": figures.pages,
        "not_current": figures.not_current,
        **{status.value: figures.statuses[status] for status in Status},
    }


def _alerts(figures: Figures, unpublished: int, settings: Settings) -> list[Reason]:
    alerts = []
    if unpublished:
        message = f"{unpublished:,} of {figures.run.files_new:,} files were not published. The next run takes them."
        alerts.append(Reason("incomplete", message))
    if expected := bounds(figures.batch, figures.recent, settings):
        from docproc.validation.suite import exceeded

        alerts += [Reason(bound.code, bound.message) for bound in exceeded(expected)]
    return alerts


def _page(figures: Figures, counts: dict[str, int], alerts: list[Reason]) -> str:
    from jinja2 import Environment, StrictUndefined

    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters["number"] = "{:,.0f}".format
    template = environment.from_string(Path(__file__).with_name("report.html").read_text(encoding="utf-8"))
    options = {**msgspec.json.decode(figures.run.selection), **msgspec.json.decode(figures.run.settings)}
    return template.render(figures=figures, run=figures.run, counts=counts, alerts=alerts, options=options)
