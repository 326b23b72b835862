"""docproc: scanned invoices and receipts in, validated rows out."""

import importlib
import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from docproc.api import extract
    from docproc.core.record import Record
    from docproc.core.settings import Settings

__all__ = ["Record", "Settings", "extract"]

# These libraries report home unless told otherwise before their import.
os.environ.update(
    OPENVINO_TELEMETRY_OPTOUT="1",
    ORT_DISABLE_TELEMETRY="1",
    GX_ANALYTICS_ENABLED="false",
    MLFLOW_DISABLE_TELEMETRY="true",
    HF_HUB_DISABLE_TELEMETRY="1",
)


def __getattr__(name: str) -> object:
    """Loaded on first use, so that the command line starts quickly."""
    if name not in __all__:
        raise AttributeError(f"module 'docproc' has no attribute {name!r}")
    return getattr(importlib.import_module("docproc.api"), name)
