"""Training runs and the registry of their models, in MLflow, which is imported nowhere else."""

import contextlib
import hashlib
import logging
import os
import time
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from mlflow import MlflowClient
from mlflow.entities import Metric, Param
from mlflow.entities.model_registry import ModelVersion, RegisteredModel
from mlflow.exceptions import MlflowException

from docproc.core.errors import DocprocError, UsageError
from docproc.core.settings import Settings
from docproc.storage.registry import model_version

EXPERIMENT, CHAMPION = "docproc", "champion"


class Version(NamedTuple):
    number: int
    made_at: datetime
    is_champion: bool
    tags: dict[str, str]


def _client(settings: Settings) -> MlflowClient:
    logging.getLogger("mlflow").setLevel(logging.WARNING)
    os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
    os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
    if not settings.mlflow_uri:
        Path(settings.home).mkdir(parents=True, exist_ok=True)
    uri = settings.mlflow_uri or f"sqlite:///{Path(settings.home).resolve() / 'mlflow.db'}"
    return MlflowClient(uri, uri)


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except MlflowException as error:
        raise DocprocError(f"MLflow failed: {error.message[:500]}") from error


class Registry:
    def __init__(self, settings: Settings) -> None:
        self._client, self._downloads = _client(settings), Path(settings.home).absolute() / "models"

    def _model(self, name: str) -> RegisteredModel | None:
        with _explained():
            return next(iter(self._client.search_registered_models(f"name = '{name}'")), None)

    def _version(self, name: str, number: str) -> ModelVersion:
        with _explained():
            found = self._client.search_model_versions(f"name = '{name}'", order_by=["version_number DESC"])
        if chosen := next((each for each in found if number in ("latest", str(each.version))), None):
            return chosen
        raise UsageError(f"The registry has no {name}:{number}. `docproc models list` shows what it has.")

    def champion(self, name: str) -> int | None:
        with _explained():
            aliases = self._client.get_registered_model(name).aliases if self._model(name) else {}
        return int(aliases[CHAMPION]) if CHAMPION in aliases else None

    def set_champion(self, name: str, number: int | None) -> None:
        with _explained():
            if number is None:
                self._client.delete_registered_model_alias(name, CHAMPION)
            else:
                self._client.set_registered_model_alias(name, CHAMPION, self._version(name, str(number)).version)

    def names(self) -> list[str]:
        with _explained():
            return sorted(model.name for model in self._client.search_registered_models())

    def versions(self, name: str) -> list[Version]:
        with _explained():
            found, champion = self._client.search_model_versions(f"name = '{name}'"), self.champion(name)
        return sorted(
            Version(number, datetime.fromtimestamp(each.creation_timestamp / 1000, UTC), number == champion, each.tags)
            for each in found
            for number in [int(each.version)]
        )

    def tag(self, name: str, number: int, **tags: str) -> None:
        with _explained():
            for key, value in tags.items():
                self._client.set_model_version_tag(name, str(number), key, value)

    def log_metrics(self, name: str, number: int, metrics: Mapping[str, float]) -> None:
        """With the run that made this version."""
        TrainingRun(self._client, str(self._version(name, str(number)).run_id)).log_metrics(metrics)

    def folder(self, name: str, number: str) -> Path:
        """A copy in the home, which appears whole or not at all."""
        found = self._version(name, number)
        folder = self._downloads / str(found.run_id) / f"{name}-{found.version}"
        if not folder.is_dir():
            folder.parent.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=folder.parent) as scratch, _explained():
                copy = Path(self._client.download_artifacts(str(found.run_id), "model", scratch))
                with contextlib.suppress(OSError):  # another process was first
                    copy.rename(folder)
        return folder


class TrainingRun:
    def __init__(self, client: MlflowClient, run_id: str) -> None:
        self._client, self.id = client, run_id

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        now = int(time.time() * 1000)
        self._client.log_batch(self.id, [Metric(name, float(value), now, step or 0) for name, value in metrics.items()])

    def register(self, folder: Path, name: str) -> str:
        """Keep a copy of the folder with the run, as the next version of the model with this name."""
        client = self._client
        client.log_artifacts(self.id, str(folder), "model")
        if not client.search_registered_models(f"name = '{name}'"):
            client.create_registered_model(name)
        run = client.get_run(self.id)
        tags = {"recipe": run.info.run_name, "hash": model_version(folder).rpartition("@")[2]}
        return f"{name}:{client.create_model_version(name, f'{run.info.artifact_uri}/model', self.id, tags).version}"


class Unlogged:
    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        pass


@contextlib.contextmanager
def training_run(settings: Settings, title: str, params: Mapping[str, object]) -> Iterator[TrainingRun]:
    """An MLflow run, which ends as FAILED if its block raises."""
    with _explained():
        client = _client(settings)
        artifacts = None if settings.mlflow_uri else (Path(settings.home).resolve() / "mlflow-artifacts").as_uri()
        experiment = client.get_experiment_by_name(EXPERIMENT)
        experiment_id = experiment.experiment_id if experiment else client.create_experiment(EXPERIMENT, artifacts)
        run_id = client.create_run(experiment_id, run_name=title, tags={"code_version": _code_version()}).info.run_id
        status = "FAILED"
        try:
            client.log_batch(run_id, params=[Param(name, str(value)) for name, value in params.items()])
            yield TrainingRun(client, run_id)
            status = "FINISHED"
        finally:
            client.set_terminated(run_id, status)


def _code_version() -> str:
    """An installed package has no commit, so its source is hashed."""
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    return f"{version('docproc')}+{hashlib.sha256(sources).hexdigest()[:12]}"
