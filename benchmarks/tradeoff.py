"""Plot what min_confidence trades: documents booked unseen against documents booked wrong.

docproc extract FOLDER > NAME.jsonl
python benchmarks/tradeoff.py OUTPUT.png FOLDER/truth.jsonl NAME.jsonl [FOLDER/truth.jsonl NAME.jsonl ...]
"""

import json
import sys
from datetime import date
from pathlib import Path

import msgspec
from matplotlib.figure import Figure
from msgspec.structs import replace

from docproc.core.record import Record, Status
from docproc.core.rules import Context, key_fields_confident
from docproc.core.schema import PAYABLE_TYPES
from docproc.core.settings import Settings
from docproc.training.scoring import Truth, figures

THRESHOLDS = [step / 100 for step in range(50, 100)]


def paired(truth_file: Path, records_file: Path) -> list[tuple[Record, Truth]]:
    records = msgspec.json.Decoder(Record).decode_lines(records_file.read_bytes())
    by_page = {(Path(record.source).name, page): record for record in records for page in record.pages}
    truths = map(json.loads, truth_file.read_text("utf-8").splitlines())
    return [(by_page[truth["file"], truth.get("pages", [1])[0]], truth) for truth in truths]


def at_threshold(record: Record, threshold: float) -> Record:
    unsure = key_fields_confident(record, Context(date.today(), Settings(min_confidence=threshold)))
    sound = record.type in PAYABLE_TYPES and all(reason.code == "low_confidence" for reason in record.reasons)
    return replace(record, status=Status.ACCEPTED if sound and not unsure else Status.REVIEW)


def main(output: str, *files: str) -> None:
    figure = Figure(figsize=(9, 3.2), layout="constrained")
    booked, wrong = figure.subplots(1, 2)
    for truth_file, records_file in zip(files[::2], files[1::2], strict=True):
        pairs = paired(Path(truth_file), Path(records_file))
        found = [figures((at_threshold(record, step), truth) for record, truth in pairs) for step in THRESHOLDS]
        label = f"{Path(records_file).stem} ({len(pairs)})"
        booked.plot(THRESHOLDS, [one["straight_through"] for one in found], label=label)
        wrong.step(THRESHOLDS, [one["accepted_wrong"] for one in found], where="post")
    for axes, title in ((booked, "Share booked rightly with no review"), (wrong, "Documents booked wrong")):
        axes.axvline(Settings().min_confidence, color="grey", linestyle=":")
        axes.set(title=title, xlabel="min_confidence", ylim=(0, None))
    booked.legend(frameon=False)
    figure.savefig(output, dpi=100)


if __name__ == "__main__":
    main(*sys.argv[1:])
