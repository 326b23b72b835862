"""Puts every pretrained and compiled model that the shipped ones need in the caches, for an image that runs offline."""

import sys

import numpy as np

from docproc.core.config import load_settings
from docproc.networks.hbm import Hbm
from docproc.networks.hub import pretrained_folder
from docproc.pipeline.models import load_models
from docproc.pipeline.shard import pin
from docproc.routing.classifier import Eye, load_classifier_files
from docproc.storage.registry import ROLES, SHIPPED_MODELS, model_folder

if __name__ == "__main__":
    for extractor in SHIPPED_MODELS.glob("*-invoices"):
        settings = load_settings(extractor=extractor.name, device="cpu")
        pins = pin(settings)
        if pins.engine.fallback_reason:  # every night would be read by the weaker engine
            sys.exit(pins.engine.fallback_reason)
        load_models(pins, settings)
    # These two are loaded only for the first page that needs them.
    config, _ = load_classifier_files(model_folder(ROLES["classifier"]))
    Eye(config.backbone).see(np.ones((512, 384), np.float32))
    sentences = Hbm.restore(model_folder(ROLES["long_classifier"])).config.encoder
    pretrained_folder(sentences.backbone, sentences.revision, "tokenizer.json")
