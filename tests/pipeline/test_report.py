import os
import re
from pathlib import Path

import pytest

from docproc.pipeline.prune import prune
from docproc.storage.store import open_store
from docproc.storage.warehouse.database import Warehouse
from tests.drafts import field, file, invoice, unreadable


def night(name, sound=10, held=0, rejected=0, confidence=0.99):
    totals = [field("5.00", confidence)] * sound + [None] * held
    files = [file(f"{name}{n}", invoice(invoice_number=f"{name}-{n}", total=total)) for n, total in enumerate(totals)]
    return files + [unreadable(f"{name}-bad{n}") for n in range(rejected)]


@pytest.mark.parametrize(
    ("batch", "alerts"),
    [
        ({"sound": 9, "rejected": 1}, []),
        ({"sound": 8, "rejected": 2}, ["rejected_share"]),
        ({"sound": 4, "held": 6}, ["review_share"]),
        ({"sound": 0, "rejected": 9}, []),
    ],
    ids=str,
)
def test_shares_above_their_bounds_alert_unless_the_run_is_small(books, batch, alerts):
    report = books.report(books.run(*night("1", **batch)))
    assert [alert.code for alert in report.alerts] == alerts
    assert books.query("SELECT code FROM alerts") == [(code,) for code in alerts]


def test_confidence_is_held_against_recent_runs_of_the_same_source(new_books):
    books = new_books(min_confidence=0.5)
    nights = [("inbox", 0.99), ("inbox", 0.95), ("elsewhere", 0.7), ("inbox", 0.7)]
    reports = [
        books.report(books.run(*night(f"{number}", confidence=confidence), location=location))
        for number, (location, confidence) in enumerate(nights, 1)
    ]
    assert [[alert.code for alert in report.alerts] for report in reports] == [[], [], [], ["confidence_drift"]]
    assert "0.70, against 0.97" in reports[-1].alerts[0].message


def test_a_failed_shard_is_reported_and_keeps_no_other_out_and_may_follow_later(books):
    run_id = books.start(files=3)
    books.publish(run_id, *night("1", sound=2))
    report = books.report(run_id)
    assert (report.complete, report.counts["unpublished"], report.alerts[0].code) == (False, 1, "incomplete")
    assert len(books.records(after=0)) == 2
    books.publish(run_id, *night("2", sound=1))
    report = books.report(run_id)
    assert (report.complete, books.query("SELECT code FROM alerts"), len(books.records(after=1))) == (True, [], 1)


def test_the_page_has_the_counts_reasons_and_versions_and_a_name_stays_text(books):
    run_id = books.run(*night("1", sound=3, held=2), unreadable("<script>x</script>"), extractor="tagger@abc")
    page = Path(books.report(run_id).report).read_text()
    text = " ".join(re.sub("<[^>]+>", " ", page).split())
    for expected in ("Listed 6", "accepted 3", "All 6 on 5 pages", "review missing_field 2", "tagger@abc"):
        assert expected in text
    assert ("<script" in page, "&lt;script&gt;x" in page) == (False, True)


def test_pruning_spares_what_is_young_or_in_review_or_not_its_own(books):
    (booked, _), (held, _) = files = night("1", sound=1, held=1)
    books.run(*files)
    store = open_store(books.settings)
    old = [f"pages/v1/ab/{booked.content_hash}/1", f"shards/{'0' * 32}.read", "reports/run-000001.html"]
    spared = [f"pages/v1/ab/{held.content_hash}/1", "reports/annual.pdf", "reports/run-000002.html"]
    for key in old + spared:
        store.put(key, b"12345")
    for key in old + spared[:-1]:
        os.utime(store.location(key), (0, 0))
    with Warehouse(books.settings) as warehouse:
        for dry_run in (True, False):
            assert prune(30, store, warehouse, books.settings, dry_run=dry_run) == (3, 15)
    assert [key for key in old + spared if store.exists(key)] == spared
