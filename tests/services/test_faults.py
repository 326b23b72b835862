"""`docproc run` from a bucket into PostgreSQL, while things go wrong. No row may be lost or doubled."""

import os
import resource
import signal
import subprocess

import psycopg
import pytest

from tests.servers import WAITING_WRITERS, locked_table, wait_until
from tests.shell import PROGRAM, SAMPLES, Shell

FILES = {
    "invoice.pdf": "invoice-en.pdf",
    "copy.pdf": "invoice-en.pdf",
    "scan.pdf": "invoice-fr-scan.pdf",
    "two pages.pdf": "invoice-two-pages-nl.pdf",
    "wrong.pdf": "invoice-wrong-total-en.pdf",
}


class Site(Shell):
    """A warehouse and a store of its own."""

    def __init__(self, folder, postgres, seaweedfs):
        self.url, self._s3, self._store = postgres.new_database(), seaweedfs.client, seaweedfs.new_bucket()
        super().__init__(
            folder, DOCPROC_WAREHOUSE=self.url, DOCPROC_STORE=f"s3://{self._store}", **seaweedfs.environment
        )
        (folder / "nothing").mkdir()
        self("run", "nothing")  # makes the tables

    def query(self, sql, *values):
        with psycopg.connect(self.url) as connection:
            return connection.execute(sql, values).fetchall()

    def has_stored(self, part):
        return any(part in item["Key"] for item in self._s3.list_objects_v2(Bucket=self._store).get("Contents", ()))

    def wait_for_writer(self, table):
        wait_until(lambda: self.query(WAITING_WRITERS, table), f"a write to {table}")

    def holds_once(self, records):
        return (self.json_lines("export"), self.query("SELECT count(*) FROM documents")) == (records, [(len(records),)])


@pytest.fixture(scope="module")
def inbox(seaweedfs):
    name = seaweedfs.new_bucket()
    for key, sample in FILES.items():
        seaweedfs.client.put_object(Bucket=name, Key=key, Body=(SAMPLES / sample).read_bytes())
    return f"s3://{name}"


@pytest.fixture(scope="module")
def expected(inbox, seaweedfs, tmp_path_factory):
    """Of an undisturbed run, with a folder for its store and SQLite for its warehouse."""
    shell = Shell(tmp_path_factory.mktemp("calm"), **seaweedfs.environment)
    shell("run", inbox)
    records = shell.json_lines("export")
    assert len(records) == len(FILES)
    assert {"accepted", "duplicate", "review"} == {record["status"] for record in records}
    return records


@pytest.fixture
def site(tmp_path, postgres, seaweedfs):
    return Site(tmp_path, postgres, seaweedfs)


def kill(run):
    assert run.poll() is None, run.communicate()
    os.killpg(run.pid, signal.SIGKILL)
    run.communicate()


def test_a_run_is_killed_in_each_step(site, inbox, expected):
    with locked_table(site.url, "batches"):
        with locked_table(site.url, "shards"):
            with locked_table(site.url, "runs"):
                run = site.start("run", inbox)
                site.wait_for_writer("runs")
                kill(run)
            for reached in ("pages/", ".read"):  # in the middle of read, and of understand
                run = site.start("run", inbox)
                wait_until(lambda reached=reached: site.has_stored(reached), reached)
                kill(run)
            run = site.start("run", inbox)
            site.wait_for_writer("shards")
            kill(run)
        assert site.query("SELECT id FROM documents") == []
        run = site.start("run", inbox)
        site.wait_for_writer("batches")
        kill(run)
    site("run", inbox)
    assert site.holds_once(expected)


def wait_for_message(run, text):
    assert any(text in line for line in run.stderr)


def test_a_run_waits_for_the_store_and_the_database(site, inbox, expected, postgres, seaweedfs):
    with locked_table(site.url, "shards"):
        run = site.start("run", inbox)
        wait_until(lambda: site.has_stored("pages/"), "a page")
        with seaweedfs.down():
            wait_for_message(run, "s3://")
        site.wait_for_writer("shards")
        with postgres.down():  # in the middle of a transaction
            wait_for_message(run, "warehouse")
    run.communicate()
    assert run.returncode == 0
    assert site.holds_once(expected)


def test_an_outage_that_lasts_fails_the_run_and_no_file(site, inbox, expected, seaweedfs):
    site.variables["DOCPROC_OUTAGE_WAIT_S"] = "1"
    run = site.start("run", inbox)
    wait_until(lambda: site.has_stored("pages/"), "a page")
    with seaweedfs.down():
        _, messages = run.communicate()
    assert (run.returncode, "s3://" in messages, "Traceback" in messages) == (1, True, False)
    del site.variables["DOCPROC_OUTAGE_WAIT_S"]
    site("run", inbox)
    assert site.holds_once(expected)


def test_two_runs_at_once(site, inbox, expected):
    with locked_table(site.url, "runs"):
        runs = [site.start("run", inbox, "--workers=1") for _ in range(2)]
        waiting = "SELECT pid FROM pg_locks WHERE NOT granted"
        wait_until(lambda: len(site.query(waiting)) == 2, "both to have found the same files new")
    for run in runs:
        run.communicate()
    assert [run.returncode for run in runs] == [0, 0]
    assert site.holds_once(expected)


def test_a_full_disk_fails_the_run_and_no_file(tmp_path, inbox, expected, seaweedfs):
    """A limit on the size of files stands in for it, since only root can mount a small disk."""
    shell = Shell(tmp_path, **seaweedfs.environment)
    (tmp_path / "nothing").mkdir()
    shell("run", "nothing")
    for room in (2_000, 40_000, 100_000):  # it runs out in a download, in the store, and in the warehouse
        options = {"preexec_fn": lambda room=room: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))}
        result = subprocess.run([PROGRAM, "run", inbox], **shell.options(), **options, text=True)
        assert (result.returncode, "Traceback" in result.stderr) == (1, False), result.stderr
        assert all(record["status"] != "rejected" for record in shell.json_lines("export"))
    shell("run", inbox)
    assert shell.json_lines("export") == expected
