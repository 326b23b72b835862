"""Settings from Airflow's connections. What they leave out comes from the worker's DOCPROC_* and AWS_* variables."""

from airflow.sdk import Connection
from airflow.sdk.exceptions import AirflowNotFoundException

from docproc.core.config import load_settings
from docproc.core.errors import UsageError
from docproc.core.settings import Settings

SOURCE, STORE, WAREHOUSE, ALERTS = "docproc_source", "docproc_store", "docproc_warehouse", "docproc_alerts"


def find(conn_id: str) -> Connection | None:
    try:
        return Connection.get(conn_id)  # type: ignore[no-any-return]
    except AirflowNotFoundException:
        return None


def source() -> str:
    if path := _path(find(SOURCE)):
        return path
    raise UsageError(f'Give the connection {SOURCE} an extra such as {{"path": "s3://bucket/prefix"}}.')


def settings(extractor: str | None = None) -> Settings:
    store = find(STORE)
    loaded = load_settings(
        extractor=extractor,
        warehouse=_database_url(find(WAREHOUSE)),
        store=_path(store),
        **_s3_access("store", store),
        **_s3_access("source", find(SOURCE)),
    )
    # By default both lie in a worker's own home, where the other workers would not find them.
    for conn_id, name in ((STORE, "store"), (WAREHOUSE, "warehouse")):
        if getattr(loaded, name) is None:
            raise UsageError(f"The workers need one {name}: add the connection {conn_id}, or DOCPROC_{name.upper()}.")
    return loaded


def registry_settings() -> Settings:
    if (loaded := settings()).mlflow_uri is None:
        raise UsageError("The workers need one model registry: set DOCPROC_MLFLOW_URI.")
    return loaded


def _path(connection: Connection | None) -> str | None:
    return connection.extra_dejson.get("path") if connection else None


def _database_url(connection: Connection | None) -> str | None:
    from sqlalchemy import URL

    if connection is None:
        return None
    if connection.conn_type != "postgres":
        raise UsageError(f"The connection {WAREHOUSE} must be of type postgres, not {connection.conn_type}.")
    options = {name: str(value) for name, value in connection.extra_dejson.items()}
    place = (connection.host, connection.port, connection.schema)
    url = URL.create("postgresql", connection.login, connection.password, *place, options)
    return url.render_as_string(hide_password=False)


def _s3_access(role: str, connection: Connection | None) -> dict[str, str | None]:
    if connection is None or connection.conn_type != "aws":
        return {}
    from airflow.providers.amazon.aws.hooks.s3 import S3Hook

    hook = S3Hook(connection.conn_id)
    config = hook.conn_config
    access = {"endpoint": config.get_service_endpoint_url("s3"), "region": config.region_name}
    # With none of these, boto3 in the step finds the machine's own credentials, and renews them.
    if config.aws_access_key_id or config.role_arn or config.profile_name:
        keys = hook.get_credentials()
        access |= {"access_key": keys.access_key, "secret_key": keys.secret_key, "session_token": keys.token}
    return {f"{role}_{name}": value or None for name, value in access.items()}
