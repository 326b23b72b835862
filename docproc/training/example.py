"""A labelled document, as every data set hands it to training."""

from msgspec import Struct

from docproc.core.page import Page, Word


class Entity(Struct, frozen=True):
    """One printed occurrence of a value: its words, in the order in which they read."""

    label: str  # one of core.schema.LABELS
    page: int  # from 1
    words: tuple[Word, ...]


class Example(Struct, frozen=True):
    pages: tuple[Page, ...]
    entities: tuple[Entity, ...]  # each of their words is one of its page's words
    truth: dict[str, object]  # the right record, as a line of a truth.jsonl
    unlabelled: frozenset[str] = frozenset()  # labels that this data set does not mark, so any word may have one
    unsure: tuple[Entity, ...] = ()  # words that may or may not have this label
