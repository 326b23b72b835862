"""A fault of the store or the database is retried, and then fails the job. It is never a file's fault."""

import time
from collections.abc import Callable
from typing import TypeVar

from docproc.core.errors import DocprocError

_PAUSES_S = (0.1, 0.4, 1.5)

Result = TypeVar("Result")


class StorageError(DocprocError):
    pass


def retried(action: Callable[[], Result], fault: type[Exception], failure: str) -> Result:
    for pause in _PAUSES_S:
        try:
            return action()
        except fault:
            time.sleep(pause)
    try:
        return action()
    except fault as error:
        # SQLAlchemy's own message would repeat the statement and its values.
        raise StorageError(f"{failure}: {getattr(error, 'orig', error)}") from error
