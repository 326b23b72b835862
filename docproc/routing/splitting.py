"""Cuts a file's pages into documents."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from docproc.core.page import DRAWN_FROM_XML, Page, PageClass
from docproc.core.record import Reason
from docproc.routing.boundaries import Verdict, judge
from docproc.routing.classifier import PAYABLE_LABELS
from docproc.routing.clues import Numbering
from docproc.routing.sheets import Document, Sheet


class Part(Struct, frozen=True):
    pages: tuple[int, ...]
    label: str
    payable: bool  # it may be, so it goes to extraction
    doubts: tuple[Reason, ...] = ()


def split(pages: Sequence[Page], classes: Sequence[PageClass]) -> list[Part]:
    """Every page is in exactly one part, and the parts are in order."""
    documents = _documents(pages, classes)
    if not (pages and pages[0].einvoice):
        return [_part(document) for document in documents]
    # The XML speaks for the whole file, unless other bills were merged into it.
    numbers = [document.number if document.totals else None for document in documents]
    own = next(filter(None, numbers), None) if pages[0].engine != DRAWN_FROM_XML else None
    count = next((index for index, number in enumerate(numbers) if own and number not in (None, own)), len(documents))
    with_xml = tuple(number for document in documents[:count] for number in document.pages)
    return [Part(with_xml, "invoice", True), *map(_part, documents[count:])]


def _documents(pages: Sequence[Page], classes: Sequence[PageClass]) -> list[Document]:
    documents = [Document()]
    for page, kind in zip(pages, classes, strict=True):
        if kind.label != "blank":
            sheet, current = Sheet.of(page, kind), documents[-1]
            verdict = judge(current, sheet) if current.sheets else Verdict.JOIN
            if verdict in (Verdict.CUT, Verdict.CUT_IN_DOUBT):
                documents.append(Document())
            if verdict in (Verdict.JOIN_IN_DOUBT, Verdict.CUT_IN_DOUBT):
                doubt = Reason("doubtful_cut", f"It is unclear whether page {page.number} starts another document")
                for document in [current] if current is documents[-1] else documents[-2:]:
                    document.doubts.append(doubt)
            documents[-1].add(sheet)
        documents[-1].pages.append(page.number)
    return [document for document in documents if document.pages]


def _part(document: Document) -> Part:
    pages, sheets = tuple(document.pages), document.sheets
    if not sheets:
        return Part(pages, "blank", False)
    if not document.payable:
        labels = (sheet.kind.label for sheet in sheets if sheet.kind.label not in PAYABLE_LABELS)
        return Part(pages, next(labels, "other"), False)
    label = next((sheet.kind.label for sheet in sheets if sheet.kind.label in PAYABLE_LABELS), sheets[0].kind.label)
    missing = [Reason("missing_page", message) for message in _missing_pages(sheets)]
    illegible = [
        Reason("illegible", f"Few words could be read on page {sheet.number}, which may need a better scan")
        for sheet in sheets
        if sheet.illegible
    ]
    return Part(pages, label, True, (*illegible[:1], *document.doubts, *missing[:1]))


def _missing_pages(sheets: list[Sheet]) -> Iterator[str]:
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
