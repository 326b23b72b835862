"""Rewrites samples/ and its truth file. Run it from the repository's root."""

from pathlib import Path

from docproc.training.synthetic.samples import write_samples

write_samples(Path("samples"), Path("tests/data/samples-truth.jsonl"))
