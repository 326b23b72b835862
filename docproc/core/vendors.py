"""What is known about vendors, from the user's list and from reviewed documents."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from docproc.core.identifiers import compact, is_iban, is_mistyped_tax_id
from docproc.core.names import bare_name, fold, same_party

Order = Literal["DMY", "MDY", "YMD"]


class Vendor(Struct, frozen=True, array_like=True):
    """One row of the list, or what one reviewed document tells. Several may have the same id."""

    id: str
    name: str
    tax_id: str | None = None
    iban: str | None = None
    currency: str | None = None
    date_order: Order | None = None
    is_reviewed: bool = False


class Match(NamedTuple):
    """All that is known of one vendor. What its rows disagree on is None."""

    id: str
    name: str
    by: frozenset[str]  # the fields that point to it
    ibans: frozenset[str]
    currency: str | None
    date_order: Order | None
    is_named_in_review: bool


class Vendors:
    def __init__(self, rows: Sequence[Vendor] = ()) -> None:
        self.rows = rows
        self._rows: dict[str, list[Vendor]] = defaultdict(list)
        self._ids: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._add([row for row in rows if not row.is_reviewed])
        self._add([self._as_listed(row) for row in rows if row.is_reviewed])

    def _add(self, rows: list[Vendor]) -> None:
        for row in rows:
            self._rows[row.id].append(row)
            for key in _keys(row.name, row.tax_id, row.iban):
                self._ids[key].add(row.id)

    def _as_listed(self, row: Vendor) -> Vendor:
        """A vendor may have been reviewed before it came onto the list."""
        match = self.identify({"vendor_name": row.name, "vendor_tax_id": row.tax_id or "", "iban": row.iban or ""})
        return replace(row, id=match.id) if match else row

    def identify(self, values: Mapping[str, str]) -> Match | None:
        """By a document's fields. Companies of a group share a tax id, and those of one factor an IBAN."""
        name = values.get("vendor_name", "")
        keys = dict(_keys(name, values.get("vendor_tax_id"), values.get("iban")))
        pointers = {field: self._ids[field, key] for field, key in keys.items() if (field, key) in self._ids}
        fitting = set.intersection(*pointers.values()) if pointers else set()
        if len(fitting) != 1:
            return None
        rows = self._rows[identity := fitting.pop()]
        has_other_tax_id = "vendor_tax_id" in keys.keys() - pointers.keys() and any(row.tax_id for row in rows)
        has_other_name = name and not any(same_party(name, row.name) for row in rows)
        if (has_other_tax_id and len(pointers) == 1) or (has_other_name and pointers.keys() == {"iban"}):
            return None
        listed, reviewed = ([row for row in rows if row.is_reviewed is side] for side in (False, True))
        return Match(
            identity,
            (reviewed[-1] if reviewed else rows[0]).name,
            frozenset(pointers),
            frozenset(compact(row.iban) for row in rows if row.iban),
            _agreed([row.currency for row in listed if row.currency] or [row.currency for row in reviewed]),
            _agreed([row.date_order for row in listed if row.date_order] or [row.date_order for row in reviewed]),
            bool(reviewed),
        )


def new_vendor_id(name: str, tax_id: str | None) -> str:
    """The same wherever and whenever it is made."""
    keys = dict(_keys(name, tax_id, None))
    return "v" + hashlib.sha256(f"{keys.get('vendor_name')} {keys.get('vendor_tax_id')}".encode()).hexdigest()[:12]


def _keys(name: str, tax_id: str | None, iban: str | None) -> Iterator[tuple[str, str]]:
    if key := bare_name(name) or fold(name):
        yield "vendor_name", key
    if tax_id and sum(map(str.isdigit, tax_id)) >= 5 and not is_mistyped_tax_id(tax_id):
        yield "vendor_tax_id", re.sub(r"^[A-Z]{2}(?=.{8})", "", compact(tax_id))  # lists often leave the country out
    if iban and is_iban(iban):
        yield "iban", compact(iban)


def _agreed[Value](values: Iterable[Value | None]) -> Value | None:
    given = {value for value in values if value is not None}
    return given.pop() if len(given) == 1 else None
