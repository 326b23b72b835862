"""A fault of the store or the database is retried, and then fails the job. It is never a file's fault."""

import logging
import random
import time
from collections.abc import Callable

from docproc.core.errors import DocprocError

LOCAL_WAIT_S = 2.0  # a disk does not come back as a server does
_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.1, 5.0


class StorageError(DocprocError):
    pass


def retried[Result](
    action: Callable[[], Result],
    fault: type[Exception] | tuple[type[Exception], ...],
    failure: str,
    wait_s: float = LOCAL_WAIT_S,
    may_pass: Callable[[Exception], bool] = lambda error: True,
) -> Result:
    """Try again after ever longer pauses, until `wait_s` have passed since the first fault."""
    pause, deadline = _FIRST_PAUSE_S, None
    while True:
        try:
            return action()
        except fault as error:
            # SQLAlchemy's own message would repeat the statement and its values.
            message = f"{failure}: {' '.join(str(getattr(error, 'orig', error)).split())}"
            if not may_pass(error) or (deadline is not None and time.monotonic() >= deadline):
                raise StorageError(message) from error
            if deadline is None:
                deadline = time.monotonic() + wait_s
                if wait_s > LOCAL_WAIT_S:
                    logging.getLogger("docproc").warning("%s (trying again for %g s)", message, wait_s)
        time.sleep(pause * random.uniform(0.5, 1))  # so that workers do not all return at once
        pause = min(2 * pause, _LONGEST_PAUSE_S)
