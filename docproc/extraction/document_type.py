"""Whether a document is an invoice, a credit note, a receipt, or nothing to pay."""

from statistics import median

from docproc.core.page import Page
from docproc.core.record import Reason
from docproc.core.schema import PAYABLE_TYPES
from docproc.extraction.captions import find_captions
from docproc.extraction.spans import Tagging

_TYPES = (*PAYABLE_TYPES, "not_payable")
# Many documents are both an invoice and a receipt, and either is booked alike.
_EFFECT = {"invoice": "a bill", "receipt": "a bill", "credit_note": "a credit note", "not_payable": "not payable"}
_CERTAIN = 0.99
_SURE, _BORNE_OUT = 0.9, 0.3  # what the tagger must give a type without a heading, and with one


def document_type(tagging: Tagging) -> tuple[str, Reason | None]:
    """The tagger's verdict on the whole page, checked against the heading, since a mistake here costs the most."""
    chances = {kind: tagging.of_whole(f"title.{kind}") for kind in _TYPES}
    effects = {effect: sum(p for kind, p in chances.items() if _EFFECT[kind] == effect) for effect in _EFFECT.values()}
    headed = {_EFFECT[heading] for heading in _headings(tagging)}
    # A bill needs no heading. Anything else must say what it is.
    effect = max(headed or effects, key=effects.__getitem__)
    kind = max((kind for kind in _TYPES if _EFFECT[kind] == effect), key=chances.__getitem__)
    # One form often serves for both, under a heading such as "Invoice / credit note".
    if headed == {"a bill", "a credit note"} and effects[effect] > _CERTAIN:
        headed = {effect}
    if len(headed) > 1 or effects[effect] < (_BORNE_OUT if headed else _SURE) or (effect != "a bill" and not headed):
        options = sorted({*headed, *sorted(effects, key=effects.__getitem__)[-2 if len(headed) < 2 else 3 :]})
        return kind, Reason("uncertain_type", f"unsure whether it is {' or '.join(options)}")
    return kind, None


def _headings(tagging: Tagging) -> set[str]:
    """The types that the first page's heading names, by the tagger or by the list of captions."""
    first = next((page for page in tagging.pages if page.lines), tagging.pages[0])
    tagged = {kind for kind in _TYPES for span in tagging.runs(f"title.{kind}", least=0.6) if span.page is first}
    return tagged | _listed_in_large_print(first)


def _listed_in_large_print(page: Page) -> set[str]:
    usual = median([word.box.height for word in page.words] or [0])
    found = set()
    for line in page.lines:
        if len(line.words) <= 6 and line.box.top < 0.5 and min(word.box.height for word in line.words) > 1.3 * usual:
            meanings = {caption.meaning for caption in find_captions([word.text for word in line.words])}
            found |= meanings & set(_TYPES)
    return found
