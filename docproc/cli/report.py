"""The tables that `run` ends with and `status` shows."""

import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from docproc.cli.output import counted, printable, say
from docproc.core.record import Record, Status
from docproc.pipeline.plan import Manifest
from docproc.pipeline.report import Report
from docproc.storage.warehouse.runs import Run
from docproc.storage.warehouse.summary import PastRun, Summary

_MEANINGS = {
    Status.ACCEPTED: "booked",
    Status.REVIEW: "a person should look",
    Status.DUPLICATE: "a copy of another document",
    Status.FILED: "not something to pay",
    Status.REJECTED: "unreadable",
}
_NUMBERS = ("Documents", "Booked", "Run", "New files")
_LONGEST_REASON = 200
_MOST_REASONS = 3


def print_run(run_id: int, run: Run, summary: Summary, report: Report | None, warehouse: str) -> None:
    inside = f" ({summary.members:,} more in archives and mails)" if summary.members else ""
    new = f"{counted(summary.files, 'file')}{inside}, {counted(summary.pages, 'page')}"
    skipped = _skipped(run, run.files_new - summary.files, summary.ignored_members)
    nothing = "nothing new" if skipped else f"nothing new, as there are no files in {run.source}"
    _print(f"Run {run_id}: {new if summary.files else nothing}.{skipped}")
    _print_summary(summary)
    if report and (kept := report.counts["not_current"]):
        _print(f"\nAnd {counted(kept, 'document')} with a surer booked reading, or one by a later run, which stays.")
    if run.ocr_fallback:
        _print(f"\nScans were read with Tesseract: {run.ocr_fallback}.")
    for alert in report.alerts if report else ():
        _print(f"\nAlert: {alert.message}.")
    _print(f"\nWarehouse: {warehouse}" + (f"\nReport: {report.report}" if report else ""))


def print_dry_run(manifest: Manifest) -> None:
    for file in manifest.files:
        print(printable(file.source).replace("\n", r"\n"))
    say(f"A run would process {counted(len(manifest.files), 'file')}.{_skipped(manifest.run)}")


def _skipped(run: Run, superseded: int = 0, ignored_members: int = 0) -> str:
    skipped = {
        "already known": run.files_known,
        "outside the dates": run.files_unselected,
        "still being written": run.files_unfinished,
        "unchanged or published by another run": superseded,
        "hidden or not documents": run.files_ignored + ignored_members,
    }
    causes = ", ".join(f"{count:,} {why}" for why, count in skipped.items() if count)
    return f" Skipped: {causes}." if causes else ""


def print_status(summary: Summary, runs: Sequence[PastRun], warehouse: str) -> None:
    _print(f"Warehouse {warehouse}: {counted(summary.files, 'file')}, {counted(summary.pages, 'page')}.")
    _print_summary(summary)
    _print_table(("Run", "Source", "Started (UTC)", "New files", "OCR", "Finished", "Alerts"), map(_run_row, runs))


def _print_summary(summary: Summary) -> None:
    if not summary.statuses:
        return
    rows = ((status.value, f"{summary.statuses[status]:,}", meaning) for status, meaning in _MEANINGS.items())
    _print_table(("Status", "Documents", ""), rows)
    if summary.booked:
        rows = ((booked.currency, f"{booked.documents:,}", f"{booked.total:,f}") for booked in summary.booked)
        _print_table(("Currency", "Documents", "Booked"), rows)
    if summary.to_look_at:
        _print_table(("Needs a look", "Status", "Why"), map(_doubtful_row, summary.to_look_at))
    if more := summary.statuses[Status.REVIEW] + summary.statuses[Status.REJECTED] - len(summary.to_look_at):
        _print(f"And {more:,} more: see the view needs_a_look, or `docproc export`.")


def _doubtful_row(record: Record) -> tuple[str, ...]:
    pages = "-".join(map(str, sorted({*record.pages[:1], *record.pages[-1:]})))
    where = record.source if record.pages in ((), (1,)) else f"{record.source}, p. {pages}"
    reasons = [*record.reasons, *(record.warnings if record.status is Status.REJECTED else ())]
    lines = [f"{reason.code}: {reason.message}" for reason in reasons[:_MOST_REASONS]]
    lines = [line if len(line) <= _LONGEST_REASON else f"{line[:_LONGEST_REASON]}..." for line in lines]
    if len(reasons) > _MOST_REASONS:
        lines.append(f"and {len(reasons) - _MOST_REASONS} more")
    return where.replace("\n", r"\n"), record.status, "\n".join(line.replace("\n", " ") for line in lines)


def _run_row(run: PastRun) -> tuple[str, ...]:
    engine = f"{run.ocr_engine} (fallback)" if run.ocr_fallback else run.ocr_engine or ""
    finished = f"in {(run.finished_at - run.started_at).total_seconds():,.0f} s" if run.finished_at else "no"
    started = f"{run.started_at:%Y-%m-%d %H:%M}"
    return str(run.run_id), run.source, started, f"{run.files_new:,}", engine, finished, ", ".join(run.alerts)


def _print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    columns = (Column(name, justify="right" if name in _NUMBERS else "left", overflow="fold") for name in headings)
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))  # as Text, brackets and colons are no markup
    console = _console()
    with console.capture() as drawn:
        console.print("", table)
    print(*(line.rstrip() for line in drawn.get().splitlines()), sep="\n")  # padding would wrap in a narrower log


def _print(line: str) -> None:
    _console().print(Text(printable(line)), soft_wrap=True)


def _console() -> Console:
    return Console(width=None if sys.stdout.isatty() else 120)
