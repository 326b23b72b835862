import json
import os
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from tests.servers import HOST
from tests.stack.inbox import Inbox, sample
from tests.stack.local_stack import Stack

# The default, midnight, unless a second night might fall due while the tests run.
_SCHEDULE = "0 12 * * *" if datetime.now(UTC).hour == 23 else ""


@pytest.fixture(scope="session")
def webhook():
    texts = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            texts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["text"])
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer((HOST, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://{HOST}:{server.server_port}/hooks/{os.urandom(8).hex()}"
        yield SimpleNamespace(url=url, about=lambda run: [text for text in texts if f": {run.id}\n" in text])
        server.shutdown()


@pytest.fixture(scope="session")
def first_night(webhook, tmp_path_factory):
    """Airflow starts with files in the inbox, and its scheduled run comes by itself."""
    with Stack(
        AIRFLOW__DOCPROC__SCHEDULE=_SCHEDULE,
        AIRFLOW__DOCPROC__SHARD_PAGES="4",
        AIRFLOW__DOCPROC__RETRY_DELAY_S="0",
        AIRFLOW__SCHEDULER__TASK_INSTANCE_HEARTBEAT_TIMEOUT_DETECTION_INTERVAL="1",
        AIRFLOW__SCHEDULER__ORPHANED_TASKS_CHECK_INTERVAL="30",
        DOCPROC_ALERT_MIN_DOCUMENTS="6",
    ) as stack:
        inbox = Inbox(stack, tmp_path_factory.mktemp("reference"))
        inbox.put(
            {
                "März 2026/reçu n° 1 + copie.jpg": sample("receipt-en-scan.jpg"),
                "invoice.pdf": sample("invoice-en.pdf"),
                "invoice again.pdf": sample("invoice-en.pdf"),
                "two pages.pdf": sample("invoice-two-pages-nl.pdf"),
                "letter.pdf": sample("letter-en.pdf"),
                "empty.pdf": b"",
            }
        )
        stack.start(docproc_alerts={"conn_type": "http", "host": webhook.url})
        (run,) = stack.wait(lambda: stack.runs("scheduled"), "the scheduled run")
        expected = inbox.rows_of_docproc_run()
        run.outcome()
        yield SimpleNamespace(stack=stack, run=run, rows=inbox.rows(), expected=expected, tasks=run.tasks())


@pytest.fixture
def stack(first_night):
    return first_night.stack


@pytest.fixture
def inbox(stack, tmp_path):
    """An empty inbox, store and warehouse."""
    active = "SELECT run_id FROM dag_run WHERE state IN ('queued', 'running')"
    stack.wait(lambda: not stack.airflow(active), "the runs of an earlier test to end")
    inbox = Inbox(stack, tmp_path)
    inbox.clear()
    return inbox
