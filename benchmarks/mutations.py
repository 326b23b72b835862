"""Run docproc on damaged copies of the cases, and check that each gets an outcome.

    python -m benchmarks.mutations [--count 5000] [--seed 0] [--keep FOLDER]

It fails on a traceback, a timeout, a model's failure, or a file or page that is in no record or in two.
"""

import argparse
import json
import random
import sqlite3
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path

CASES = Path(__file__).parents[1] / "tests" / "cases" / "files"
PROGRAM = Path(sys.executable).with_name("docproc")


def mutated(original: bytes, other: bytes, rng: random.Random) -> bytes:
    data = bytearray(original)
    for _ in range(rng.choice([1, 1, 2, 5, 20])):
        # Headers and trailers say how the rest is read, so damage there goes furthest.
        at = rng.choice([rng.randint(0, len(data)), rng.randint(0, 300), max(0, len(data) - rng.randint(0, 600))])
        length = rng.choice([1, 2, 4, 16, 512])
        match rng.randrange(8):
            case 0:
                del data[at:]
            case 1:
                del data[at : at + length]
            case 2:
                data[at:at] = data[at : at + length]
            case 3:
                data[at : at + length] = other[:length]
            case 4:
                data[at : at + length] = rng.choice([b"\0", b"\xff", b"9"]) * length
            case _:
                data[at : at + length] = rng.randbytes(length)
    return bytes(data)


def faults(folder: Path) -> list[str]:
    home = folder / "home"
    run = subprocess.run([PROGRAM, "run", folder / "inbox", "--home", home], capture_output=True, text=True)
    if run.returncode or "Traceback" in run.stderr:
        return [f"exit code {run.returncode}: {run.stderr[-3000:]}"]
    export = subprocess.run([PROGRAM, "export", "--home", home], capture_output=True, check=True).stdout
    records = [json.loads(line) for line in export.splitlines()]
    print(dict(Counter(record["status"] for record in records)))
    found = [
        f"{record['source']}: {reason['message']}"
        for record in records
        for reason in record["reasons"]
        if reason["code"] in ("timeout", "processing_error", "check_failed")
    ]
    pages = defaultdict(list)
    for record in records:
        pages[record["source"]] += record["pages"]
    with closing(sqlite3.connect(home / "warehouse.db")) as connection:
        counts = connection.execute("SELECT source, page_count FROM files").fetchall()
    found += [f"{name}: pages {pages[name]}" for name, n in counts if n and sorted(pages[name]) != [*range(1, n + 1)]]
    answered = {Path(record["source"]).relative_to(folder / "inbox").parts[0] for record in records}
    return found + [f"{path}: no outcome" for path in (folder / "inbox").iterdir() if path.name not in answered]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--count", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a new folder in which the copies and the warehouse stay")
    options = parser.parse_args()
    cases = {path.name: path.read_bytes() for path in sorted(CASES.iterdir()) if path.name != "truth.jsonl"}
    rng = random.Random(options.seed)
    chances = [1 / (len(content) + 10_000) for content in cases.values()]  # a large file's bytes are mostly pixels
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).absolute()
        (folder / "inbox").mkdir(parents=True)
        for number in range(options.count):
            name, other = rng.choices(list(cases), chances, k=2)
            (folder / "inbox" / f"{number}-{name}").write_bytes(mutated(cases[name], cases[other], rng))
        sys.exit("\n".join(faults(folder)) or None)


if __name__ == "__main__":
    main()
