"""A bucket of any S3-compatible server. boto3 is imported nowhere else."""

import functools
import shutil
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

import boto3
from botocore import exceptions
from botocore.config import Config
from msgspec import Struct
from urllib3.exceptions import HTTPError

from docproc.core.errors import UsageError
from docproc.core.settings import Settings
from docproc.storage.faults import retried

_NETWORK_FAULTS = (exceptions.ConnectionError, exceptions.HTTPClientError, exceptions.IncompleteReadError, HTTPError)
_FAULTS = (exceptions.BotoCoreError, exceptions.ClientError, HTTPError, OSError)
_PASSING_CODES = ("RequestTimeout", "SlowDown", "Throttling", "OperationAborted")
# What one object may answer while the bucket is sound.
_UNAVAILABLE = {
    "NoSuchKey": "it no longer exists",
    "AccessDenied": "access is denied",
    "InvalidObjectState": "it is in archive storage",
}
_CREATING_CLIENT = threading.Lock()


class StoredObject(NamedTuple):
    key: str
    size: int
    modified_s: int
    etag: str = ""


class ObjectUnavailableError(Exception):
    pass


class _Access(Struct, frozen=True):
    """boto3 finds its own value for each that is None."""

    endpoint: str | None
    region: str | None
    access_key: str | None
    secret_key: str | None
    session_token: str | None

    def __repr__(self) -> str:
        return "<credentials>"


def split_url(url: str) -> tuple[str, str]:
    """The bucket and the key. As in AWS's own tools, nothing in it is escaped."""
    bucket, _, key = url[len("s3://") :].partition("/")
    if not bucket or ":" in bucket or "@" in bucket:
        raise UsageError("Write a bucket like s3://bucket/prefix; its endpoint and keys are settings of their own")
    return bucket, key


class Bucket:
    """Safe to share between threads, and to send to another process."""

    def __init__(self, name: str, settings: Settings, role: Literal["source", "store"]) -> None:
        self.name = name
        self._access = _Access(*(getattr(settings, f"{role}_{part}") for part in _Access.__struct_fields__))
        self._wait_s = settings.outage_wait_s

    def objects(self, prefix: str) -> Iterator[StoredObject]:
        """In no order that all servers agree on. A fault costs only the page that it met."""
        position: dict[str, str] = {}
        while True:
            page = self._call("list", lambda s3: s3.list_objects_v2(Bucket=self.name, Prefix=prefix, **position))
            for item in page.get("Contents", ()):
                yield _described(item["Key"], item["Size"], item)
            if not page.get("IsTruncated"):
                return
            position["ContinuationToken"] = page["NextContinuationToken"]

    def find(self, key: str) -> StoredObject | None:
        def head(s3: Any) -> StoredObject | None:  # noqa: ANN401
            try:
                reply = s3.head_object(Bucket=self.name, Key=key)
            except exceptions.ClientError as error:
                if _status(error) == 404:
                    return None
                raise
            return _described(key, reply["ContentLength"], reply)

        return self._call("read from", head)

    def download(self, key: str, path: Path, most_bytes: int) -> StoredObject:
        """One request, so the bytes are those of the version that is returned. A larger object is not fetched."""

        def fetch(s3: Any) -> StoredObject:  # noqa: ANN401
            try:
                reply = s3.get_object(Bucket=self.name, Key=key)
            except exceptions.ClientError as error:
                if cause := _UNAVAILABLE.get(error.response["Error"].get("Code")):
                    raise ObjectUnavailableError(cause) from None
                raise
            try:
                if reply["ContentLength"] <= most_bytes:
                    with path.open("wb") as file:
                        shutil.copyfileobj(reply["Body"], file)
            finally:
                reply["Body"].close()
            return _described(key, reply["ContentLength"], reply)

        return self._call("download from", fetch)

    def get(self, key: str) -> bytes:
        return self._call("read from", lambda s3: bytes(s3.get_object(Bucket=self.name, Key=key)["Body"].read()))

    def put(self, key: str, data: bytes, content_type: str) -> None:
        self._call("write to", lambda s3: s3.put_object(Bucket=self.name, Key=key, Body=data, ContentType=content_type))

    def delete(self, key: str) -> None:
        self._call("delete from", lambda s3: s3.delete_object(Bucket=self.name, Key=key))

    def _call[Result](self, verb: str, request: Callable[[Any], Result]) -> Result:
        def attempt() -> Result:
            with _CREATING_CLIENT:
                client = _client(self._access)
            return request(client)

        return retried(attempt, _FAULTS, f"Cannot {verb} s3://{self.name}", self._wait_s, _may_pass)


@functools.lru_cache(maxsize=4)
def _client(access: _Access) -> Any:  # noqa: ANN401
    config = Config(
        retries={"total_max_attempts": 1},  # `retried` does it, and covers a body that breaks off too
        connect_timeout=10,
        max_pool_connections=64,
        # Many compatible servers refuse the checksums that AWS added.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )
    session = boto3.Session(access.access_key, access.secret_key, access.session_token, access.region)
    try:
        return session.client("s3", endpoint_url=access.endpoint, config=config)
    except ValueError:
        raise UsageError("An S3 endpoint must be a URL, such as http://127.0.0.1:8333") from None


def _described(key: str, size: int, reply: dict[str, Any]) -> StoredObject:
    return StoredObject(key, size, max(int(reply["LastModified"].timestamp()), 0), reply.get("ETag", "").strip('"'))


def _status(error: exceptions.ClientError) -> int:
    return int(error.response["ResponseMetadata"]["HTTPStatusCode"])


def _may_pass(error: Exception) -> bool:
    if isinstance(error, exceptions.ClientError):
        return _status(error) >= 500 or _status(error) == 429 or error.response["Error"].get("Code") in _PASSING_CODES
    return isinstance(error, _NETWORK_FAULTS)
