"""A page as splitting sees it, and the document that it may be a further page of."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from docproc.core.page import Page, PageClass
from docproc.core.record import Reason
from docproc.routing.clues import Clues, find_clues

# Far below one half: a page that is extracted in vain costs a look, but a filed invoice is never paid.
LEAST_PAYABLE = 0.1
_LEAST_PAYABLE_WITH_PRICES = 0.01  # a receipt with its head torn off looks like a budget
SURE = 0.8
_OTHER_SHAPE = 0.04  # the logarithm of the ratio of two pages' proportions; A4 and Letter differ by 0.09
_TILL_ROLL = 0.7  # likewise: twice as long as it is wide
_SHORTEST_CODE = 6  # a shorter one would be shared by chance


class Sheet(NamedTuple):
    number: int
    kind: PageClass
    clues: Clues
    digital: bool
    shape: float

    @classmethod
    def of(cls, page: Page, kind: PageClass) -> Sheet:
        return cls(
            page.number, kind, find_clues(page), page.engine == "text-layer", abs(math.log(page.width / page.height))
        )

    @property
    def payable(self) -> bool:
        clues = self.clues
        if clues.names_a_bill or self.kind.payable >= SURE:
            return True
        if clues.prose and not clues.priced:
            return False
        return self.kind.payable >= (_LEAST_PAYABLE_WITH_PRICES if clues.lists_prices else LEAST_PAYABLE)

    @property
    def is_a_bill(self) -> bool:
        """More than maybe."""
        clues = self.clues
        return clues.names_a_bill or (self.kind.payable >= SURE and not (clues.prose or clues.opens_contract))

    @property
    def is_a_receipt(self) -> bool:
        return self.kind.label == "receipt" and (self.kind.confidence >= SURE or self.clues.tendered)

    @property
    def is_a_till_roll(self) -> bool:
        return self.shape > _TILL_ROLL and self.is_a_bill

    @property
    def illegible(self) -> bool:
        """It may be a bill, and too little was read to tell."""
        return self.payable and not (self.clues.legible or self.clues.totals or (self.digital and self.clues.type_size))

    @property
    def page(self) -> int | None:
        """Its number in its own document."""
        return self.clues.numbering.page if self.clues.numbering else self.clues.folio

    @property
    def more_to_come(self) -> bool:
        numbering = self.clues.numbering
        return numbering.page < numbering.of if numbering and numbering.of else self.clues.continues

    @property
    def is_last(self) -> bool:
        return self.clues.numbering is not None and self.clues.numbering.page == self.clues.numbering.of

    def same_paper(self, other: Sheet) -> bool:
        return self.digital == other.digital and abs(self.shape - other.shape) < _OTHER_SHAPE


@dataclass
class Document:
    pages: list[int] = field(default_factory=list)
    sheets: list[Sheet] = field(default_factory=list)  # those that are not blank
    doubts: list[Reason] = field(default_factory=list)
    number: str | None = None
    totals: set[str] = field(default_factory=set)
    codes: set[str] = field(default_factory=set)
    edges: set[str] = field(default_factory=set)
    vocabulary: set[str] = field(default_factory=set)
    is_a_bill: bool = False
    _may_be_payable: bool = False
    _pages_of_prose: int = 0

    def add(self, sheet: Sheet) -> None:
        clues = sheet.clues
        self.is_a_bill |= sheet.is_a_bill and (self._pages_of_prose < 2 or clues.names_a_bill)
        self.sheets.append(sheet)
        self.number = self.number or clues.number
        self.totals |= clues.totals
        self.codes |= clues.codes
        self.edges |= clues.edges
        self.vocabulary |= clues.vocabulary
        self._may_be_payable |= sheet.payable
        self._pages_of_prose += clues.prose

    @property
    def payable(self) -> bool:
        """A page of prices amid prose is a contract's schedule of fees, unless it calls itself a bill."""
        first = self.sheets[0]
        mostly_prose = self._pages_of_prose >= max(3, len(self.sheets) / 2) and not (
            first.payable and first.clues.totals
        )
        return self.is_a_bill or (self._may_be_payable and not mostly_prose)

    def shares_marks(self, sheet: Sheet) -> bool:
        """A letterhead, a footer, or a number such as an account's."""
        codes = (code for code in sheet.clues.codes & self.codes if len(code) >= _SHORTEST_CODE)
        return any(codes) or not self.edges.isdisjoint(sheet.clues.edges)

    def shared_wording(self, sheet: Sheet) -> float:
        """The share of the page's long words that the document has used, counted as if it had a few more."""
        ours, theirs = self.vocabulary, sheet.clues.vocabulary
        return len(ours & theirs) / (min(len(ours), len(theirs)) + 10)
