"""The documents in samples/, which `make run` reads. Their seeds lie far above those used in training."""

import io
import json
from pathlib import Path
from typing import NamedTuple

from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from docproc.training.synthetic import SyntheticDocument, generate, generate_other


class Sample(NamedTuple):
    file: str  # a name with "scan" in it is scanned
    seed: int
    language: str
    kind: str
    wrong_total: bool = False


SAMPLES = (
    Sample("invoice-en.pdf", 9_000_224, "en", "invoice"),
    Sample("invoice-de.pdf", 9_000_256, "de", "invoice"),
    Sample("invoice-pl.pdf", 9_000_261, "pl", "invoice"),
    Sample("invoice-two-pages-nl.pdf", 9_000_277, "nl", "invoice"),
    Sample("credit-note-it.pdf", 9_000_290, "it", "credit_note"),
    Sample("quote-en.pdf", 9_000_351, "en", "quote"),
    Sample("invoice-wrong-total-en.pdf", 9_000_421, "en", "invoice", wrong_total=True),
    Sample("invoice-fr-scan.pdf", 9_000_424, "fr", "invoice"),
    Sample("invoice-es-scan.png", 9_000_426, "es", "invoice"),
    Sample("invoice-sv-scan.tiff", 9_000_439, "sv", "invoice"),
    Sample("receipt-en-scan.jpg", 9_000_515, "en", "receipt"),
    Sample("letter-en.pdf", 9_010_058, "en", "letter"),
)


def write_samples(folder: Path, truth_file: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    lines = []
    for sample in SAMPLES:
        if sample.kind == "letter":
            document = generate_other(sample.seed, language=sample.language, kind=sample.kind)
        else:
            document = generate(sample.seed, language=sample.language, kind=sample.kind, wrong_total=sample.wrong_total)
        _save(document, folder / sample.file)
        lines.append(json.dumps({"file": sample.file} | document.example.truth, ensure_ascii=False) + "\n")
    truth_file.parent.mkdir(parents=True, exist_ok=True)
    truth_file.write_text("".join(lines), encoding="utf-8")


def _save(document: SyntheticDocument, path: Path) -> None:
    if "scan" not in path.stem:
        path.write_bytes(document.pdf())
        return
    [page] = document.scan()
    image, resolution = page.image.convert("L"), (page.dpi, page.dpi)
    if path.suffix == ".pdf":
        size = image.width * 72 / page.dpi, image.height * 72 / page.dpi
        canvas, compressed = Canvas(str(path), size, invariant=True), io.BytesIO()
        image.save(compressed, "JPEG", quality=50)
        canvas.drawImage(ImageReader(compressed), 0, 0, *size)
        canvas.save()
    elif path.suffix == ".tiff":
        image.point(lambda grey: 255 * (grey > 160)).convert("1").save(path, compression="group4", dpi=resolution)
    elif path.suffix == ".png":
        image.point(lambda grey: min(255, grey // 32 * 40)).save(path, optimize=True, dpi=resolution)
    else:
        image.save(path, quality=50, dpi=resolution)
