"""Training runs and their models in MLflow, which is imported nowhere else."""

import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import Metric, Param

from docproc.core.settings import Settings
from docproc.storage.registry import model_version

EXPERIMENT = "docproc"


class TrainingRun:
    def __init__(self, client: MlflowClient, run_id: str, recipe_name: str) -> None:
        self._client = client
        self._recipe_name = recipe_name
        self.id = run_id

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        now = int(time.time() * 1000)
        self._client.log_batch(self.id, [Metric(name, float(value), now, step or 0) for name, value in metrics.items()])

    def log_model(self, folder: Path) -> None:
        """Keep a copy of the folder with the run, as the next version of the model named after the recipe."""
        client, name = self._client, self._recipe_name
        client.log_artifacts(self.id, str(folder), "model")
        if not client.search_registered_models(f"name = '{name}'"):
            client.create_registered_model(name)
        source = f"{client.get_run(self.id).info.artifact_uri}/model"
        client.create_model_version(name, source, self.id, tags={"docproc.version": model_version(folder)})


@contextmanager
def training_run(settings: Settings, recipe_name: str, params: Mapping[str, object]) -> Iterator[TrainingRun]:
    """An MLflow run, which ends as FAILED if its block raises."""
    logging.getLogger("mlflow").setLevel(logging.WARNING)
    if settings.mlflow_uri:
        uri, artifacts = settings.mlflow_uri, None
    else:
        home = Path(settings.home).resolve()
        home.mkdir(parents=True, exist_ok=True)
        uri, artifacts = f"sqlite:///{home / 'mlflow.db'}", (home / "mlflow-artifacts").as_uri()
    client = MlflowClient(uri, uri)
    experiment = client.get_experiment_by_name(EXPERIMENT)
    experiment_id = experiment.experiment_id if experiment else client.create_experiment(EXPERIMENT, artifacts)
    run_id = client.create_run(experiment_id, run_name=recipe_name).info.run_id
    status = "FAILED"
    try:
        client.log_batch(run_id, params=[Param(name, str(value)) for name, value in params.items()])
        yield TrainingRun(client, run_id, recipe_name)
        status = "FINISHED"
    finally:
        client.set_terminated(run_id, status)
