import pytest

from docproc.core.errors import UsageError
from docproc.core.settings import Settings
from docproc.storage.registry import model_folder, model_version
from docproc.storage.tracking import MlflowClient, training_run


@pytest.fixture
def model(tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/weights.safetensors").write_bytes(b"1")
    return tmp_path / "mine"


def test_a_model_is_shipped_or_a_folder(model):
    assert (model_folder("page-classifier") / "recipe.toml").is_file()
    assert model_folder(str(model)) == model
    with pytest.raises(UsageError, match="page-classifier"):
        model_folder("no-such-model")


def test_the_version_follows_the_weights_and_not_the_card(model):
    before = model_version(model)
    (model / "README.md").write_text("A card")
    assert model_version(model) == before
    (model / "weights.safetensors").write_bytes(b"2")
    assert model_version(model) != before


def test_training_runs_are_logged_with_their_models_and_their_failures(tmp_path, model):
    settings = Settings(home=str(tmp_path / "home"))
    with training_run(settings, "tiny", {"epochs": 2}) as good:
        good.log_metrics({"f1": 0.5}, step=1)
        assert good.register(model, "tiny") == "tiny:1"
    with pytest.raises(ZeroDivisionError), training_run(settings, "tiny", {}) as bad:
        bad.log_metrics({"f1": 1 / 0})

    uri = f"sqlite:///{tmp_path}/home/mlflow.db"
    client = MlflowClient(uri, uri)
    logged = client.get_run(good.id)
    assert (logged.info.status, logged.data.params, logged.data.metrics) == ("FINISHED", {"epochs": "2"}, {"f1": 0.5})
    assert client.get_run(bad.id).info.status == "FAILED"
    assert client.get_model_version("tiny", "1").tags["hash"] == model_version(model).partition("@")[2]
    assert len(list((tmp_path / "home").rglob("weights.safetensors"))) == 1
