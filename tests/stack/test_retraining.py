import json
import shutil

import numpy as np
from safetensors.numpy import load_file, save_file

from docproc.core.settings import Settings
from docproc.storage.registry import model_folder
from docproc.training.recipes import tracked
from tests.stack.local_stack import GPU
from tests.unfamiliar import correction, haulage_bill


def damage(folder, _):
    shutil.copytree(model_folder("lilt-invoices"), folder, dirs_exist_ok=True)
    weights = load_file(folder / "weights.safetensors")
    save_file(weights | {"head.weight": np.roll(weights["head.weight"], 4, axis=0)}, folder / "weights.safetensors")
    return {}


def test_a_better_model_is_promoted_a_damaged_one_refused_and_a_rollback_restores(stack, inbox, webhook, tmp_path):
    def others():
        return [row for row in inbox.rows() if "/others/" in row["source"]]

    def last_extractor():
        return stack.warehouse("SELECT extractor FROM runs ORDER BY run_id DESC")[0].extractor.partition("@")[0]

    bills = {f"{'reviewed' if seed < 24 else 'others'}/{seed}.pdf": haulage_bill(seed) for seed in range(27)}
    inbox.put({key: content for key, (content, _) in bills.items()})
    stack.docproc("run", "s3://inbox", **stack.s3.environment)
    before = others()
    lines = [
        json.dumps(correction(row, bills[row["source"].removeprefix("s3://inbox/")][1]))
        for row in inbox.rows()
        if row not in before
    ]
    (tmp_path / "edits.jsonl").write_text("\n".join(lines))
    stack.docproc("review", "--apply", str(tmp_path / "edits.jsonl"), DOCPROC_CUSTOM_FIELDS="consignment")

    better = stack.trigger("docproc_retrain", showings=60)
    assert better.outcome() == "success", better.logs()
    assert better.xcom("promote") == "promoted", better.xcom("compare")
    assert {task.step for task in better.tasks() if task.queue == "gpu"} == {"train", "compare"}
    assert "extractor:1 promoted" in webhook.about(better)[0]
    assert any(key.endswith("weights.safetensors") for key in inbox.objects("mlflow"))
    stack.docproc("run", "s3://inbox", "--prefix=others", "--reprocess", **stack.s3.environment)
    assert (last_extractor(), others() != before) == ("extractor:1", True)

    damaged = tracked("damaged", "extractor", {}, Settings(mlflow_uri=stack.mlflow_uri), damage)["model"]
    worse = stack.trigger("docproc_retrain", challenger=damaged)
    assert (worse.outcome(), worse.xcom("promote")) == ("success", "refused")
    assert "* extractor:1 " in stack.docproc("models", "list")

    stack.docproc("models", "rollback")
    with stack.services[GPU].held():
        run = stack.trigger("docproc_backfill", prefix="others", reprocess=True)
        run.reach("plan", "success")
        stack.docproc("models", "promote", "extractor:1")
    assert run.outcome() == "success"
    assert (last_extractor(), others()) == ("lilt-invoices", before)
    stack.docproc("models", "rollback")
