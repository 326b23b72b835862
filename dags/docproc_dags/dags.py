"""docproc's Airflow DAGs. The nightly one and the backfill run the same tasks."""

from datetime import UTC, datetime, timedelta

from airflow.sdk import DAG, CronDataIntervalTimetable, conf

from docproc_dags import form, notices, retraining, tasks

_ALWAYS = datetime(2000, 1, 1, tzinfo=UTC)  # a backfill leaves out the days before a DAG's start
_EACH_TASK = {
    "retries": 4,
    "retry_delay": timedelta(seconds=conf.getint("docproc", "retry_delay_s", fallback=60)),
    "retry_exponential_backoff": 2,
    "weight_rule": "upstream",  # later steps first, so that rows are published while other shards wait to be read
}

with DAG(
    "docproc_nightly",
    description="Processes every file that is new or has changed",
    # At midnight, a run's logical date is the day that it closes, and `--to-date DAY` includes that day.
    schedule=CronDataIntervalTimetable(conf.get("docproc", "schedule", fallback=None) or "0 0 * * *", "UTC"),
    start_date=_ALWAYS,
    catchup=False,  # one run finds all that earlier ones missed
    max_active_runs=1,  # a second would repeat what the first has yet to publish
    dagrun_timeout=timedelta(hours=23),
    on_failure_callback=notices.run_timed_out,
    params=form.params(),
    default_args=_EACH_TASK,
    tags={"docproc"},
) as nightly:
    tasks.wire()

with DAG(
    "docproc_backfill",
    description="Processes chosen dates again, or with another model, without holding up the nightly run",
    schedule=None,
    is_paused_upon_creation=False,  # the runs of a paused DAG wait with no error
    params=form.params(),
    default_args=_EACH_TASK,
    tags={"docproc"},
) as backfill:
    tasks.wire()

with DAG(
    "docproc_retrain",
    description="Fine-tunes a model on the reviewed documents, and promotes it if it is better",
    schedule=conf.get("docproc", "retrain_schedule", fallback=None) or None,
    start_date=_ALWAYS,
    catchup=False,
    is_paused_upon_creation=False,
    max_active_runs=1,  # each starts from the champion that the last has left
    params=retraining.params(),
    default_args=_EACH_TASK,
    tags={"docproc"},
) as retrain:
    retraining.wire()

with DAG(
    "docproc_prune",
    description="Removes old pages, shards and reports from the store",
    schedule="0 12 * * 0",
    start_date=_ALWAYS,
    catchup=False,
    is_paused_upon_creation=True,  # nothing is deleted until a person asks for it
    params=form.retention_params(),
    default_args=_EACH_TASK,
    tags={"docproc"},
) as retention:
    tasks.prune()
