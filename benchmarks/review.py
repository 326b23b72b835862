"""From pressing Enter until the next document's page and fields show in Chromium, with a large warehouse.

    python -m benchmarks.review [--count 100000] [--picture FILE]

The samples are read for real. Their rows are then copied under other numbers and dates, a third of them in review.
"""

import argparse
import random
import shutil
import statistics
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

from sqlalchemy import Connection, insert, select

from docproc.core.settings import Settings
from docproc.storage.warehouse import tables
from docproc.storage.warehouse.database import Warehouse
from tests.review.browser import chromium, review_server
from tests.shell import SAMPLES, Shell

_TIMED = """async () => {
  const panel = document.getElementById("panel"), before = panel.dataset.id, started = performance.now();
  document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
  do await new Promise(requestAnimationFrame);
  while (panel.dataset.id === before && performance.now() - started < 9000);
  if (panel.dataset.id === before) throw new Error(document.getElementById("notice").innerText + panel.innerText);
  return performance.now() - started;
}"""


def multiply(connection: Connection, count: int) -> None:
    def rows(table: tables.Table) -> list[dict]:
        return [row._asdict() for row in connection.execute(select(table))]

    rng, files = random.Random(0), {row["file_key"]: row for row in rows(tables.files)}
    bills = [row for row in rows(tables.documents) if (row["status"], row["type"]) == ("accepted", "invoice")]
    parts = {table: rows(table) for table in (tables.fields, tables.line_items, tables.taxes)}
    for start in range(1000, 1000 + count, 5000):
        new: dict[tables.Table, list[dict]] = {t: [] for t in (tables.files, tables.documents, *parts, tables.reasons)}
        for key in range(start, min(start + 5000, 1000 + count)):
            bill, day, waits = (
                rng.choice(bills),
                datetime.now() + timedelta(key * 360 // count),
                rng.random() < 1 / 3,
            )
            place = {"file_key": key, "source": f"inbox/{key}.pdf"}
            # Under a hash of its own, or each would be a copy. The pages are found through links.
            content = {
                "content_hash": f"{files[bill['file_key']]['content_hash']}-{key}",
                "location": f"/inbox/{key}.pdf",
            }
            new[tables.files].append(files[bill["file_key"]] | place | content | {"arrived_at": day})
            own = {"document_key": key, "id": f"{key:032x}", "number_key": f"v/{key}", "amount_key": f"d/{key}"}
            held = {"status": "review", "own_status": "review", "booked_in_change": None} if waits else {}
            new[tables.documents].append(bill | place | own | held | {"issue_date": day.date()})
            for table, all_parts in parts.items():
                for part in (part for part in all_parts if part["document_key"] == bill["document_key"]):
                    number = {"value": f"N-{key}"} if part.get("name") == "invoice_number" else {}
                    new[table].append(part | number | {"document_key": key})
            doubt = {
                "code": "doubtful_cut",
                "message": "It may go on overleaf",
                "is_warning": False,
                "overridden": False,
            }
            new[tables.reasons] += [{"document_key": key, "position": 1, **doubt}] * waits
        for table, made in new.items():
            connection.execute(insert(table), made)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--count", type=int, default=100_000)
    parser.add_argument("--picture", type=Path, help="save a screenshot of the samples' queue")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        docproc, page = Shell(Path(scratch)), browser.new_page()
        shutil.copytree(SAMPLES, docproc.folder / "samples")
        docproc("run", "samples")
        with review_server(docproc) as address, Warehouse(Settings(home=str(docproc.home))) as warehouse:
            if options.picture:
                page.goto(address)
                page.fill("#person", "accounts")
                page.select_option("[name=status]", "")
                page.wait_for_timeout(1000)
                page.get_by_title("samples/invoice-wrong-total-en.pdf").first.click()
                page.wait_for_timeout(1500)
                page.screenshot(path=options.picture)
                page.goto("about:blank")
            warehouse.write(lambda connection: multiply(connection, options.count))
            for folder in list(docproc.home.glob("store/pages/**/" + "?" * 64)):
                for key in range(1000, 2000):
                    folder.with_name(f"{folder.name}-{key}").symlink_to(folder)
            started = time.perf_counter()
            page.goto(address)
            page.wait_for_selector("#panel[data-id]")
            print(f"The first document: {time.perf_counter() - started:.2f} s. In review: {page.inner_text('#count')}.")
            times = []
            for _ in range(min(100, options.count // 5)):
                page.wait_for_timeout(300)  # a glance at the document
                assert page.locator(".sheet img").count()
                times.append(page.evaluate(_TIMED))
            middle, high = statistics.median(times), statistics.quantiles(times, n=20)[-1]
            print(f"Accept and show the next: median {middle:.0f} ms, 95th percentile {high:.0f} ms")
            for name, action, done in (
                ("A search", lambda: page.fill("[name=search]", "no such vendor"), "#count:text-is('0 documents')"),
                ("The overview", lambda: page.click("#show-overview"), "figure"),
            ):
                started = time.perf_counter()
                action()
                page.wait_for_selector(done)
                print(f"{name}: {time.perf_counter() - started:.2f} s")
            if options.picture:
                page.screenshot(path=options.picture.with_stem("overview"))


if __name__ == "__main__":
    main()
