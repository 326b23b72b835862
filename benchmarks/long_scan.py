"""Time one scanned PDF of 100 pages and one of 1,000, with each process's peak memory.

    python -m benchmarks.long_scan FOLDER [--pages 100 1000]

FOLDER holds images of one page each. They are used in turn, each as an image of its own in the PDF.
"""

import argparse
import io
import itertools
import tempfile
from pathlib import Path

import pypdfium2
from PIL import Image

from benchmarks.throughput import SUFFIXES, docproc_run, seconds
from docproc.core.settings import Settings
from docproc.pipeline.cores import worker_count

_POINTS_A_PIXEL = 72 / 200


def write_scan(images: list[Path], pages: int, path: Path) -> None:
    with pypdfium2.PdfDocument.new() as pdf:
        for source in itertools.islice(itertools.cycle(images), pages):
            jpeg, picture = io.BytesIO(), pypdfium2.PdfImage.new(pdf)
            with Image.open(source) as image:
                image.convert("L").save(jpeg, "JPEG", quality=60)
                size = image.width * _POINTS_A_PIXEL, image.height * _POINTS_A_PIXEL
            jpeg.seek(0)
            picture.load_jpeg(jpeg, inline=True)
            picture.set_matrix(pypdfium2.PdfMatrix().scale(*size))
            page = pdf.new_page(*size)
            page.insert_obj(picture)
            page.gen_content()
        pdf.save(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pages", type=int, nargs="+", default=[100, 1000])
    options = parser.parse_args()
    images = sorted(path for path in options.folder.rglob("*") if path.suffix.lower() in SUFFIXES)
    for pages in options.pages:
        with tempfile.TemporaryDirectory() as scratch:
            scan, peaks = Path(scratch, "scan.pdf"), {}
            write_scan(images, pages, scan)
            taken = seconds(docproc_run, scan, Path(scratch, "home"), worker_count(Settings()), peaks)
        memory = ", ".join(f"{role} {peak / 1e6:,.0f}" for (role, _), peak in sorted(peaks.items()))
        print(f"{pages:,} pages: {taken:.0f} s. Peak MB: {memory}", flush=True)


if __name__ == "__main__":
    main()
