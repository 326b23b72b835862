"""Measure routing on the public data sets: page classes, what is filed, and the cutting of shuffled stacks.

    python -m benchmarks.routing [--stacks 50] [--misses]

It needs DOCPROC_DATA. A stack is made of its documents' pages as each was read in its own file, with XML unused.
"""

import argparse
import json
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from docproc.core.config import load_settings
from docproc.core.page import Page, PageClass
from docproc.core.record import Record, Status
from docproc.core.rules import Context
from docproc.core.settings import Settings
from docproc.pipeline.models import load_models
from docproc.pipeline.shard import pin
from docproc.routing.splitting import Part, split
from docproc.training.class_folders import class_folders
from docproc.training.datasets import data_folder
from docproc.training.reading import read_files
from docproc.validation.verdict import judge

BILLS = ("invoices", "receipts/dev", "receipt-photos")
_DOCUMENTS_A_STACK = 8


class Document(NamedTuple):
    group: str  # its data set, or its class of RVL-CDIP
    name: str
    pages: Sequence[Page]
    classes: Sequence[PageClass]


def documents(settings: Settings) -> Iterator[Document]:
    groups = class_folders(data_folder(settings, "rvl-cdip/dev"))
    for name in BILLS:
        folder = data_folder(settings, name)
        truths = [json.loads(line) for line in (folder / "truth.jsonl").read_text("utf-8").splitlines()]
        counts = Counter(truth["file"] for truth in truths)
        groups[name] = [folder / t["file"] for t in truths if counts[t["file"]] == 1 and not t.get("partial")]
    listed = [(group, path) for group, paths in groups.items() for path in paths]
    classifier = load_models(pin(settings), settings).classifier
    for (group, path), pages in zip(listed, read_files([path for _, path in listed], settings), strict=True):
        classes = [page_class for _, page_class in classifier.classify(pages)]
        yield Document(group, Path(path).name, [replace(page, image=b"", einvoice=b"") for page in pages], classes)


def status(part: Part, pages: Sequence[Page], settings: Settings) -> Status:
    reading = load_models(pin(settings), settings).read(part, [pages[number - 1] for number in part.pages])
    record = Record("0" * 32, "", part.pages, reading.type, Status.REVIEW, reading.doubts, reading.fields, ())
    return judge(replace(record, taxes=reading.taxes), Context(date.today(), settings)).status


def print_confusions(scans: list[Document]) -> None:
    pairs = Counter((scan.group, scan.classes[0].label) for scan in scans)
    labels = [*sorted({scan.group for scan in scans}), "receipt", "blank"]
    print(f"Accuracy {sum(pairs[label, label] for label in labels) / len(scans):.3f}", end=", ")
    print(f"mean confidence {sum(scan.classes[0].confidence for scan in scans) / len(scans):.3f}\n")
    print(
        "| |", " | ".join(str(number) for number in range(1, len(labels) + 1)), "|", f"\n|{'---|' * (len(labels) + 1)}"
    )
    for number, label in enumerate(labels, 1):
        print(f"| {number} {label} |", " | ".join(str(pairs[label, given] or "") for given in labels), "|")


def print_statuses(found: list[Document], settings: Settings, misses: bool) -> None:
    tally: dict[str, Counter[str]] = {}
    for document in found:
        group = document.group if document.group in (*BILLS, "invoice") else "the other 15 classes"
        for part in split(document.pages, document.classes):
            outcome = status(part, document.pages, settings)
            tally.setdefault(group, Counter())[outcome.value] += 1
            if misses and (outcome is Status.FILED) == (group != "the other 15 classes"):
                print(f"  {document.group} {document.name}: {outcome}", part, document.classes[0])
    for group, counts in tally.items():
        print(f"{group}: {dict(counts)}")


def print_stacks(found: list[Document], count: int, settings: Settings, misses: bool) -> None:
    """Each of the four data sets is as likely as another to give the next document."""
    rng, tally = random.Random(0), Counter[str]()
    pools = [[each for each in found if each.group == name] for name in BILLS]
    pools.append([each for each in found if each.group not in BILLS])
    for _ in range(count):
        chosen = rng.sample(
            [each for pool in pools for each in rng.sample(pool, _DOCUMENTS_A_STACK)], _DOCUMENTS_A_STACK
        )
        pages, owners = [], {}
        for document in chosen:
            numbers = tuple(range(len(pages) + 1, len(pages) + 1 + len(document.pages)))
            pages += [replace(page, number=number) for page, number in zip(document.pages, numbers, strict=True)]
            owners[numbers] = document
        parts = split(pages, [page_class for document in chosen for page_class in document.classes])
        tally["documents"] += len(chosen)
        for part in parts:
            if part.pages in owners:
                tally.update({"cut right": 1, "cut right, with a doubt": bool(part.doubts)})
            else:
                tally[f"cut wrongly, and {status(part, pages, settings)}"] += 1
            if misses and (part.pages not in owners or part.doubts):
                print(" ", part, [(n, each.group, each.name) for n, each in owners.items() if set(n) & set(part.pages)])
    print(f"{count} stacks: {dict(tally)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--stacks", type=int, default=50)
    parser.add_argument("--misses", action="store_true")
    options, settings = parser.parse_args(), load_settings()
    found = list(documents(settings))
    print_confusions([each for each in found if each.group not in BILLS])
    print_statuses(found, settings, options.misses)
    print_stacks(found, options.stacks, settings, options.misses)


if __name__ == "__main__":
    main()
