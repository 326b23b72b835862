import re
from collections import Counter

from tests.stack.inbox import STORE, sample
from tests.stack.local_stack import CPU, GPU


def test_a_scheduled_run_gives_the_rows_of_docproc_run(first_night):
    assert {task.state for task in first_night.tasks} == {"success"}
    assert first_night.rows == first_night.expected
    statuses = Counter(row["status"] for row in first_night.rows)
    assert (statuses.total(), statuses["duplicate"], statuses["rejected"]) == (6, 1, 1)
    assert "s3://inbox/März 2026/reçu n° 1 + copie.jpg" in {row["source"] for row in first_night.rows}


def test_each_task_ran_on_the_worker_of_its_queue(first_night, stack):
    logs = {worker: stack.services[worker].output() for worker in (CPU, GPU)}
    places = Counter(
        (task.step, task.queue, worker) for task in first_night.tasks for worker in logs if str(task.id) in logs[worker]
    )
    assert places == {
        ("plan", "cpu", CPU): 1,
        ("read", "cpu", CPU): 2,
        ("understand", "gpu", GPU): 2,
        ("publish", "cpu", CPU): 2,
        ("report", "cpu", CPU): 1,
        ("announce", "cpu", CPU): 1,
    }


def test_xcom_carries_only_keys_and_counts(first_night):
    def texts(value):
        if isinstance(value, dict | list):
            return [text for each in (value.values() if isinstance(value, dict) else value) for text in texts(each)]
        return [value] if isinstance(value, str) else []

    found = texts([row.value for row in first_night.run.xcoms()])
    assert len(found) == 3  # two shards and the report
    assert all(re.fullmatch(r"shards/\w+|s3://docproc/reports/run-\d+\.html", text) for text in found)


def test_downstream_dags_get_an_asset_event_with_the_counts(first_night):
    (event,) = first_night.run.asset_events()
    assert (event.name, event.extra["counts"]["published"]) == ("docproc_documents", 6)


def test_a_batch_out_of_bounds_is_told_of(first_night, webhook):
    (notice,) = webhook.about(first_night.run)
    assert "needs a look" in notice
    assert "1 of 6 documents (17%) were rejected" in notice


def test_no_log_holds_a_secret(first_night, stack, webhook):
    logs = first_night.run.logs() + "".join(service.output() for service in stack.services.values())
    assert "Report: s3://" in logs
    secrets = stack.secrets | {"webhook": webhook.url.rpartition("/")[2]}
    del secrets["S3_ACCESS_KEY"]  # a name, not a password
    assert [name for name, secret in secrets.items() if secret in logs] == []


def test_a_manual_run_takes_late_and_replaced_files_and_then_a_night_is_empty(stack, inbox, webhook):
    inbox.put({"2026/03/02/a.pdf": b"", "2026/03/02/b.pdf": b"half an upload"})
    stack.docproc("run", "s3://inbox", **stack.s3.environment)
    inbox.docproc_run()

    inbox.put({"2026/03/01/late.pdf": sample("invoice-en.pdf"), "2026/03/02/b.pdf": sample("invoice-pl.pdf")})
    manual = stack.trigger()
    expected = inbox.rows_of_docproc_run()
    assert manual.outcome() == "success"
    assert manual.logical_date() is None
    assert manual.counts("published", "known", "rejected") == (2, 1, 0)
    assert inbox.rows() == expected
    assert len(expected) == 3

    empty = stack.trigger()
    assert empty.outcome() == "success"
    assert empty.counts("published", "known") == (0, 3)
    assert (empty.states("read"), empty.asset_events(), webhook.about(empty)) == (["skipped"], [], [])
    assert inbox.rows() == inbox.rows_of_docproc_run() == expected
    assert empty.xcom("report")["report"].removeprefix(f"s3://{STORE}/") in inbox.objects(STORE, "reports/")


def test_retention_waits_to_be_turned_on(stack):
    paused = {row.dag_id: row.is_paused for row in stack.airflow("SELECT dag_id, is_paused FROM dag")}
    assert paused == {
        "docproc_nightly": False,
        "docproc_backfill": False,
        "docproc_retrain": False,
        "docproc_prune": True,
    }
    assert stack.airflow("SELECT stacktrace FROM import_error") == []
