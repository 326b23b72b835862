"""Time a night on Airflow against `docproc run`, and a backfill against that night; or count a night of many objects.

    python -m benchmarks.nightly scans FOLDER [--pages 500] [--model NAME]
    python -m benchmarks.nightly objects [--count 2500]

It starts the stack of `make test-stack`, with the settings of docker-compose.yml. FOLDER holds images of one page each.
`docproc run` reads the same bucket into its own folder and SQLite, before Airflow starts. The backfill's model is a
copy of the default one under a new name, which costs what a retrained one does, unless --model names another.
"""

import argparse
import contextlib
import io
import shutil
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import psutil
from reportlab.pdfgen.canvas import Canvas

from benchmarks.throughput import SUFFIXES
from docproc.storage.registry import ROLES, model_folder
from tests.stack.inbox import STORE, Inbox
from tests.stack.local_stack import Stack

_MOST_SECONDS = 4 * 3600


def scans(stack: Stack, inbox: Inbox, options: argparse.Namespace) -> None:
    paths = sorted(path for path in options.folder.rglob("*") if path.suffix.lower() in SUFFIXES)[: options.pages]
    files = {f"{number}{path.suffix}": path.read_bytes() for number, path in enumerate(paths)}
    model = options.model or shutil.copytree(model_folder(ROLES["extractor"]), stack.folder / "retrained")
    # Untimed, so that neither side pays for a download or a cold disk.
    stack.docproc("extract", paths[0].resolve(), "--extractor", model)

    inbox.put(files)
    with measured(stack, "docproc run") as local:
        inbox.docproc_run()
    expected = inbox.rows_of_docproc_run()
    inbox.clear()

    start(stack)
    inbox.put(files)
    night = run_on_airflow(stack, "docproc_nightly")
    if inbox.rows() != expected:
        sys.exit("Airflow's rows are not those of docproc run.")
    stored = sum(item["Size"] for item in inbox.objects(STORE).values())
    tables = stack.warehouse("SELECT sum(pg_total_relation_size(relid)) AS size FROM pg_stat_user_tables")[0].size
    backfill = run_on_airflow(stack, "docproc_backfill", reprocess=True, model_version=str(model))

    pages = sum(len(row["pages"]) for row in expected)
    print(f"\n{pages} pages. Bytes a page: {stored // pages:,} in the store, {tables // pages:,} in the tables.")
    print(f"Airflow takes {night / local['seconds']:.2f} times as long as docproc run, and gives the same rows.")
    print(f"The backfill is {night / backfill:.2f} times as fast as the first pass.")


def objects(stack: Stack, inbox: Inbox, options: argparse.Namespace) -> None:
    start(stack)
    files = {f"scanner {number % 7}/Beleg Nº {number}.pdf": tiny_pdf(number) for number in range(options.count)}
    inbox.put(files)
    run_on_airflow(stack, "docproc_nightly")
    arrived = Counter(row["source"].removeprefix("s3://inbox/") for row in inbox.rows() if row["pages"] == [1])
    print(f"\n{len(arrived):,} of {len(files):,} objects arrived, in {arrived.total():,} rows.")
    if arrived != Counter(files.keys()):
        sys.exit("Rows were lost or doubled.")


def tiny_pdf(number: int) -> bytes:
    file = io.BytesIO()
    canvas = Canvas(file, pagesize=(200, 60))
    canvas.drawString(10, 30, f"A short note, number {number}")
    canvas.save()
    return file.getvalue()


def start(stack: Stack) -> None:
    """Its first scheduled run finds an empty inbox."""
    stack.start()
    stack.wait(lambda: stack.runs("scheduled"), "the scheduled run")[0].outcome()


def run_on_airflow(stack: Stack, dag_id: str, **conf: object) -> float:
    with measured(stack, dag_id) as taken:
        run = stack.trigger(dag_id, **conf)
        if run.outcome(_MOST_SECONDS) != "success":
            sys.exit(f"{run.logs()[-5000:]}\nThe run failed.")
    tasks = sorted(run.tasks(), key=lambda task: task.start_date)
    for task in tasks:
        begun = (task.start_date - tasks[0].start_date).total_seconds()
        print(f"  {task.step:<12} began at {begun:6.1f} s and took {task.duration:6.1f} s, in try {task.try_number}")
    return taken["seconds"]


@contextlib.contextmanager
def measured(stack: Stack, name: str) -> Iterator[dict[str, float]]:
    taken: dict[str, float] = {}
    before, started = cpu_seconds(stack), time.perf_counter()
    yield taken
    taken["seconds"] = time.perf_counter() - started
    used = ", ".join(f"{part} {seconds:.1f}" for part, seconds in (cpu_seconds(stack) - before).most_common())
    print(f"{name}: {taken['seconds']:.1f} s. CPU seconds: {used}", flush=True)


def cpu_seconds(stack: Stack) -> Counter[str]:
    """Of each service, with the processes that it started. `commands` are those that this script waited for."""
    used = Counter({"commands": sum(psutil.Process().cpu_times()[2:4]), "benchmark": time.process_time()})
    for name, server in {**stack.services, "postgres": stack.postgres, "seaweedfs": stack.s3}.items():
        if server.process:
            parent = psutil.Process(server.process.pid)
            for process in (parent, *parent.children(recursive=True)):
                with contextlib.suppress(psutil.NoSuchProcess):
                    used[name] += sum(process.cpu_times()[:4])
    return used


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    command = commands.add_parser("scans")
    command.set_defaults(benchmark=scans)
    command.add_argument("folder", type=Path)
    command.add_argument("--pages", type=int, default=500, help="the most pages to use")
    command.add_argument("--model", help="the backfill's extractor")
    command = commands.add_parser("objects")
    command.set_defaults(benchmark=objects)
    command.add_argument("--count", type=int, default=2500)
    options = parser.parse_args()
    with Stack() as stack:
        options.benchmark(stack, Inbox(stack, stack.folder / "local"), options)


if __name__ == "__main__":
    main()
