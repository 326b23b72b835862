"""The commands and their arguments. Each imports its work only when it runs, so that --help is quick."""

import signal
import sys
from datetime import date, datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option, Typer

from docproc.cli import models, review, training
from docproc.cli.flags import EXTRACTING, READING, with_settings
from docproc.cli.output import print_text, say
from docproc.core.errors import DocprocError
from docproc.core.settings import Settings

app = Typer(
    help="Turns scanned invoices and receipts into warehouse rows that an accountant can trust.\n\n"
    "Settings come from flags, then DOCPROC_* variables, then docproc.toml.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)

Paths = Annotated[list[str], Argument(metavar="PATH...", help="Files or folders.")]


class OcrFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    HOCR = "hocr"


class ExportFormat(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"
    XLSX = "xlsx"
    PARQUET = "parquet"


def _day(description: str) -> Any:  # noqa: ANN401
    return Option(metavar="YYYY-MM-DD", formats=["%Y-%m-%d"], help=description)


def _days(since: datetime | None, until: datetime | None) -> tuple[date | None, date | None]:
    return since.date() if since else None, until.date() if until else None


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print_text(f"docproc {version('docproc')}\n")
        raise Exit


@app.callback()
def _docproc(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


@app.command()
@with_settings(*EXTRACTING, "home")
def run(
    source: Annotated[str, Argument(metavar="SOURCE", help="A folder, or s3://bucket/prefix.")],
    settings: Settings,
    since: Annotated[datetime | None, _day("Only files of this day or later, by their folder or arrival.")] = None,
    until: Annotated[datetime | None, _day("Only files of this day or earlier.")] = None,
    prefix: Annotated[str, Option(metavar="TEXT", help="Only files whose path below SOURCE starts so.")] = "",
    reprocess: Annotated[bool, Option("--reprocess", help="Known files too, from their cached OCR.")] = False,
    retry_rejected: Annotated[bool, Option("--retry-rejected", help="Rejected files too.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="List the files, and change nothing.")] = False,
) -> None:
    """Process what is new in a folder or a bucket, into the warehouse."""
    from docproc.cli import warehouse
    from docproc.pipeline.selection import Selection

    warehouse.run(source, Selection(*_days(since, until), prefix, reprocess, retry_rejected, dry_run), settings)


@app.command()
@with_settings(*EXTRACTING)
def extract(paths: Paths, settings: Settings) -> None:
    """Print a JSON line for each document. Stores nothing."""
    from docproc.cli import documents

    documents.extract(paths, settings)


@app.command()
@with_settings(*READING)
def classify(paths: Paths, settings: Settings) -> None:
    """Print a JSON line with the class of each page."""
    from docproc.cli import documents

    documents.classify(paths, settings)


@app.command()
@with_settings(*READING)
def ocr(
    path: Annotated[str, Argument(metavar="PATH", help="A PDF or an image.")],
    settings: Settings,
    format: Annotated[OcrFormat, Option(help="json and hocr have each word's box.")] = OcrFormat.TEXT,
) -> None:
    """Print the words of a file."""
    from docproc.cli import documents

    documents.ocr(path, format, settings)


@app.command()
@with_settings(*READING)
def ask(
    path: Annotated[str, Argument(metavar="FILE", help="A PDF or an image.")],
    question: Annotated[str, Argument(metavar="QUESTION", help='Such as "When is it due?"')],
    settings: Settings,
) -> None:
    """Print the words of a file that answer a question, with their page and box."""
    from docproc.cli import documents

    documents.ask(path, question, settings)


@app.command()
@with_settings("home")
def status(settings: Settings) -> None:
    """Show what the warehouse holds and what needs a look."""
    from docproc.cli import warehouse

    warehouse.status(settings)


@app.command()
@with_settings("home")
def export(
    settings: Settings,
    format: Annotated[ExportFormat | None, Option(help="Default: by the ending of --output, else jsonl.")] = None,
    output: Annotated[Path | None, Option(metavar="FILE", help="Instead of standard output.")] = None,
    status: Annotated[list[str] | None, Option(metavar="STATUS,...", help="Only these, such as accepted.")] = None,
    since: Annotated[datetime | None, _day("Only documents issued on this day or later.")] = None,
    until: Annotated[datetime | None, _day("Only documents issued on this day or earlier.")] = None,
    line_items: Annotated[bool, Option("--line-items", help="A row for each line, not each document.")] = False,
    after: Annotated[
        int | None,
        Option(metavar="CURSOR", min=0, help="Only what is new or changed since the export that gave it. First: 0."),
    ] = None,
    cursor_file: Annotated[Path | None, Option(metavar="FILE", help="Keeps that cursor between exports.")] = None,
) -> None:
    """Write the warehouse's current records."""
    from docproc.cli.export import export, statuses_in
    from docproc.storage.warehouse.wanted import Wanted

    ending = output.suffix[1:].lower() if output else ""
    format = format or next((each for each in ExportFormat if each == ending), ExportFormat.JSONL)
    wanted = Wanted(statuses_in(status or ()), *_days(since, until), after)
    export(wanted, format, line_items, output, cursor_file, settings)


@app.command()
@with_settings("home")
def prune(
    older_than: Annotated[float, Option(metavar="DAYS", help="The age of what is removed.")],
    settings: Settings,
    dry_run: Annotated[bool, Option("--dry-run", help="Only count.")] = False,
) -> None:
    """Remove old pages, shards and reports from the store. The warehouse stays."""
    from docproc.cli import warehouse

    warehouse.prune(older_than, dry_run, settings)


app.command()(review.review)
app.command()(training.train)
app.command()(training.evaluate)
app.command()(models.retrain)
app.add_typer(models.app, name="models")


def _terminate(number: int, _: Any) -> None:  # noqa: ANN401
    sys.exit(128 + number)


def main() -> None:
    signal.signal(signal.SIGTERM, _terminate)  # so that temporary files are removed
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="docproc")
    except (DocprocError, OSError) as error:
        say(f"docproc: {error}")
        sys.exit(error.exit_code if isinstance(error, DocprocError) else 1)
