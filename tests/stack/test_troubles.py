from tests.servers import WAITING_WRITERS, locked_table
from tests.stack.inbox import STORE, sample
from tests.stack.local_stack import CPU, GPU


def lock(stack, table):
    return locked_table(stack.postgres.url("warehouse"), table)


def wait_for_writer(stack, table):
    stack.wait(lambda: stack.warehouse(WAITING_WRITERS, table), f"a write to {table}")


def wait_for_process(stack, worker, module):
    stack.wait(lambda: any(module in line for line in stack.services[worker].descendants()), module)


def test_a_worker_is_killed_in_each_step(stack, inbox, webhook):
    stack.docproc("run", "s3://inbox", **stack.s3.environment)  # makes the tables
    inbox.put({"scan.pdf": sample("invoice-fr-scan.pdf"), "invoice.pdf": sample("invoice-en.pdf")})
    expected = inbox.rows_of_docproc_run()

    with lock(stack, "batches"):
        with lock(stack, "shards"):
            with lock(stack, "runs"):
                run = stack.trigger()
                wait_for_writer(stack, "runs")
                stack.kill(CPU)
            wait_for_process(stack, CPU, "decoder_process")
            stack.kill(CPU)
            wait_for_process(stack, GPU, "model_workers")
            stack.kill(GPU)
            wait_for_writer(stack, "shards")
            stack.kill(CPU)
            assert stack.warehouse("SELECT id FROM documents") == []
        wait_for_writer(stack, "batches")
        stack.kill(CPU)

    assert run.outcome() == "success"
    repeated = {task.step for task in run.tasks() if task.try_number > 1}
    assert repeated >= {"plan", "read", "understand", "publish", "report"}
    assert inbox.rows() == expected
    assert len(stack.warehouse("SELECT id FROM documents")) == len(expected) == 2
    assert webhook.about(run) == []


def test_a_failed_shard_keeps_no_other_out_and_the_next_run_mends_it_through_an_outage(stack, inbox, webhook):
    inbox.put({"a.pdf": sample("invoice-de.pdf"), "b.pdf": sample("invoice-en.pdf")})
    with stack.services[GPU].held():
        run = stack.trigger(shard_pages=1)
        expected = inbox.rows_of_docproc_run()
        run.reach("read", "success", "success")
        stack.s3.client.put_object(Bucket=STORE, Key=f"{run.xcom('plan')[0]}.read", Body=b"damaged")

    assert run.outcome() == "failed"
    assert run.states("publish") == ["upstream_failed", "success"]
    assert (run.states("report"), run.asset_events()) == (["success"], [])
    assert inbox.rows() in (expected[:1], expected[1:])
    (notice,) = stack.wait(lambda: webhook.about(run), "the notice")
    assert "1 of 2 files were not published" in notice

    with lock(stack, "runs"):
        mending = stack.trigger()
        wait_for_writer(stack, "runs")
        stack.stop_postgres()
    with stack.s3.down():
        stack.postgres.start()
        stack.wait(lambda: "trying again" in mending.logs().partition("s3://docproc")[2], "a step to miss the store")
    assert mending.outcome() == "success"
    assert inbox.rows() == expected
    assert len(stack.warehouse("SELECT id FROM documents")) == 2


def test_a_mistake_in_the_form_fails_at_once_and_is_told_of(stack, inbox, webhook):
    run = stack.trigger(reproces=True)
    assert run.outcome() == "failed"
    assert [task.try_number for task in run.tasks() if task.step == "plan"] == [1]
    assert "cannot have reproces" in run.logs()
    (notice,) = stack.wait(lambda: webhook.about(run), "the notice")
    assert "The task plan failed" in notice


def test_a_night_with_no_worker_times_out_and_is_told_of(stack, inbox, webhook):
    with stack.services[CPU].held():
        run = stack.trigger()
        run.reach("plan", "queued")
        stack.airflow("UPDATE dag_run SET start_date = start_date - interval '1 day' WHERE run_id = %s", run.id)
        assert run.outcome() == "failed"
        (notice,) = stack.wait(lambda: webhook.about(run), "the notice")
    assert "timed out" in notice
