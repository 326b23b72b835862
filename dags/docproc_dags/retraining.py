"""The tasks of the retraining DAG."""

import logging
from datetime import timedelta
from typing import Any

from airflow.sdk import Param, get_current_context, task
from airflow.sdk.exceptions import AirflowSkipException

from docproc.core.settings import SHOWINGS
from docproc_dags import connections, notices
from docproc_dags.tasks import no_retry_of_usage_errors

_log = logging.getLogger(__name__)
_EACH: dict[str, Any] = {"execution_timeout": timedelta(hours=6), "on_failure_callback": notices.run_failed}


def params() -> dict[str, Param]:
    return {
        "role": Param("extractor", enum=["extractor", "classifier", "long_classifier"], title="Model"),
        "showings": Param(SHOWINGS, "Of corrected documents, in all.", type="integer", minimum=8, title="Showings"),
        "challenger": Param(
            None,
            "A version such as extractor:3, to judge with no training.",
            type=["null", "string"],
            title="Challenger",
        ),
    }


def wire() -> None:
    dataset = snapshot()
    promote(compare(train(dataset), dataset))  # type: ignore[arg-type]


@task(queue="cpu", **_EACH)
@no_retry_of_usage_errors()
def snapshot() -> str:
    from docproc.training.retraining.snapshot import take

    return take(connections.registry_settings())


@task(queue="gpu", **_EACH)
@no_retry_of_usage_errors()
def train(dataset: str) -> str:
    from docproc.training.retraining import steps

    given = get_current_context()["params"]
    try:
        return given["challenger"] or steps.train(
            given["role"], dataset, connections.registry_settings(), given["showings"]
        )
    except steps.NothingToLearnError as error:
        raise AirflowSkipException(str(error)) from None


@task(queue="gpu", multiple_outputs=False, **_EACH)
@no_retry_of_usage_errors()
def compare(challenger: str, dataset: str) -> dict[str, Any]:
    from docproc.training.retraining import steps

    return steps.compare(challenger, dataset, connections.registry_settings())


@task(queue="cpu", **_EACH)
@no_retry_of_usage_errors()
def promote(comparison: dict[str, Any]) -> str:
    from docproc.training.retraining import steps

    outcome, name = steps.conclude(comparison, connections.registry_settings()), comparison["challenger"]
    _log.info("%s: %s", outcome, comparison)
    counts = f"{comparison['challenger.mistakes']} mistakes against the champion's {comparison['champion.mistakes']}"
    advice = [f"To approve it: docproc models promote {name}"] if outcome == "awaits approval" else []
    notices.send(get_current_context(), f"{name} {outcome}", "\n".join([counts, *comparison["objections"], *advice]))
    return outcome
