"""Time docproc, the usual stack and Tesseract alone, on the same scans and cores, start-up included.

    python benchmarks/throughput.py FOLDER [--pages 100] [--workers N]

FOLDER holds images of one page each. The usual stack is pytesseract, then LayoutLM-base in fp32 padded to 512 tokens,
once to classify and once to tag. Its heads are untrained, which changes its answers and not its cost.
"""

import argparse
import contextlib
import functools
import json
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import psutil

from docproc.core.settings import Settings
from docproc.pipeline.cores import worker_count

BACKBONE = "microsoft/layoutlm-base-uncased"
SUFFIXES = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".bmp"}
TOKENS = 512
ROLES = {"docproc.pipeline.decoder_process": "reading", "docproc.pipeline.model_workers": "understanding"}


def tesseract_alone(scans: list[Path], workers: int) -> None:
    def read(scan: Path) -> None:
        subprocess.run(["tesseract", scan, "stdout", "--psm", "6"], check=True, capture_output=True)

    with ThreadPoolExecutor(workers) as threads:
        list(threads.map(read, scans))


def usual_stack(scans: list[Path], workers: int) -> None:
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as processes:
        list(processes.map(_usual_page, scans))


@functools.cache
def _usual_models() -> tuple[Any, list[Any]]:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    heads = (transformers.LayoutLMForSequenceClassification, transformers.LayoutLMForTokenClassification)
    models = [head.from_pretrained(BACKBONE, num_labels=17, dtype="float32").eval() for head in heads]
    return transformers.AutoTokenizer.from_pretrained(BACKBONE), models


def _usual_page(scan: Path) -> None:
    import pytesseract
    import torch
    from PIL import Image

    tokenizer, models = _usual_models()
    with Image.open(scan) as image:
        width, height = image.size
    found = pytesseract.image_to_data(str(scan), output_type=pytesseract.Output.DICT)
    words, boxes = [], []
    for text, x, y, w, h in zip(*(found[key] for key in ("text", "left", "top", "width", "height")), strict=True):
        if text.strip():
            words.append(text)
            boxes.append([1000 * x // width, 1000 * y // height, 1000 * (x + w) // width, 1000 * (y + h) // height])
    shape = {"padding": "max_length", "truncation": True, "max_length": TOKENS}
    encoding = tokenizer(words or [""], is_split_into_words=True, return_tensors="pt", **shape)
    token_boxes = torch.tensor([[[0] * 4 if word is None else boxes[word] for word in encoding.word_ids()]])
    with torch.inference_mode():
        for model in models:
            model(**encoding, bbox=token_boxes).logits.argmax(-1)


def docproc_run(folder: Path, home: Path, workers: int, peaks: dict[tuple[str, int], int]) -> None:
    """Fills `peaks` with the most resident memory seen in each process."""
    command = [_docproc(), "run", str(folder), "--home", str(home), "--workers", str(workers)]
    main = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while main.poll() is None:
        with contextlib.suppress(psutil.Error, OSError):
            for process in (main, *main.children()):
                role = next((ROLES[word] for word in process.cmdline() if word in ROLES), None)
                if role or process is main:
                    key = role or "main", process.pid
                    peaks[key] = max(peaks.get(key, 0), _peak_memory(process))
        with contextlib.suppress(psutil.TimeoutExpired):
            main.wait(0.25)
    if main.returncode:
        sys.exit(f"docproc run failed with exit code {main.returncode}")


def _peak_memory(process: psutil.Process) -> int:
    """Linux keeps the true peak, which sampling could miss."""
    if sys.platform == "linux":
        lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
        return next((int(line.split()[1]) * 1024 for line in lines if line.startswith("VmHWM")), 0)
    return int(process.memory_info().rss)


def _docproc() -> str:
    return str(Path(sys.executable).with_name("docproc"))


def seconds(job: Callable[..., None], *arguments: object) -> float:
    start = time.perf_counter()
    job(*arguments)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pages", type=int, default=100, help="the most pages to use")
    parser.add_argument("--workers", type=int, default=worker_count(Settings()))
    options = parser.parse_args()
    originals = sorted(path for path in options.folder.rglob("*") if path.suffix.lower() in SUFFIXES)[: options.pages]
    if not originals:
        parser.error(f"{options.folder} holds no images")

    with tempfile.TemporaryDirectory() as scratch:
        folder, home = Path(scratch, "scans"), Path(scratch, "home")
        folder.mkdir()
        scans = [Path(shutil.copy(path, folder / f"{number}{path.suffix}")) for number, path in enumerate(originals)]
        os.environ.update(DOCPROC_WAREHOUSE=f"sqlite:///{home}/warehouse.db")
        # Untimed, so that neither side pays for a download or a cold disk.
        subprocess.run([_docproc(), "extract", scans[0]], check=True, stdout=subprocess.DEVNULL)
        os.environ.update(OMP_THREAD_LIMIT="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
        usual_stack(scans[:1], 1)

        peaks: dict[tuple[str, int], int] = {}
        times = {"docproc": seconds(docproc_run, folder, home, options.workers, peaks)}
        exported = subprocess.run([_docproc(), "export"], check=True, capture_output=True).stdout
        records = [json.loads(line) for line in exported.splitlines()]
        if (pages := sum(len(record["pages"]) for record in records)) != len(scans):
            sys.exit(f"docproc found {pages} pages in {len(scans)} images; use readable images of one page each")
        times["usual stack"] = seconds(usual_stack, scans, options.workers)
        times["Tesseract alone"] = seconds(tesseract_alone, scans, options.workers)

    engines = ", ".join(sorted({record["engine"] for record in records}))
    print(f"{pages} pages, {options.workers} workers, docproc reading with {engines}\n")
    print(f"{'':<16}{'seconds':>10}{'pages/s':>10}{'docproc is':>13}")
    for name, taken in times.items():
        print(f"{name:<16}{taken:>10.1f}{pages / taken:>10.2f}{taken / times['docproc']:>12.2f}x")
    print("\nPeak memory of docproc's processes")
    for (role, _), peak in sorted(peaks.items()):
        print(f"{role:<16}{peak / 1e6:>10,.0f} MB")


if __name__ == "__main__":
    main()
