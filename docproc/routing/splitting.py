"""Cuts a file's pages into documents. A cut that the evidence does not settle is made with a doubt."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from msgspec import Struct

from docproc.core.page import Page, PageClass
from docproc.core.record import Reason
from docproc.routing.classifier import PAYABLE_LABELS
from docproc.routing.clues import Clues, Numbering, find_clues

# Far below one half: a page that is extracted in vain costs a look, but a filed invoice is never paid.
LEAST_PAYABLE = 0.1
_LEAST_PAYABLE_WITH_PRICES = 0.01  # a receipt with its head torn off looks like a budget
_SURE = 0.8
_NEW_CODES = 5  # numbers and dates at the top of a page that make it look like another document's first
_SELF_CONTAINED = ("letter", "memo", "email", "resume", "questionnaire")
_ILLEGIBLE = Reason("illegible", "few words could be read, so it may be a bill that needs a better scan")


class Part(Struct, frozen=True):
    pages: tuple[int, ...]
    label: str
    payable: bool  # it may be, so it goes to extraction
    doubts: tuple[Reason, ...] = ()


class _Sheet(NamedTuple):
    number: int
    kind: PageClass
    clues: Clues

    @property
    def payable(self) -> bool:
        least = _LEAST_PAYABLE_WITH_PRICES if self.clues.lists_prices else LEAST_PAYABLE
        return self.kind.payable >= least or self.clues.names_a_bill


class _Verdict(Enum):
    JOIN = auto()
    JOIN_IN_DOUBT = auto()
    CUT = auto()
    CUT_IN_DOUBT = auto()


@dataclass
class _Document:
    pages: list[int] = field(default_factory=list)
    sheets: list[_Sheet] = field(default_factory=list)  # those that are not blank
    doubts: list[Reason] = field(default_factory=list)
    payable: bool = False
    number: str | None = None
    totals: set[str] = field(default_factory=set)
    codes: set[str] = field(default_factory=set)

    def add(self, sheet: _Sheet) -> None:
        self.sheets.append(sheet)
        self.payable |= sheet.payable
        self.number = self.number or sheet.clues.number
        self.totals |= sheet.clues.totals
        self.codes |= sheet.clues.codes


def split(pages: Sequence[Page], classes: Sequence[PageClass]) -> list[Part]:
    """Every page is in exactly one part, and the parts are in order."""
    if pages and pages[0].einvoice:  # its XML speaks for the whole file
        return [Part(tuple(page.number for page in pages), "invoice", True)]
    documents = [_Document()]
    for page, kind in zip(pages, classes, strict=True):
        if kind.label != "blank":
            sheet, current = _Sheet(page.number, kind, find_clues(page)), documents[-1]
            verdict = _judge(current, sheet) if current.sheets else _Verdict.JOIN
            if verdict in (_Verdict.CUT, _Verdict.CUT_IN_DOUBT):
                documents.append(_Document())
            if verdict in (_Verdict.JOIN_IN_DOUBT, _Verdict.CUT_IN_DOUBT):
                doubt = Reason("doubtful_cut", f"It is unclear whether page {page.number} starts another document")
                for document in [current] if current is documents[-1] else documents[-2:]:
                    document.doubts.append(doubt)
            documents[-1].add(sheet)
        documents[-1].pages.append(page.number)
    return [_part(document) for document in documents if document.pages]


def _judge(document: _Document, sheet: _Sheet) -> _Verdict:
    clues, last = sheet.clues, document.sheets[-1].clues
    other_number = bool(clues.number and document.number and clues.number != document.number)
    if clues.numbering and clues.numbering.page > 1:
        if last.numbering and clues.numbering == (last.numbering.page + 1, last.numbering.of):
            # Some print runs number their pages straight through many invoices.
            return _Verdict.CUT_IN_DOUBT if other_number and _stands_alone(document, sheet) else _Verdict.JOIN
        return _Verdict.CUT if other_number or (last.numbering and not _open_ended(last.numbering)) else _Verdict.JOIN
    if not document.payable:
        return _after_other(document, sheet)
    if not sheet.payable:
        mentions_it = _among(document.number, clues.codes)
        letter = sheet.kind.label in _SELF_CONTAINED and sheet.kind.confidence >= _SURE
        return _Verdict.CUT if letter and document.totals and not mentions_it else _Verdict.JOIN
    if other_number:
        return _Verdict.CUT if clues.numbering or _stands_alone(document, sheet) else _Verdict.CUT_IN_DOUBT
    if clues.number and document.number:
        # The same number is a further page or a copy, which must be booked once, unless it comes to another total.
        if clues.heading and clues.totals and document.totals and not clues.totals & document.totals:
            return _Verdict.CUT_IN_DOUBT if clues.numbering else _Verdict.JOIN_IN_DOUBT
        return _with_its_number(document, sheet)
    return _without_numbers(document, sheet)


def _after_other(document: _Document, sheet: _Sheet) -> _Verdict:
    last = document.sheets[-1]
    if sheet.payable:
        same_bill = _among(sheet.clues.number, document.codes) or _more_to_come(last.clues)
        return _Verdict.JOIN if same_bill and not sheet.clues.numbering else _Verdict.CUT
    new_kind = sheet.kind.label != last.kind.label and sheet.kind.confidence >= _SURE
    return _Verdict.CUT if sheet.clues.numbering or (new_kind and not _more_to_come(last.clues)) else _Verdict.JOIN


def _without_numbers(document: _Document, sheet: _Sheet) -> _Verdict:
    """Two payable pages, of which at least one shows no document number."""
    clues, last = sheet.clues, document.sheets[-1]
    sure = sheet.kind.payable >= _SURE
    headed = (clues.dated and (clues.priced or clues.numbering or sure)) or (clues.numbering and sure)
    if not (clues.totals or clues.number or headed):
        return _Verdict.JOIN  # terms, more items, or a stamp on the back
    own_total = clues.totals and not clues.totals & document.totals
    complete = last.clues.numbering and not _open_ended(last.clues.numbering)
    if clues.numbering or complete:  # this is a page 1, or that was the last page
        return _Verdict.CUT if own_total or clues.number else _Verdict.CUT_IN_DOUBT
    if any(each.kind.label == "receipt" and each.kind.confidence >= _SURE for each in (last, sheet)):
        if clues.totals & document.totals:
            return _Verdict.JOIN_IN_DOUBT  # a card slip, a copy or a second purchase
        return _Verdict.CUT if own_total and document.totals and clues.dated else _Verdict.CUT_IN_DOUBT
    if _among(document.number, clues.codes) or _among(clues.number, document.codes):
        return _with_its_number(document, sheet)
    if _more_to_come(last.clues):
        return _Verdict.JOIN_IN_DOUBT if clues.number else _Verdict.JOIN
    if len(clues.heading - document.codes) < _NEW_CODES and not clues.number:
        return _Verdict.JOIN_IN_DOUBT if own_total and document.totals and clues.dated else _Verdict.JOIN
    if not document.totals:
        return _Verdict.JOIN_IN_DOUBT
    clear = own_total and clues.heading and (clues.number or clues.names_a_bill)
    return _Verdict.CUT if clear else _Verdict.CUT_IN_DOUBT


def _with_its_number(document: _Document, sheet: _Sheet) -> _Verdict:
    """A credit note often bears the number and the total of its invoice, and is no copy of it."""
    reverses = sheet.clues.names_a_bill and sheet.clues.credits != document.sheets[0].clues.credits
    return _Verdict.CUT_IN_DOUBT if reverses and _stands_alone(document, sheet) else _Verdict.JOIN


def _among(number: str | None, codes: Collection[str]) -> bool:
    """A short number would be found by chance."""
    return number is not None and len(number) > 3 and number in codes


def _stands_alone(document: _Document, sheet: _Sheet) -> bool:
    """The document has come to its total, and the page starts like a new one."""
    clues = sheet.clues
    return bool(document.totals and (clues.heading or _likeness(clues, document.sheets[0].clues) > 0.6))


def _likeness(one: Clues, other: Clues) -> float:
    return len(one.head_words & other.head_words) / max(1, min(len(one.head_words), len(other.head_words)))


def _open_ended(numbering: Numbering) -> bool:
    return numbering.of is None or numbering.page < numbering.of


def _more_to_come(clues: Clues) -> bool:
    return clues.numbering.page < clues.numbering.of if clues.numbering and clues.numbering.of else clues.continues


def _part(document: _Document) -> Part:
    pages = tuple(document.pages)
    if not document.sheets:
        return Part(pages, "blank", False)
    if not document.payable:
        legible = any(sheet.clues.legible for sheet in document.sheets)
        return Part(pages, document.sheets[0].kind.label, False, () if legible else (_ILLEGIBLE,))
    labels = (sheet.kind.label for sheet in document.sheets if sheet.kind.label in PAYABLE_LABELS)
    missing = [Reason("missing_page", message) for message in _missing_pages(document.sheets)]
    return Part(pages, next(labels, document.sheets[0].kind.label), True, (*document.doubts, *missing[:1]))


def _missing_pages(sheets: list[_Sheet]) -> Iterator[str]:
    """Pages that show no number may fill the gaps between those that do."""
    previous: tuple[int, Numbering] | None = None
    for index, sheet in enumerate(sheets):
        if not (numbering := sheet.clues.numbering):
            continue
        if numbering.page == 1 and index and not sheet.clues.totals and not sheet.clues.number:
            sheets = sheets[:index]  # an enclosure with its own numbering
            break
        reached = previous[1].page + index - previous[0] if previous else index + 1
        if numbering.page > reached:
            yield f"Page {sheet.number} of the file is numbered {numbering.page}, but a page before it is missing"
        previous = index, numbering
    if previous and previous[1].of:
        index, (page, of) = previous
        # Only a page that could be the bill's own stands in for a numbered one.
        if of and page + sum(sheet.payable for sheet in sheets[index + 1 :]) < of:
            yield f"The document has {of} pages, but ends at its page {page}"
    elif sheets[-1].clues.continues and not sheets[-1].clues.totals:
        yield f"Page {sheets[-1].number} of the file is carried forward, but no page follows"
