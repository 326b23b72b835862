"""`docproc evaluate`: the whole job, scored on a user's own labelled documents."""

import unicodedata
from collections import defaultdict
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any

import msgspec

from docproc.core.errors import UsageError
from docproc.core.record import Record, Status
from docproc.core.schema import FIELDS, LINE_CELLS, Kind
from docproc.core.settings import Settings
from docproc.pipeline.extract import extract_records
from docproc.pipeline.shard import pin
from docproc.storage.source import list_files
from docproc.training.scoring import Truth, figures

_MISSING = Record("", "", (), None, Status.REVIEW, (), {}, ())


class _Line(msgspec.Struct, omit_defaults=True):
    """A line of truth.jsonl. Other keys are the user's own notes."""

    file: str
    type: str = "invoice"
    fields: dict[str, Any] = {}
    line_items: list[dict[str, Any]] = []
    pages: list[int] = []
    status: list[Status] = []
    vendor_aliases: list[str] = []
    partial: bool = False


def evaluate(folder: Path, settings: Settings) -> dict[str, float]:
    truths = _read_truths(folder / "truth.jsonl")
    paths = sorted({folder / truth["file"] for truth in truths})
    by_path: dict[str, list[Record]] = defaultdict(list)
    for record in extract_records(list_files(paths, settings.home).files, pin(settings), settings):
        by_path[_key(Path(record.source))].append(record)
    pairs: list[tuple[Record, Truth]] = []
    for truth in truths:
        first = truth.get("pages", [1])[0]
        records = by_path[_key(folder / truth["file"])]
        pairs.append((next((r for r in records if first in r.pages or not r.pages), _MISSING), truth))
    result = figures(pairs)
    # An accepted record that matches no document, as after a wrong cut, would be booked too.
    whole = {_key(folder / truth["file"]) for truth in truths if not truth.get("partial")}
    matched = {record.id for record, _ in pairs}
    extra = sum(r.status is Status.ACCEPTED and r.id not in matched for key in whole for r in by_path[key])
    return result | {name: result[name] + extra for name in ("accepted", "accepted_wrong")}


def _key(path: Path) -> str:
    return unicodedata.normalize("NFC", str(path.resolve()))


def _read_truths(path: Path) -> list[dict[str, Any]]:
    try:
        lines = path.read_text("utf-8-sig").split("\n")
    except (OSError, UnicodeError) as error:
        raise UsageError(f"{path} must be a UTF-8 file with a line of JSON for each document: {error}") from error
    truths = []
    for number, text in enumerate(lines, 1):
        if text.strip():
            try:
                truths.append(_checked(msgspec.json.decode(text, type=_Line)))
            except (msgspec.DecodeError, ValueError) as error:
                raise UsageError(f"{path}, line {number}: {error}") from error
    if not truths:
        raise UsageError(f"{path} lists no document")
    return truths


def _checked(line: _Line) -> dict[str, Any]:
    truth: dict[str, Any] = msgspec.to_builtins(line)
    for values, schema in [
        (truth.get("fields", {}), FIELDS),
        *((row, LINE_CELLS) for row in truth.get("line_items", [])),
    ]:
        for name, value in values.items():
            if name not in schema:
                raise ValueError(f"{name} is none of {', '.join(schema)}")
            values[name] = str(value)
            _check_form(name, schema[name], values[name])
    return truth


def _check_form(name: str, kind: Kind, value: str) -> None:
    form = {Kind.AMOUNT: Decimal, Kind.NUMBER: Decimal, Kind.DATE: date}.get(kind, str)
    try:
        msgspec.convert(value, form)
    except msgspec.ValidationError as error:
        example = "2026-03-17" if form is date else "1290.00"
        raise ValueError(f"{name} is {value!r}; write it like {example}") from error
