"""A labelled document, as every data set hands it to training."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from docproc.core.page import Page, Word


class Entity(Struct, frozen=True):
    """One printed occurrence of a value: its words, in the order in which they read."""

    label: str  # one of core.schema.LABELS
    page: int  # from 1
    words: tuple[Word, ...]


class Example(Struct, frozen=True):
    pages: tuple[Page, ...]
    entities: tuple[Entity, ...]  # each of their words is one of its page's words
    truth: dict[str, Any]  # the right record, as a line of a truth.jsonl
    unlabelled: frozenset[str] = frozenset()  # labels that this data set does not mark, so any word may have one
    unsure: tuple[Entity, ...] = ()  # words that may or may not have this label

    def moved_to(self, pages: Sequence[Page], counterparts: Callable[[Entity, Word], Iterable[Word]]) -> Example:
        """The same labels on another reading of the pages, in which each word has none, one or several counterparts."""

        def move(entities: Sequence[Entity]) -> tuple[Entity, ...]:
            moved = (
                replace(
                    entity, words=tuple(dict.fromkeys(w for word in entity.words for w in counterparts(entity, word)))
                )
                for entity in entities
            )
            return tuple(entity for entity in moved if entity.words)

        return replace(self, pages=tuple(pages), entities=move(self.entities), unsure=move(self.unsure))
