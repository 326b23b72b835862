"""What a job says while it works."""

import sys
from collections.abc import Sequence

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from docproc.cli.output import say
from docproc.core.errors import DocprocError
from docproc.reading.engines import EngineChoice


def progress_bars(*, shown: bool = True) -> Progress:
    """They are drawn on a terminal only, and leave standard output alone."""
    return Progress(
        "{task.description}",
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
        disable=not (shown and sys.stderr.isatty()),
    )


def mention_fallback(engine: EngineChoice) -> None:
    if engine.fallback_reason:
        say(f"Reading with Tesseract, which is less accurate: {engine.fallback_reason}.")


def fail_if_unlisted(folders: Sequence[str]) -> None:
    """Raised after the other files are done: whatever lies in these folders has no outcome."""
    if folders:
        raise DocprocError(f"Could not list {', '.join(folders)}. Everything else was processed.")
