"""Time the planning of a night with nothing new, against a bucket whose objects are all in the warehouse.

    python -m benchmarks.planning [--count 100000]

It starts SeaweedFS and PostgreSQL. The objects are empty, and their rows are written directly.
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from datetime import datetime
from http.client import HTTPConnection
from urllib.parse import quote

from sqlalchemy import Connection, insert

from docproc.core.settings import Settings
from docproc.pipeline import steps
from docproc.storage.bucket_source import list_objects
from docproc.storage.warehouse.database import Warehouse
from docproc.storage.warehouse.runs import Run, start_run
from docproc.storage.warehouse.tables import files
from tests.servers import HOST, Postgres, SeaweedFS


def fill(s3: SeaweedFS, bucket: str, count: int) -> None:
    """Through SeaweedFS's own interface, which is many times as quick as signed requests."""
    with closing(HTTPConnection(HOST, s3.ports["filer"])) as filer:
        for number in range(count):
            filer.request("PUT", quote(f"/buckets/{bucket}/scanner {number % 40}/Beleg Nº {number}.pdf"))
            filer.getresponse().read()


def make_known(source: str, settings: Settings) -> None:
    same = {"is_current": True, "arrived_at": datetime(2026, 1, 1), "page_count": 1, "ignored": 0}
    same |= {"try_again": False, "has_rejection": False, "content_hash": "0" * 64}

    def write(connection: Connection) -> None:
        run_id = start_run(connection, Run(source, 0, 0, 0, "", "{}"))
        rows = [
            {"source": file.source, "location": file.location, "size": file.size, "stamp": file.stamp}
            for file in list_objects(source, "", settings).files
        ]
        connection.execute(insert(files).values(run_id=run_id, last_run_id=run_id, **same), rows)

    with Warehouse(settings) as warehouse:
        warehouse.write(write)


def plan(source: str, settings: Settings) -> str:
    started = time.perf_counter()
    counts = steps.plan(source, settings)["counts"]
    seconds, peak_mb = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    return f"{counts['known']:,} known and {counts['new']:,} new objects: {seconds:.1f} s, {peak_mb:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--count", type=int, default=100_000)
    count = parser.parse_args().count
    # Started first, so that its peak memory is that of planning alone.
    with (
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as planner,
        tempfile.TemporaryDirectory() as home,
        Postgres() as postgres,
        SeaweedFS() as s3,
    ):
        planner.submit(int).result()
        bucket = s3.new_bucket()
        access = {
            "source_endpoint": s3.endpoint,
            "source_access_key": s3.access_key,
            "source_secret_key": s3.secret_key,
        }
        settings = Settings(home=home, warehouse=postgres.new_database(), source_region="us-east-1", **access)

        fill(s3, bucket, count)
        make_known(f"s3://{bucket}", settings)
        print(planner.submit(plan, f"s3://{bucket}", settings).result())


if __name__ == "__main__":
    main()
