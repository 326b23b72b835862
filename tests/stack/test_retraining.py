import json
import shutil

from safetensors.numpy import load_file, save_file

from docproc.core.schema import LABELS
from docproc.core.settings import Settings
from docproc.extraction.confidence import CALIBRATION_FILE
from docproc.extraction.spans import tags_of
from docproc.storage.registry import model_folder
from docproc.storage.tracking import Registry
from docproc.training.recipes import tracked
from tests.stack.inbox import sample
from tests.stack.local_stack import GPU
from tests.unfamiliar import correction, haulage_bill


def sound(folder, _):
    shutil.copytree(model_folder("lilt-invoices"), folder, dirs_exist_ok=True)
    return {}


def damaged(folder, log):
    """It takes the buyer for the vendor, and is sure of it."""
    sound(folder, log)
    weights, calibration = (
        load_file(folder / "weights.safetensors"),
        json.loads((folder / CALIBRATION_FILE).read_text()),
    )
    vendor, customer = (tags_of(LABELS.index(name)) for name in ("vendor_name", "customer_name"))
    for rows in (weights["head.weight"], weights["head.bias"]):
        rows[vendor], rows[customer] = rows[customer].copy(), rows[vendor].copy()
    calibration["weights"]["ppocr"]["vendor_name"][0] += 20
    save_file(weights, folder / "weights.safetensors")
    (folder / CALIBRATION_FILE).write_text(json.dumps(calibration))
    return {}


def test_a_better_model_is_promoted_a_damaged_one_refused_and_a_rollback_restores(
    stack, inbox, webhook, tmp_path, request
):
    """So short a training wins or loses by chance, so the two verdicts are on models whose order is certain."""

    def others():
        return [row for row in inbox.rows() if "/others/" in row["source"]]

    def last_extractor():
        return stack.warehouse("SELECT extractor FROM runs ORDER BY run_id DESC")[0].extractor.partition("@")[0]

    def run(*flags):
        stack.docproc("run", "s3://inbox", *flags, **stack.s3.environment)

    settings = Settings(mlflow_uri=stack.mlflow_uri, home=str(tmp_path))
    worse, better = (tracked(make.__name__, "extractor", {}, settings, make)["model"] for make in (damaged, sound))
    Registry(settings).set_champion("extractor", 1)  # as MLflow's own pages do
    request.addfinalizer(lambda: Registry(settings).set_champion("extractor", None))
    bills = {f"reviewed/{seed}.pdf": haulage_bill(seed) for seed in range(14)}
    inbox.put(
        {"others/a.pdf": sample("invoice-wrong-total-en.pdf")} | {key: content for key, (content, _) in bills.items()}
    )
    run()
    before = others()
    waiting = (row for row in inbox.rows() if row not in before)
    lines = (correction(row, bills[row["source"].removeprefix("s3://inbox/")][1]) for row in waiting)
    (tmp_path / "edits.jsonl").write_text("\n".join(map(json.dumps, lines)))
    stack.docproc("review", "--apply", str(tmp_path / "edits.jsonl"), DOCPROC_CUSTOM_FIELDS="consignment")

    won = stack.trigger("docproc_retrain", challenger=better)
    assert (won.outcome(), won.xcom("compare")["objections"], won.xcom("promote")) == ("success", [], "promoted")
    assert f"{better} promoted" in webhook.about(won)[0]
    lost = stack.trigger("docproc_retrain", challenger=worse)
    run("--prefix=others", "--reprocess")
    assert (last_extractor(), others() != before) == (better, True)
    assert (lost.outcome(), lost.xcom("promote")) == ("success", "refused")

    assert f"* {better} " in stack.docproc("models", "list")
    stack.docproc("models", "rollback")
    with stack.services[GPU].held():
        again = stack.trigger("docproc_backfill", prefix="others", reprocess=True)
        again.reach("plan", "success")
        stack.docproc("models", "promote", better)
    assert again.outcome() == "success"
    assert (last_extractor(), others()) == (worse, before)

    trained = stack.trigger("docproc_retrain", showings=8)
    assert (trained.outcome(), trained.xcom("train")) == ("success", "extractor:3")
    assert {task.step for task in trained.tasks() if task.queue == "gpu"} == {"train", "compare"}
    assert Registry(settings).champion("extractor") == (2 if trained.xcom("compare")["objections"] else 3)
    assert sum(key.endswith("weights.safetensors") for key in inbox.objects("mlflow")) == 3
