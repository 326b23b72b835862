"""Copy a labelled folder with every PDF page drawn as a 200 dpi image, so that only OCR can read it.

python benchmarks/render.py FOLDER COPY

The files keep their names, which truth.jsonl uses. docproc tells formats by content.
"""

import shutil
import sys
from pathlib import Path

import pypdfium2

source, copy = map(Path, sys.argv[1:])
copy.mkdir(parents=True)
for path in source.iterdir():
    if path.suffix == ".pdf":
        first, *rest = (page.render(scale=200 / 72).to_pil() for page in pypdfium2.PdfDocument(path))
        first.save(copy / path.name, "TIFF", save_all=True, append_images=rest, compression="tiff_lzw", dpi=(200, 200))
    else:
        shutil.copyfile(path, copy / path.name)
