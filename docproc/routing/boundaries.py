"""Whether a page starts another document. Where the evidence does not settle it, the likelier answer has a doubt."""

from collections.abc import Collection
from enum import Enum, auto

from docproc.routing.clues import Clues
from docproc.routing.sheets import SURE, Document, Sheet

_NEW_CODES = 5  # numbers and dates at the top of a page that make it look like another document's first
_SAME_WORDING, _LIKE_WORDING = 0.28, 0.15
_OWN_CLASS = 0.6  # the confidence at which a page's class says that it is something else


class Verdict(Enum):
    JOIN = auto()
    JOIN_IN_DOUBT = auto()
    CUT = auto()
    CUT_IN_DOUBT = auto()


def judge(document: Document, sheet: Sheet) -> Verdict:
    last, numbering = document.sheets[-1], sheet.clues.numbering
    if numbering and last.clues.numbering == (numbering.page - 1, numbering.of):
        # Some print runs number their pages straight through many invoices.
        another = _has_another_number(document, sheet) and _stands_alone(document, sheet)
        return Verdict.CUT_IN_DOUBT if another else Verdict.JOIN
    if not (last.same_paper(sheet) or document.shares_marks(sheet)):
        return _on_other_paper(document, sheet)
    if last.is_a_till_roll and last.same_paper(sheet) and not (sheet.clues.priced or sheet.is_a_bill):
        return Verdict.JOIN  # its printed back
    if sheet.illegible or last.illegible:
        return Verdict.JOIN_IN_DOUBT if last.more_to_come else Verdict.CUT_IN_DOUBT
    if numbering and numbering.page > 1:
        return _later_page(document, sheet)
    if not document.payable or not (document.is_a_bill or sheet.is_a_bill):
        return _after_other(document, sheet)
    if not (sheet.is_a_bill or (sheet.payable and (sheet.clues.totals or sheet.clues.number))):
        return _after_bill(document, sheet)
    return _between_bills(document, sheet)


def _on_other_paper(document: Document, sheet: Sheet) -> Verdict:
    """It has nothing in common with the document. But photographs of one bill's pages are each cropped otherwise."""
    last = document.sheets[-1]
    if last.digital or sheet.digital:
        return Verdict.CUT
    unfinished = document.is_a_bill and (last.more_to_come or not document.totals) and not last.is_a_receipt
    headless = sheet.payable and not (sheet.clues.dated or sheet.clues.titles or sheet.is_a_receipt)
    return Verdict.CUT_IN_DOUBT if unfinished and headless else Verdict.CUT


def _later_page(document: Document, sheet: Sheet) -> Verdict:
    """It is numbered 2 or more, but the page before it does not bear the number before."""
    last = document.sheets[-1]
    if _has_another_number(document, sheet) or last.is_last:
        return Verdict.CUT
    in_turn = sheet.page == len(document.sheets) + 1
    if last.more_to_come or _is_kin(document, sheet) or (in_turn and sheet.payable and document.payable):
        return Verdict.JOIN
    return Verdict.CUT_IN_DOUBT if in_turn else Verdict.CUT


def _after_other(document: Document, sheet: Sheet) -> Verdict:
    """The document is no bill, or not plainly one."""
    last, clues = document.sheets[-1], sheet.clues
    if sheet.is_a_bill and (clues.names_a_bill or clues.heading or len(document.sheets) < 2):
        same_bill = last.more_to_come or (_among(clues.number, document.codes) and not last.clues.closes)
        return Verdict.JOIN if same_bill and not clues.numbering else Verdict.CUT
    if last.more_to_come or (sheet.page and last.page == sheet.page - 1) or _runs_on(last, sheet):
        return Verdict.JOIN
    new_contract = clues.opens_contract and (last.clues.signed or last.clues.closes or sheet.page == 1)
    ended_letter = last.clues.closes and len(document.sheets) <= 2 and not document.shares_marks(sheet)
    if clues.numbering or clues.opens or new_contract or ended_letter:
        return Verdict.CUT
    return Verdict.JOIN if _is_kin(document, sheet) else Verdict.CUT


def _after_bill(document: Document, sheet: Sheet) -> Verdict:
    """The page is no bill of its own: terms, more items, a stamp on the back, or the next piece of post."""
    last, clues = document.sheets[-1], sheet.clues
    if _among(document.number, clues.codes) or clues.terms or last.more_to_come or _runs_on(last, sheet):
        return Verdict.JOIN
    if document.totals and (clues.opens or clues.opens_contract):
        return Verdict.CUT
    if _is_kin(document, sheet):
        return Verdict.JOIN
    own_class = not sheet.payable and sheet.kind.confidence >= _OWN_CLASS
    return Verdict.CUT if last.is_a_receipt or last.is_last or (own_class and document.totals) else Verdict.CUT_IN_DOUBT


def _between_bills(document: Document, sheet: Sheet) -> Verdict:
    clues = sheet.clues
    if _has_another_number(document, sheet):
        return Verdict.CUT if clues.numbering or _stands_alone(document, sheet) else Verdict.CUT_IN_DOUBT
    if clues.number and document.number:
        # The same number is a further page or a copy, which must be booked once, unless it comes to another total.
        if clues.heading and clues.totals and document.totals and not clues.totals & document.totals:
            return Verdict.CUT_IN_DOUBT if clues.numbering else Verdict.JOIN_IN_DOUBT
        return _with_its_number(document, sheet)
    return _without_numbers(document, sheet)


def _without_numbers(document: Document, sheet: Sheet) -> Verdict:
    """Two payable pages, of which at least one shows no document number."""
    clues, last = sheet.clues, document.sheets[-1]
    own_total = clues.totals and not clues.totals & document.totals
    if last.is_a_receipt or sheet.is_a_receipt:
        if clues.totals & document.totals and _is_kin(document, sheet):
            return Verdict.JOIN_IN_DOUBT  # a card slip, a copy or a second purchase
        return Verdict.CUT if own_total and document.totals else Verdict.CUT_IN_DOUBT
    sure = sheet.kind.payable >= SURE
    headed = (clues.dated and (clues.priced or clues.numbering or sure)) or (clues.numbering and sure)
    if not (clues.totals or clues.number or headed):
        return _after_bill(document, sheet)
    if clues.numbering or last.is_last:  # this is a page 1, or that was the last page
        return Verdict.CUT if own_total or clues.number else Verdict.CUT_IN_DOUBT
    if _among(document.number, clues.codes) or _among(clues.number, document.codes):
        return _with_its_number(document, sheet)
    if last.more_to_come:
        return Verdict.JOIN_IN_DOUBT if clues.number else Verdict.JOIN
    if not (clues.dated or clues.titles or clues.number) and last.same_paper(sheet) and _same_type(last, sheet):
        return Verdict.JOIN  # totals that ran over
    if not (sheet.digital or _is_kin(document, sheet)) and (clues.heading or (own_total and document.totals)):
        return Verdict.CUT if clues.names_a_bill and own_total and document.totals else Verdict.CUT_IN_DOUBT
    if len(clues.heading - document.codes) < _NEW_CODES and not clues.number:
        return Verdict.JOIN_IN_DOUBT if own_total and document.totals and clues.dated else Verdict.JOIN
    if not document.totals and document.shares_marks(sheet):
        return Verdict.JOIN_IN_DOUBT
    clear = own_total and document.totals and clues.heading and clues.names_a_bill
    return Verdict.CUT if clear else Verdict.CUT_IN_DOUBT


def _with_its_number(document: Document, sheet: Sheet) -> Verdict:
    """A credit note often bears the number and the total of its invoice, and is no copy of it."""
    credits, credited = ("credit_note" in each.clues.titles for each in (sheet, document.sheets[0]))
    reverses = sheet.clues.titles and sheet.clues.totals and credits != credited
    return Verdict.CUT_IN_DOUBT if reverses and _stands_alone(document, sheet) else Verdict.JOIN


def _is_kin(document: Document, sheet: Sheet) -> bool:
    """The pages of a file that was never scanned mostly belong together. Those of a scan must show it."""
    last, wording = document.sheets[-1], document.shared_wording(sheet)
    if sheet.digital or document.shares_marks(sheet) or wording >= _SAME_WORDING:
        return True
    return wording >= _LIKE_WORDING and _same_type(last, sheet) and len(document.sheets) > 1


def _runs_on(last: Sheet, sheet: Sheet) -> bool:
    return last.clues.breaks_off and sheet.clues.resumes and _same_type(last, sheet)


def _same_type(one: Sheet, other: Sheet) -> bool:
    return abs(one.clues.type_size - other.clues.type_size) <= 0.1 * one.clues.type_size


def _has_another_number(document: Document, sheet: Sheet) -> bool:
    return bool(sheet.clues.number and document.number and sheet.clues.number != document.number)


def _among(number: str | None, codes: Collection[str]) -> bool:
    """A short number would be found by chance."""
    return number is not None and len(number) > 3 and number in codes


def _stands_alone(document: Document, sheet: Sheet) -> bool:
    """The document has come to its total, and the page starts like a new one."""
    clues = sheet.clues
    return bool(document.totals and (clues.heading or _likeness(clues, document.sheets[0].clues) > 0.6))


def _likeness(one: Clues, other: Clues) -> float:
    return len(one.head_words & other.head_words) / max(1, min(len(one.head_words), len(other.head_words)))
