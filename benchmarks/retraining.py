"""Thirty corrections and one retraining, on documents that the shipped model reads badly.

    python -m benchmarks.retraining [--first-seed N] [--guard FOLDER]

Everything goes through the command line, in an empty home. Each document has another vendor, and errors are counted
with `extract`, which has no vendor memory. --guard names labelled documents that must not get worse.
"""

import argparse
import json
import tempfile
import time
from collections import Counter
from pathlib import Path

from docproc.training.scoring import is_right
from tests.shell import Shell
from tests.unfamiliar import correction, haulage_bill

CUSTOM = "consignment"


def write(folder: Path, seeds: range) -> dict[str, dict[str, str]]:
    folder.mkdir()
    truths = {}
    for seed in seeds:
        content, truths[f"{folder.name}/{seed}.pdf"] = haulage_bill(seed)
        (folder / f"{seed}.pdf").write_bytes(content)
    return truths


def measure(docproc: Shell, truths: dict[str, dict[str, str]], guard: Path | None) -> None:
    errors: Counter[str] = Counter()
    booked = []
    for record in docproc.json_lines("extract", "others"):
        found = {name: field["value"] for name, field in record["fields"].items()}
        wrong = [name for name, value in truths[record["source"]].items() if not is_right(name, found.get(name), value)]
        errors.update(wrong)
        if record["status"] == "accepted":
            booked.append(bool({"vendor_name", "invoice_number", "issue_date", "total", "tax"} & set(wrong)))
    custom = errors.pop(CUSTOM, 0)
    print(f"  {errors.total()} field errors in {len(truths)} other documents: {dict(errors)}")
    print(f"  custom field right in {len(truths) - custom}; {len(booked)} accepted, {sum(booked)} of them wrongly")
    if guard:
        figures = json.loads(docproc("evaluate", str(guard.resolve())).stdout)
        print("  guard:", {name: value for name, value in figures.items() if not name.startswith("recall")}, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--guard", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, first = Path(scratch), options.first_seed
        docproc = Shell(folder, DOCPROC_CUSTOM_FIELDS=f"{CUSTOM}:identifier")
        corrected = write(folder / "inbox", range(first, first + 30))
        others = write(folder / "others", range(first + 30, first + 90))
        print("Before")
        measure(docproc, others, options.guard)

        started = time.perf_counter()
        docproc("run", "inbox")
        lines = (correction(record, corrected[record["source"]]) for record in docproc.json_lines("export"))
        (folder / "corrections.jsonl").write_text("\n".join(map(json.dumps, lines)))
        docproc("review", "--apply", "corrections.jsonl")
        print(json.loads(docproc("retrain").stdout))
        print(f"After a run, 30 corrections and a retraining, which took {time.perf_counter() - started:.0f} s")
        measure(docproc, others, options.guard)


if __name__ == "__main__":
    main()
