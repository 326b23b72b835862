import shutil
from datetime import timedelta

from tests.stack.compose import ROOT
from tests.stack.inbox import STORE, sample


def test_a_three_day_backfill_gives_the_rows_of_docproc_run(first_night, stack, inbox):
    """Its last day has had a scheduled run of two shards, which Airflow clears and uses again for one."""
    last = first_night.run.logical_date()
    days = [(last + timedelta(days=offset)).date() for offset in range(-3, 2)]
    names = ("quote-en.pdf", "invoice-de.pdf", "invoice-pl.pdf", "credit-note-it.pdf", "invoice-en.pdf")
    inbox.put({f"{day:%Y/%m/%d}/{name}": sample(name) for day, name in zip(days, names, strict=True)})

    runs = stack.backfill(days[1], last.isoformat())
    expected = inbox.rows_of_docproc_run(f"--since={days[1]}", f"--until={days[3]}")

    assert [run.outcome() for run in runs] == ["success"] * 3
    assert [run.counts("published", "unselected") for run in runs] == [(1, 4)] * 3
    assert inbox.rows() == expected
    assert [row["source"].rpartition("/")[2] for row in expected] == list(names[1:4])


def test_the_form_reprocesses_with_another_model_beside_a_nightly_run(stack, inbox, tmp_path):
    model = shutil.copytree(ROOT / "models/lilt-invoices", tmp_path / "retrained")
    chosen, others = "in/2026/03/02/a.pdf", ["in/2026/03/01/b.pdf", "out/2026/03/02/c.pdf"]
    inbox.put({chosen: sample("invoice-pl.pdf"), **dict.fromkeys(others, sample("letter-en.pdf"))})
    stack.docproc("run", "s3://inbox", **stack.s3.environment)
    before, pages = inbox.rows(), inbox.objects(STORE, "pages/")
    form = {"since": "2026-03-02", "until": "2026-03-02", "prefix": "in/", "model_version": str(model)}

    dry = stack.trigger("docproc_backfill", **form, reprocess=True, dry_run=True)
    assert dry.outcome() == "success"
    assert dry.xcom("plan", "run")["counts"]["new"] == 1
    assert chosen in dry.logs()
    assert len(stack.warehouse("SELECT * FROM runs")) == 1

    inbox.put({"in/2026/03/02/new.pdf": sample("invoice-de.pdf")})  # both runs may take it
    runs = stack.trigger("docproc_backfill", **form, reprocess=True), stack.trigger()
    assert [run.outcome() for run in runs] == ["success", "success"]

    rows = inbox.rows()
    assert [row for row in rows if not row["source"].endswith("new.pdf")] == before
    assert len(rows) == 4
    readings = """SELECT split_part(extractor, '@', 1) AS model, is_current
        FROM documents JOIN runs USING (run_id) WHERE documents.source = %s"""
    models = set(stack.warehouse(readings, f"s3://inbox/{chosen}"))
    assert models == {("lilt-invoices", False), ("retrained", True)}
    now = inbox.objects(STORE, "pages/")
    assert pages and all(now[key]["LastModified"] == page["LastModified"] for key, page in pages.items())  # no OCR
