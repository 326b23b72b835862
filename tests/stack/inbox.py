"""The stack's inbox, and the rows that Airflow and `docproc run` each make of it."""

import json

from tests.stack.compose import ROOT

INBOX, STORE = "inbox", "docproc"


def sample(name):
    return (ROOT / "samples" / name).read_bytes()


class Inbox:
    def __init__(self, stack, folder):
        self._stack, self._s3 = stack, stack.s3.client
        # `docproc run` shares only the inbox with Airflow.
        self._apart = {
            "DOCPROC_HOME": str(folder),
            "DOCPROC_WAREHOUSE": "",
            "DOCPROC_STORE": "",
            "DOCPROC_MLFLOW_URI": "",
        }
        self._apart |= stack.s3.environment

    def put(self, files):
        for key, content in files.items():
            self._s3.put_object(Bucket=INBOX, Key=key, Body=content)

    def objects(self, bucket, prefix=""):
        pages = self._s3.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
        return {item["Key"]: item for page in pages for item in page.get("Contents", ())}

    def clear(self):
        for bucket in (INBOX, STORE):
            for key in self.objects(bucket):
                self._s3.delete_object(Bucket=bucket, Key=key)
        self._stack.warehouse("DROP SCHEMA public CASCADE")
        self._stack.warehouse("CREATE SCHEMA public AUTHORIZATION warehouse")

    def rows(self):
        return _records(self._stack.docproc("export"))

    def docproc_run(self, *flags):
        self._stack.docproc("run", f"s3://{INBOX}", *flags, **self._apart)

    def rows_of_docproc_run(self, *flags):
        self.docproc_run(*flags)
        return _records(self._stack.docproc("export", **self._apart))


def _records(export):
    return sorted(map(json.loads, export.splitlines()), key=lambda record: (record["source"], record["id"]))
