"""From a record in the warehouse to labels on its words."""

from collections.abc import Iterator, Mapping, Sequence

from docproc.core.page import Box, Page, Word
from docproc.core.record import Field, Record, Status, values_of
from docproc.core.schema import EVIDENCE, FIELDS, Kind
from docproc.extraction.tokens import split_captions
from docproc.extraction.values import places_of
from docproc.training.example import Entity, Example
from docproc.training.scoring import Truth


def truth_of(record: Record) -> Truth:
    return {
        "type": record.type,
        "status": [record.status.value],
        "fields": values_of(record.fields),
        "line_items": [values_of(line) for line in record.line_items],
        "is_reviewed": bool(record.reviewed_by),
        "is_complete": record.status is Status.ACCEPTED,  # a field that it lacks is not on the page
    }


def example_of(record: Record, pages: Sequence[Page], schema: Mapping[str, Kind]) -> Example:
    """`pages` are numbered from 1. A custom field that the record lacks may just not have been asked for yet."""
    pages = [split_captions(page) for page in pages]
    entities, unsure = [], []
    unlabelled = {*EVIDENCE, "currency", *(schema.keys() - FIELDS.keys() - record.fields.keys())}
    for label, field in _cells(record, schema):
        number = record.pages.index(field.page) + 1 if field.page in record.pages else 0
        if words := _within(pages[number - 1], field.box) if number and field.box else ():
            entities.append(Entity(label, number, words))
        else:
            unlabelled.add(label)
        if label in schema:  # a value may be printed again, as itself or as something else
            places = places_of(field.value, schema[label], pages)
            unsure += [Entity(label, span.page.number, span.words) for span in places]
    return Example(tuple(pages), tuple(entities), dict(truth_of(record)), frozenset(unlabelled), tuple(unsure))


def _cells(record: Record, schema: Mapping[str, Kind]) -> Iterator[tuple[str, Field]]:
    """What a person gave comes last, since the last label on a word counts."""
    cells = [
        *((f"line.{name}", cell) for line in record.line_items for name, cell in line.items()),
        *((f"tax.{name}", cell) for row in record.taxes for name, cell in row.items()),
        *((name, field) for name, field in record.fields.items() if name in schema and name != "currency"),
    ]
    yield from sorted(cells, key=lambda cell: cell[1].corrected)


def _within(page: Page, box: Box) -> tuple[Word, ...]:
    return tuple(
        word
        for word in page.words
        if box.left <= word.box.centre_x <= box.right and box.top <= word.box.centre_y <= box.bottom
    )
