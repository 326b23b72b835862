"""The notation in which specimens are written; see docs/specimens.md."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from docproc.training.synthetic.blocks import CENTRE, LEFT, RIGHT
from docproc.training.synthetic.text import Value

CONTINUES = "+"
_LABELS = {
    "vendor": "vendor_name", "address": "vendor_address", "taxid": "vendor_tax_id", "customer": "customer_name",
    "number": "invoice_number", "po": "po_number", "date": "issue_date", "due": "due_date", "time": "issue_time",
    "net": "subtotal", "balance": "amount_due", "ref": "payment_reference",
    "item": "line.description", "qty": "line.quantity", "price": "line.unit_price", "amount": "line.amount",
    "rate": "tax.rate", "base": "tax.base", "ratetax": "tax.amount",
    **{name: name for name in "tax discount shipping tip rounding total iban paid change title".split()},
}  # fmt: skip
_ALIGNS = {"<": LEFT, "^": CENTRE, ">": RIGHT}
_CELL = re.compile(r"(?:^| +)([<^>])(\d{1,3})(?:\*([\d.]+))?(b?) ")
_VALUE = re.compile(r"\{(\+?)(\w+) ([^{}]+)\}")
_HEAD = re.compile(r"(\S+) (\w+) ([a-z]{2})-([A-Z]{2}) (\S+) (\S+) ([A-Z]{3}) (sheet|till) vendor=(\S+) customer=(\S+)")


class Cell(NamedTuple):
    x: float  # a share of the paper's width
    align: float
    size: float
    bold: bool
    content: list[str | Value]  # a value's `normal` is CONTINUES if it goes on from an earlier cell


Row = list[Cell] | float  # cells, or the share of the paper's height to skip to


class Specimen(NamedTuple):
    name: str
    type: str
    language: str
    country: str
    issue_date: str
    total: str
    currency: str
    paper: str
    vendor_word: str  # the distinctive word of each party's name, which is swapped for another in each printing
    customer_word: str
    body: str


def specimens_in(text: str) -> Iterator[Specimen]:
    for part in re.split(r"^== ", text, flags=re.MULTILINE)[1:]:
        head, _, body = part.partition("\n")
        if (match := _HEAD.fullmatch(head.strip())) is None:
            raise ValueError(f"not a specimen's first line: {head}")
        yield Specimen._make((*match.groups(), body.rstrip()))


def pages_of(body: str, document_type: str) -> list[list[Row]]:
    return [[_row(line, document_type) for line in page.split("\n")] for page in body.split("\n--\n")]


def _row(line: str, document_type: str) -> Row:
    if line.startswith("@"):
        return float(line[1:]) / 100
    before, *parts = _CELL.split(line)
    if before.strip():
        raise ValueError(f"text before the first cell: {line}")
    cells = (parts[at : at + 5] for at in range(0, len(parts), 5))
    return [
        Cell(int(x) / 100, _ALIGNS[align], float(size or 1), bool(bold), _content(text, document_type))
        for align, x, size, bold, text in cells
    ]


def _content(text: str, document_type: str) -> list[str | Value]:
    parts = _VALUE.split(text)
    if any(brace in plain for plain in parts[::4] for brace in "{}") or not _LABELS.keys() >= set(parts[2::4]):
        raise ValueError(f"a malformed or unknown label: {text}")
    content: list[str | Value] = [parts[0]]
    for at in range(1, len(parts), 4):
        continues, name, printed, after = parts[at : at + 4]
        content += [Value(printed, f"title.{document_type}" if name == "title" else _LABELS[name], continues), after]
    return content
