"""How much to do at once."""

import os

from docproc.core.settings import Settings


def worker_count(settings: Settings) -> int:
    """The setting, or every core that this process may use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return settings.workers or cores or 1
