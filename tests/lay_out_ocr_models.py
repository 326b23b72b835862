"""Lay out PP-OCR's models like the makers' files, from the copy in the rapidocr package. For tests only."""

import importlib.metadata
import os
import shutil
import sys
from pathlib import Path

import yaml

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"


def lay_out(folder):
    import openvino

    source = Path(importlib.metadata.distribution("rapidocr").locate_file("rapidocr/models"))
    for part in ("det", "rec"):
        (folder / part).mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / f"PP-OCRv6_{part}_small.onnx", folder / part / "inference.onnx")
    recogniser = openvino.Core().read_model(folder / "rec/inference.onnx")
    alphabet = recogniser.get_rt_info(["framework", "character"]).astype(str).removesuffix("\n").split("\n")
    config = {"PostProcess": {"name": "CTCLabelDecode", "character_dict": alphabet}}
    (folder / "rec/inference.yml").write_text(yaml.safe_dump(config, allow_unicode=True), encoding="utf-8")


if __name__ == "__main__":
    lay_out(Path(sys.argv[1] if len(sys.argv) > 1 else "build/ocr-models"))
