"""A task for each step. XCom carries only keys and counts, and the steps are imported late to keep parsing quick."""

import contextlib
import logging
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from airflow.sdk import Asset, TriggerRule, conf, get_current_context, task, task_group
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException

from docproc.core.errors import UsageError
from docproc_dags import connections, form, notices

DOCUMENTS = Asset("docproc_documents")

_log = logging.getLogger(__name__)
_HOUR = timedelta(hours=1)
_MOST_SHARDS = 256  # the scheduler weighs every waiting task of a run in each of its rounds


def wire() -> None:
    summary = report()
    shard.expand(key=plan()) >> summary
    announce(summary)  # type: ignore[arg-type]


@contextlib.contextmanager
def no_retry_of_usage_errors() -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise AirflowFailException(str(error)) from None


@task(queue="cpu", execution_timeout=2 * _HOUR)
@no_retry_of_usage_errors()
def plan() -> list[str]:
    from docproc.pipeline import steps

    context = get_current_context()
    given = context["params"]
    planned = steps.plan(
        given["source"] or connections.source(),
        connections.settings(extractor=given["model_version"] or None),
        form.selection(context),
        most_shards=min(_MOST_SHARDS, conf.getint("core", "max_map_length")),
        shard_pages=given["shard_pages"],
    )
    _log.info(
        "Files: %s. Shards: %d. Among the new: %s", planned["counts"], len(planned["shards"]), planned["examples"]
    )
    for folder in planned["unlisted"]:
        _log.error("%s could not be opened.", folder)
    run = {"run_id": planned["run_id"], "counts": planned["counts"], "unlisted": len(planned["unlisted"])}
    context["ti"].xcom_push("run", run)
    return list(planned["shards"])


@task_group
def shard(key: str) -> None:
    """Mapped as a group, so that each shard moves on by itself, whatever becomes of the others."""
    read(key) >> understand(key) >> publish(key)


@task(queue="cpu", execution_timeout=4 * _HOUR)
@no_retry_of_usage_errors()
def read(key: str) -> int:
    from docproc.pipeline import steps

    return steps.read(key, connections.settings())


@task(queue="gpu", execution_timeout=4 * _HOUR)
@no_retry_of_usage_errors()
def understand(key: str) -> int:
    from docproc.pipeline import steps

    return steps.understand(key, connections.settings())


@task(queue="cpu", execution_timeout=_HOUR)
@no_retry_of_usage_errors()
def publish(key: str) -> int:
    from docproc.pipeline import steps

    return steps.publish(key, _planned_run()["run_id"], connections.settings())


@task(queue="cpu", execution_timeout=_HOUR, trigger_rule=TriggerRule.ALL_DONE, multiple_outputs=False)
@no_retry_of_usage_errors()
def report() -> dict[str, Any]:
    from docproc.pipeline import steps

    run_id = _planned_run()["run_id"]
    if run_id is None:
        raise AirflowSkipException("A dry run has no report. Its counts are in the log of plan.")
    summary = steps.report(run_id, connections.settings())
    _log.info("Counts: %s. Report: %s", summary["counts"], summary["report"])
    if alerts := [alert["message"] for alert in summary["alerts"] if alert["code"] != "incomplete"]:  # see announce
        notices.send(get_current_context(), "needs a look", "\n".join([*alerts, f"Report: {summary['report']}"]))
    return {name: summary[name] for name in ("run_id", "complete", "counts", "report")}


@task(
    queue="cpu",
    execution_timeout=_HOUR,
    trigger_rule=TriggerRule.ALL_DONE,
    outlets=[DOCUMENTS],
    on_failure_callback=notices.run_failed,
)
def announce(summary: dict[str, Any] | None) -> None:
    """The last task, whose state is the run's. It sends one notice for a failed run, however many tasks failed."""
    run = _planned_run()
    if run["unlisted"]:
        raise AirflowFailException(f"Folders that could not be opened: {run['unlisted']}. The log of plan names them.")
    if run["run_id"] is None:
        raise AirflowSkipException("A dry run changes nothing.")
    if summary is None:
        raise AirflowFailException("The task report failed: see its log. The next run takes up what is left.")
    counts = summary["counts"]
    if not summary["complete"]:
        raise AirflowFailException(
            f"{counts['unpublished']} of {counts['new']} files were not published. The next run takes them up.\n"
            f"Report: {summary['report']}"
        )
    if not counts["published"]:
        raise AirflowSkipException("Nothing was new.")
    get_current_context()["outlet_events"][DOCUMENTS].extra = summary


@task(queue="cpu", execution_timeout=12 * _HOUR, multiple_outputs=False, on_failure_callback=notices.run_failed)
@no_retry_of_usage_errors()
def prune() -> dict[str, int]:
    from docproc.pipeline import steps

    given = get_current_context()["params"]
    return steps.prune(connections.settings(), given["older_than_days"], given["dry_run"])


def _planned_run() -> dict[str, Any]:
    run: dict[str, Any] | None = get_current_context()["ti"].xcom_pull("plan", key="run")
    if run is None:
        raise AirflowFailException("The task plan failed, so nothing was processed: see its log.")
    return run
