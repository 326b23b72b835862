"""Readies the stack at each start: the buckets, and Airflow's tables, password and connections."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import boto3
from botocore.config import Config

INBOX, STORE, ARTIFACTS = "inbox", "docproc", "mlflow"


def make_buckets() -> None:
    s3 = boto3.client("s3", config=Config(retries={"total_max_attempts": 10}))
    existing = {bucket["Name"] for bucket in s3.list_buckets()["Buckets"]}
    for name in {INBOX, STORE, ARTIFACTS} - existing:
        s3.create_bucket(Bucket=name)


def set_password() -> None:
    """Or Airflow would make one up, and print it in its log."""
    file = Path(os.environ["AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE"])
    file.touch(0o600)
    file.write_text(json.dumps({"admin": os.environ["ADMIN_PASSWORD"]}))


def add_connections() -> None:
    """They go into Airflow's database, where they can be edited. One that is there already is left as it is."""
    connections = {
        "docproc_source": _bucket_connection(INBOX),
        "docproc_store": _bucket_connection(STORE),
        "docproc_warehouse": os.environ["WAREHOUSE_URL"],
    }
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump(connections, file)
        file.flush()
        subprocess.run(["airflow", "connections", "import", file.name], check=True)


def _bucket_connection(bucket: str) -> dict[str, object]:
    return {
        "conn_type": "aws",
        "login": os.environ["AWS_ACCESS_KEY_ID"],
        "password": os.environ["AWS_SECRET_ACCESS_KEY"],
        "extra": {"path": f"s3://{bucket}", "endpoint_url": os.environ["AWS_ENDPOINT_URL"]},
    }


if __name__ == "__main__":
    make_buckets()
    set_password()
    subprocess.run(["airflow", "db", "migrate"], check=True)
    add_connections()
