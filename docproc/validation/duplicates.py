"""Which documents are copies of one another, and which of the copies is booked."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable

from rapidfuzz import fuzz

from docproc.core.identifiers import compact, is_iban
from docproc.core.names import bare_name, fold
from docproc.core.record import Reason, Record, Status
from docproc.core.schema import PAYABLE_TYPES
from docproc.storage.warehouse.ledger import Entry, Standing
from docproc.storage.warehouse.money import to_decimal, to_e4

_COPY, _UNSURE, _OTHER_TOTAL, _OTHER_IBAN = "duplicate", "possible_duplicate", "total_differs", "iban_differs"
COMPARISON_CODES = (_COPY, _UNSURE, _OTHER_TOTAL, _OTHER_IBAN)
_BEST_FIRST = (Status.ACCEPTED, Status.REVIEW, Status.FILED, Status.DUPLICATE)
_ANY_NUMBER = "*"
_ALIKE = 85  # out of 100: two readings of one vendor's name
_LOOKALIKES = str.maketrans("oilzsb", "011258")


def vendor_key(name: str | None) -> str:
    return bare_name(name or "") or fold(name or "")


def link_keys(record: Record) -> dict[str, str | None]:
    """Values that a document shares with its copies or its vendor's other documents, for the warehouse to index."""
    values = {name: field.value for name, field in record.fields.items() if record.type in PAYABLE_TYPES}
    vendor, number = vendor_key(values.get("vendor_name")), fold(values.get("invoice_number", ""))
    day, total = values.get("issue_date"), to_e4(to_decimal(values.get("total", "")))
    return {
        "number_key": f"{vendor[:200]}/{number[:200]}" if vendor and number else None,
        "amount_key": f"{day[:10]}/{total}" if day and total is not None else None,
        "vendor_key": vendor[:200] or None,
        "tax_id_key": fold(values.get("vendor_tax_id", ""))[:200] or None,
    }


def settle(entries: Iterable[Entry]) -> dict[str, Standing]:
    """The standing of each entry, by id. It depends on the entries alone, not on the order in which they came.

    A run that never finished counts as part of the present one, so that starting it again changes no outcome.
    """

    def is_final(entry: Entry) -> bool:
        """It was booked earlier, or a person has set it aside."""
        is_set_aside = entry.reviewed_by is not None and entry.own_status in (Status.FILED, Status.DUPLICATE)
        return entry.booked_in_change is not None or is_set_aside

    def precedence(entry: Entry) -> tuple[object, ...]:
        rank = _BEST_FIRST.index(entry.own_status)
        return not is_final(entry), rank, not entry.is_settled, entry.arrived_at, entry.id

    standings: dict[str, Standing] = {}
    earlier: dict[Hashable, list[Entry]] = defaultdict(list)
    for entry in sorted(entries, key=precedence):
        rivals = [] if is_final(entry) else [other for link in _sought(entry) for other in earlier[link]]
        rivals = [other for other in rivals if standings[other.id].duplicate_of != entry.id]
        found = [(other, reason) for other in sorted(rivals, key=precedence) if (reason := _compare(entry, other))]
        copied = next(((other, reason) for other, reason in found if reason.code == _COPY), None)
        if entry.own_status is Status.DUPLICATE:
            standings[entry.id], links = entry.standing, _offered(entry)
        elif copied and not entry.contests:
            original, reason = copied
            standings[entry.id] = Standing(Status.DUPLICATE, standings[original.id].duplicate_of or original.id, reason)
            # Other bytes than its original's must stay known: another run may have read them differently.
            links = _page_links(entry) if entry.content_hash != original.content_hash else []
        else:
            standings[entry.id] = Standing(Status.REVIEW, reason=found[0][1]) if found else Standing(entry.own_status)
            links = _offered(entry)
            for other, reason in found:
                # Of two sound documents with one number and two totals or accounts, neither is safe to book unseen.
                is_open = standings[other.id].status is Status.ACCEPTED and not is_final(other)
                if reason.code in (_OTHER_TOTAL, _OTHER_IBAN) and entry.own_status is Status.ACCEPTED and is_open:
                    standings[other.id] = Standing(Status.REVIEW, reason=_compare(other, entry))
        for link in links:
            earlier[link].append(entry)
    return standings


def objection(entry: Entry, others: Iterable[Entry]) -> Reason | None:
    """Why a corrected document cannot be booked beside those that are."""
    booked = (other for other in others if other.id != entry.id and other.standing.status is Status.ACCEPTED)
    found = filter(None, (_compare(entry, other) for other in booked))
    return min(found, key=lambda reason: reason.code != _COPY, default=None)


def _page_links(entry: Entry) -> list[Hashable]:
    return [(entry.content_hash, page) for page in entry.pages]


def _offered(entry: Entry) -> list[Hashable]:
    return _links(entry, _serial(entry), _ANY_NUMBER)


def _sought(entry: Entry) -> list[Hashable]:
    """Thousands of bills may share a date and a total, so those with other numbers are not even looked at."""
    return _links(entry, serial, None) if (serial := _serial(entry)) else _links(entry, _ANY_NUMBER)


def _links(entry: Entry, *serials: str | None) -> list[Hashable]:
    by_amount = [(entry.amount_key, serial) for serial in serials if entry.amount_key]
    return [*_page_links(entry), *filter(None, [entry.number_key]), *by_amount]


def _number(entry: Entry) -> str | None:
    return fold(entry.invoice_number or "") or None


def _account(entry: Entry) -> str | None:
    """One that fails its checksum is a misreading, and tells nothing."""
    return compact(entry.iban) if entry.iban and is_iban(entry.iban) else None


def _serial(entry: Entry) -> str | None:
    """What two readings of a number share, though one may lack its prefix or leading zeros, or have O for 0."""
    number = _number(entry)
    return number and (re.sub(r"^[\D0]+", "", number).translate(_LOOKALIKES) or number)


def _compare(entry: Entry, other: Entry) -> Reason | None:
    """Why `entry` cannot be booked beside `other`."""
    if entry.content_hash == other.content_hash and set(entry.pages) & set(other.pages):
        if entry.contests == other.id:
            return None  # another reading of the booked pages, which is in review for just that
        if entry.pages == other.pages:
            return Reason(_COPY, f"the same file as {other.source}")
        return Reason(_UNSURE, f"the same file as {other.source}, which was split in another way")
    if (entry.type == "credit_note") != (other.type == "credit_note"):
        return None  # a credit note often bears the number of its invoice
    if entry.number_key and entry.number_key == other.number_key:
        return _with_the_same_number(entry, other)
    if entry.amount_key and entry.amount_key == other.amount_key:
        return _with_the_same_date_and_total(entry, other)
    return None


def _with_the_same_number(entry: Entry, other: Entry) -> Reason | None:
    other_day = _differ(entry.issue_date, other.issue_date)
    other_total = _differ(entry.total, other.total) or _differ(entry.currency, other.currency)
    same_time = entry.issue_time and other.issue_time and not _times_differ(entry, other)
    if entry.type == other.type == "receipt" and other_day and (other_total or not same_time):
        return None  # tills start counting again
    if other_total:
        total = f"{other.total} {other.currency or ''}".strip()
        return Reason(_OTHER_TOTAL, f"{other.source} has the same vendor and number, but a total of {total}")
    if other_day or entry.type != other.type or None in (entry.total, other.total) or _times_differ(entry, other):
        return Reason(_UNSURE, f"{other.source} has the same vendor and number, but not the same type, date and total")
    if _differ(_account(entry), _account(other)):
        return Reason(_OTHER_IBAN, f"{other.source} has the same vendor, number and total, but the IBAN {other.iban}")
    return Reason(_COPY, f"the same vendor, number and total as {other.source}")


def _with_the_same_date_and_total(entry: Entry, other: Entry) -> Reason | None:
    if (
        _differ(_serial(entry), _serial(other))
        or _differ(entry.currency, other.currency)
        or _times_differ(entry, other)
        or not _may_share_a_vendor(entry, other)
    ):
        return None
    if _differ(_number(entry), _number(other)):
        return Reason(_UNSURE, f"{other.source} has the same date and total, and the number {other.invoice_number}")
    same_tax_id = entry.vendor_tax_id and fold(entry.vendor_tax_id) == fold(other.vendor_tax_id or "")
    if same_tax_id and _number(entry) and _number(other) and entry.type == other.type:
        return Reason(_COPY, f"the same tax id, number, date and total as {other.source}")
    if vendor_key(entry.vendor_name) != vendor_key(other.vendor_name) or not entry.vendor_name:
        return Reason(_UNSURE, f"{other.source} has the same date and total, from {other.vendor_name or 'one vendor'}")
    if entry.type == other.type == "receipt" and entry.issue_time and other.issue_time:
        return Reason(_COPY, f"the same vendor, date, time and total as {other.source}")
    return Reason(_UNSURE, f"{other.source} has the same vendor, date and total; no number or time tells them apart")


def _may_share_a_vendor(entry: Entry, other: Entry) -> bool:
    """One reading may have the brand where the other has the registered name."""
    identifiers = (entry.vendor_tax_id, other.vendor_tax_id), (entry.iban, other.iban)
    if any(one and fold(one) == fold(another or "") for one, another in identifiers):
        return True
    vendor = vendor_key(entry.vendor_name)
    return bool(vendor) and fuzz.partial_ratio(vendor, vendor_key(other.vendor_name)) >= _ALIKE


def _differ(one: object, other: object) -> bool:
    return one is not None and other is not None and one != other


def _times_differ(entry: Entry, other: Entry) -> bool:
    """One reading may have the seconds where the other has not."""
    one, another = entry.issue_time or "", other.issue_time or ""
    return entry.type == other.type == "receipt" and not (one.startswith(another) or another.startswith(one))
