"""Whether a document is an invoice, a credit note, a receipt, or nothing to pay."""

from statistics import median

from docproc.core.captions import find_captions
from docproc.core.page import Page
from docproc.core.record import Reason
from docproc.core.schema import PAYABLE_TYPES
from docproc.extraction.spans import Tagging

_TYPES = (*PAYABLE_TYPES, "not_payable")
# Many documents are both an invoice and a receipt, and either is booked alike.
_EFFECT = {"invoice": "a bill", "receipt": "a bill", "credit_note": "a credit note", "not_payable": "not payable"}
_CERTAIN = 0.99
# What the tagger must give a type: with no heading, with one, and when no other type is named on the page.
_SURE, _BORNE_OUT, _UNOPPOSED = 0.9, 0.3, 0.05


def document_type(tagging: Tagging) -> tuple[str, Reason | None]:
    """The tagger's verdict on the whole page, checked against the heading, since a mistake here costs the most."""
    chances = {kind: tagging.of_whole(f"title.{kind}") for kind in _TYPES}
    effects = {effect: sum(p for kind, p in chances.items() if _EFFECT[kind] == effect) for effect in _EFFECT.values()}
    first = next((page for page in tagging.pages if page.lines), tagging.pages[0])
    headed = {_EFFECT[kind] for kind in _tagged_headings(tagging, first) | _listed_in_large_print(first)}
    # A bill needs no heading. Anything else must say what it is.
    effect = max(headed or effects, key=effects.__getitem__)
    kind = max((kind for kind in _TYPES if _EFFECT[kind] == effect), key=chances.__getitem__)
    # One form often serves for both, under a heading such as "Invoice / credit note".
    if headed == {"a bill", "a credit note"} and effects[effect] > _CERTAIN:
        headed = {effect}
    named = _named_types(first)
    needed = _SURE if not headed else _UNOPPOSED if named == headed else _BORNE_OUT
    # Nobody looks at what is filed, so that takes a heading that is also in the list of captions.
    unnamed = (effect != "a bill" and not headed) or (effect == "not payable" and effect not in named)
    if len(headed) > 1 or effects[effect] < needed or unnamed:
        options = sorted({*headed, *sorted(effects, key=effects.__getitem__)[-2 if len(headed) < 2 else 3 :]})
        return kind, Reason("uncertain_type", f"unsure whether it is {' or '.join(options)}")
    return kind, None


def _tagged_headings(tagging: Tagging, page: Page) -> set[str]:
    """A heading that the list of captions knows by the same type needs less from the tagger. "Your order" is none."""
    found = set()
    for kind in _TYPES:
        for span in tagging.runs(f"title.{kind}", least=0.3):
            meanings = {caption.meaning for caption in find_captions([word.text for word in span.words])}
            is_a_caption = meanings == {"order_number"} and len(span.words) > 1
            if span.page is page and (kind in meanings or (span.probability >= 0.6 and not is_a_caption)):
                found.add(kind)
    return found


def _named_types(page: Page) -> set[str]:
    captions = (caption for line in page.lines for caption in find_captions([word.text for word in line.words]))
    meanings = {caption.meaning.removesuffix("_number") for caption in captions}
    return {_EFFECT[meaning] for meaning in meanings if meaning in _EFFECT}


def _listed_in_large_print(page: Page) -> set[str]:
    usual = median([word.box.height for word in page.words] or [0])
    found = set()
    for line in page.lines:
        if len(line.words) <= 6 and line.box.top < 0.5 and min(word.box.height for word in line.words) > 1.3 * usual:
            meanings = {caption.meaning for caption in find_captions([word.text for word in line.words])}
            found |= meanings & set(_TYPES)
    return found
