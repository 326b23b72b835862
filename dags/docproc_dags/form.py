"""The trigger form, which is also what `--conf` and `--dag-run-conf` take, and the files that it selects."""

from datetime import date
from typing import TYPE_CHECKING

from airflow.sdk import Context, Param, conf

from docproc.core.errors import UsageError

if TYPE_CHECKING:
    from docproc.pipeline.selection import Selection


def params() -> dict[str, Param]:
    return {
        "since": _text("Since", "The first day, by the date in a file's key, or else by its arrival.", format="date"),
        "until": _text("Until", "The last day, which is included.", format="date"),
        "prefix": _text("Prefix", "Only files whose path within the source starts with this."),
        "model_version": _text("Model version", "The extractor, such as extractor:3. Default: the champion."),
        "reprocess": _switch("Reprocess", "Also the files that are done. Their earlier results are kept."),
        "retry_rejected": _switch("Retry rejected", "Also the files that were rejected."),
        "dry_run": _switch("Dry run", "Only say in the log of `plan` what would be processed."),
        "source": _text("Source", "In place of the path of the connection docproc_source.", section="Advanced"),
        "shard_pages": Param(
            conf.getint("docproc", "shard_pages", fallback=250),
            type="integer",
            minimum=1,
            title="Pages in a shard",
            description="Each shard loads the models once. Smaller ones spread over more workers.",
            section="Advanced",
        ),
    }


def retention_params() -> dict[str, Param]:
    days = conf.getint("docproc", "retention_days", fallback=90)
    return {
        "older_than_days": Param(days, type="integer", minimum=2, title="Older than (days)"),  # spares a running night
        "dry_run": _switch("Dry run", "Only count what would be removed."),
    }


def selection(context: Context) -> Selection:
    """A run of `airflow backfill create` takes its own day. No other run takes a date from Airflow."""
    from docproc.pipeline.selection import Selection

    given, run = context["params"], context["dag_run"]
    if unknown := given.keys() - params().keys():
        raise UsageError(f"The run's conf cannot have {', '.join(sorted(unknown))}. It takes {', '.join(params())}.")
    since, until = (date.fromisoformat(given[name]) if given[name] else None for name in ("since", "until"))
    if run.run_type == "backfill" and run.logical_date:
        if since or until:
            raise UsageError("A backfill's days are --from-date to --to-date. Leave since and until out of its conf.")
        since = until = run.logical_date.date()
    switches = {name: given[name] for name in ("reprocess", "retry_rejected", "dry_run")}
    return Selection(since=since, until=until, prefix=given["prefix"] or "", **switches)


def _text(title: str, description: str, **schema: str) -> Param:
    return Param(None, description, None, type=["null", "string"], title=title, **schema)


def _switch(title: str, description: str) -> Param:
    return Param(False, description, type="boolean", title=title)
