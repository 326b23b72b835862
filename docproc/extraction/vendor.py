"""Which of the parties that a document names is its vendor."""

import re
from math import exp, log
from typing import NamedTuple

from rapidfuzz import fuzz

from docproc.core.captions import find_captions, meanings_beside
from docproc.core.names import bare_name, fold, same_party
from docproc.extraction.candidates import Candidate
from docproc.extraction.confidence import Choice
from docproc.extraction.hints import web_names
from docproc.extraction.party_names import has_legal_form
from docproc.extraction.proposals import after_captions
from docproc.extraction.spans import Span, Tagging

# How much likelier, as a logarithm, each sign makes a party.
_WEIGHTS = {
    "tagged": 0.7,  # for each unit of the tagger's own logit
    "legal_form": 1.0,
    "domain": 0.7,
    "by_address": 0.8,
    "large": 0.5,
    "fills_line": 0.5,
    "called_seller": 0.7,
    "taken_for_buyer": -1.5,
    "bank": -1.0,
    "wording": -0.7,
}
_NONE_OF_THEM = -1.0
_STRONG = 0.6
_BANK = re.compile(r"ban[ckq]|kasse|finan[cz]|factor|payment", re.I)


class _Surroundings(NamedTuple):
    sellers: list[str]  # the texts after a seller's caption
    domains: set[str]
    addresses: list[Span]
    customers: list[Candidate]


def party_spellings(found: list[Candidate]) -> list[list[Candidate]]:
    parties: list[list[Candidate]] = []
    for candidate in found:
        own = next((party for party in parties if same_party(party[0].value, candidate.value)), None)
        if own is None:
            parties.append([candidate])
        else:
            own.append(candidate)
    return parties


def choose_vendor(tagging: Tagging, found: list[Candidate], customers: list[Candidate]) -> Choice | None:
    parties = party_spellings(found)[:6]
    if not parties:
        return None
    around = _Surroundings(
        [span.text for span in after_captions(tagging, "seller", 1)],
        web_names(word.text for page in tagging.pages for word in page.words),
        tagging.blocks("vendor_address"),
        customers,
    )
    signs = [_signs(party, around) for party in parties]
    odds = [exp(sum(_WEIGHTS[name] * value for name, value in each.items())) for each in signs]
    leader = odds.index(max(odds))
    party, best = parties[leader], fullest_spelling(parties[leader])
    # A brand beside the legal name is no rival. Another company is.
    against = exp(_NONE_OF_THEM) + sum(
        chance * (0.2 if _is_brand_beside(other[0], best) else 1)
        for chance, other in zip(odds, parties, strict=True)
        if other is not party
    )
    rivals = [against / (against + odds[leader]), signs[leader]["taken_for_buyer"]]
    # Real documents mislead more often than the weights know, so some rivals always count.
    for other, its in zip(parties, signs, strict=True):
        if other is not party and not its["bank"]:
            is_the_payee = its["called_seller"] and not signs[leader]["called_seller"] and other[0].probability > 0.5
            chance = 1 if is_the_payee else other[0].probability * its["legal_form"]
            rivals.append(_STRONG * chance * (1 - its["taken_for_buyer"]))
    if not has_legal_form(best.value):
        # With nothing to end it, a name may be the short spelling, and the rest a branch or a department.
        bare = bare_name(best.value)
        rivals += [other.probability / 2 for other in party if fuzz.ratio(bare, bare_name(other.value)) < 80]
        rivals.append(_STRONG * (not signs[leader]["domain"] and _prints_another_brand(tagging, customers)))
    is_repeated = sum(len(other.spans) for other in party if bare_name(other.value) == bare_name(best.value)) > 1
    confirmations = has_legal_form(best.value) + (is_repeated + signs[leader]["domain"]) / 2
    return Choice(best, max(rivals), confirmations, any(map(_fills_its_lines, best.spans)))


def fullest_spelling(party: list[Candidate]) -> Candidate:
    def fullness(candidate: Candidate) -> float:
        legibility = max(span.legibility for span in candidate.spans)
        length = min(len(bare_name(candidate.value)), 30)
        return candidate.probability * (1 + 0.6 * has_legal_form(candidate.value) + 0.01 * length + 0.2 * legibility)

    return max(party, key=fullness)


def _signs(party: list[Candidate], around: _Surroundings) -> dict[str, float]:
    name, spans = party[0].value, [span for spelling in party for span in spelling.spans]
    chance, (sellers, domains, addresses, customers) = min(max(party[0].probability, 0.02), 0.98), around
    is_under_caption = any("seller" in meanings_beside(span.page, span.lines[0]) for span in spans[:4])
    usual = sorted(word.box.height for word in spans[0].page.words)[len(spans[0].page.words) // 2]
    return {
        "tagged": log(chance / (1 - chance)),
        "legal_form": any(has_legal_form(spelling.value) for spelling in party),
        "domain": any(same_party(name, domain) for domain in domains),
        "by_address": any(_heads(span, address) for address in addresses for span in spans),
        "large": any(span.words[0].box.height > 1.25 * usual for span in spans),
        "fills_line": any(map(_fills_its_lines, spans)),
        "called_seller": is_under_caption or any(same_party(name, seller) for seller in sellers),
        "taken_for_buyer": max((other.probability for other in customers if same_party(name, other.value)), default=0),
        "bank": bool(_BANK.search(name)),
        "wording": not has_legal_form(name) and bool(re.search(r"\d\d", name) or find_captions(name.split()[:1])),
    }


def _prints_another_brand(tagging: Tagging, customers: list[Candidate]) -> bool:
    """Whether the name in a web address is also printed by itself, and is not the customer's."""
    texts = [word.text for page in tagging.pages for word in page.words]
    brands = web_names(texts) & {fold(text) for text in texts}
    return any(not any(same_party(brand, customer.value) for customer in customers) for brand in brands)


def _is_brand_beside(other: Candidate, best: Candidate) -> bool:
    """Directly over the legal name, it may as well be that name's first line."""
    over = {(page, row - 1) for page, row in (span.row for span in best.spans)}
    stands_apart = len(best.spans) > 1 or all(span.row not in over for span in other.spans)
    return has_legal_form(best.value) and not has_legal_form(other.value) and stands_apart


def _heads(name: Span, address: Span) -> bool:
    """Whether the address follows the name, on its row or under it with at most a registration number between."""
    if name.page is not address.page or address.probability < 0.7:
        return False
    gap = address.box.top - name.box.bottom
    under = name.box.overlap_x(address.box) > 0 and -name.box.height < gap < 3 * address.words[0].box.height
    return under or (name.row == address.row and 0 <= address.words[0].box.left - name.box.right < 0.1)


def _fills_its_lines(name: Span) -> bool:
    first, last = (name.page.lines[name.lines[at]].words for at in (0, -1))
    before = [word.text for word in first if word.box.left < name.words[0].box.left]
    opens = not before or before[-1].endswith(":")
    return opens and (name.words[-1] == last[-1] or has_legal_form(name.text))
