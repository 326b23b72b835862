"""Puts every pretrained model that the shipped ones need in the Hugging Face cache, for an image that runs offline."""

import sys

from docproc.core.config import load_settings
from docproc.pipeline.models import load_models
from docproc.pipeline.shard import pin
from docproc.storage.registry import SHIPPED_MODELS

if __name__ == "__main__":
    for extractor in SHIPPED_MODELS.glob("*-invoices"):
        settings = load_settings(extractor=extractor.name, device="cpu")
        pins = pin(settings)
        if pins.engine.fallback_reason:  # every night would be read by the weaker engine
            sys.exit(pins.engine.fallback_reason)
        load_models(pins, settings)
