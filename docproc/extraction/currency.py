"""The currency of a document's total."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from docproc.core.captions import find_captions, meanings_beside
from docproc.core.record import Field, Reason
from docproc.extraction.currency_signs import NEEDS_COUNTRY, signs_in
from docproc.extraction.locale import Locale
from docproc.extraction.numbers import has_cents, reads_either_way
from docproc.extraction.spans import Span, Tagging

_MONEY_CAPTIONS = {"amount", "unit_price", "total", "subtotal", "amount_due", "currency", "paid", "tax"}


class Mention(NamedTuple):
    codes: tuple[str, ...]  # what the sign may stand for
    span: Span
    needs_country: bool


def mentions(tagging: Tagging) -> list[Mention]:
    """The signs and codes that stand by an amount or its caption. "PHP" in a description is none."""
    tagged = {word for span in tagging.runs("currency", least=0.5) for word in span.words}
    found = []
    for page in tagging.pages:
        for index, line in enumerate(page.lines):
            texts = [word.text for word in line.words]
            for at, word in enumerate(line.words):
                for sign, codes in signs_in(word.text):
                    rest = word.text.replace(sign, "", 1)
                    if not sign.isalpha() or word in tagged or _is_about_money(rest, texts, at):
                        span = Span(page, (word,), (index,), 1, True)
                        found.append(Mention(codes, span, sign.lower() in NEEDS_COUNTRY))
    return found


def _is_about_money(rest: str, texts: list[str], at: int) -> bool:
    if re.search(r"[^\W\d]{2}", rest) and "(" not in rest:
        return False
    if any(has_cents(text) or reads_either_way(text) for text in [rest, *texts[max(at - 1, 0) : at + 2]]):
        return True
    captioned = any(caption.meaning in _MONEY_CAPTIONS for caption in find_captions(texts))
    return not any(map(str.isdigit, rest)) and (captioned or len(texts) == 1)


def named_codes(found: Sequence[Mention]) -> list[str]:
    return [mention.codes[0] for mention in found if len(mention.codes) == 1 and not mention.needs_country]


def choose_currency(
    found: Sequence[Mention], total: Span | None, locale: Locale, day: date | None, assumed: str | None
) -> tuple[Field | None, Reason | None]:
    """A printed sign decides, narrowed by the codes on the page, the locale and the settings, in that order."""
    local = locale.currencies(day)
    found = [mention for mention in found if not mention.needs_country or local & set(mention.codes)]
    if not found:
        options = {assumed} if assumed and (not local or assumed in local) else local
        return (Field(next(iter(options)), 0.95) if len(options) == 1 else None), None

    words = {word.text.strip("().,:") for mention in found[:1] for word in mention.span.page.words}
    named = set(named_codes(found))

    def resolve(mention: Mention) -> str | None:
        if len(mention.codes) == 1:
            return mention.codes[0]
        codes = set(mention.codes)
        options = codes & named or (codes & local & {assumed}) or codes & local or codes & {assumed}
        # A rival code anywhere on the page, as in an exchange rate, leaves the sign open.
        return options.pop() if len(options | (codes & words)) == len(options) == 1 else None

    votes = Counter(map(resolve, found))
    beside = [mention for mention in found if total and mention.span.row == total.row]
    if total and beside:
        chosen = min(beside, key=lambda mention: -mention.span.box.overlap_x(total.box))
    else:
        chosen = next(mention for mention in found if resolve(mention) == votes.most_common(1)[0][0])
    if (code := resolve(chosen)) is None:
        return None, Reason("ambiguous_currency", f"{chosen.span.text} may be {' or '.join(chosen.codes[:4])}")
    others = votes.total() - votes[code]
    if others > votes[code] or (not beside and 3 * others > votes[code]):
        names = ", ".join(sorted(name or "another" for name in votes))
        return chosen.span.field(code, 0.5), Reason("ambiguous_currency", f"amounts are printed in {names}")
    # One sign that the vendor's country does not bear out may be a misreading, or about something else.
    sound = chosen.span.page.engine == "text-layer" and (
        beside or not local or meanings_beside(chosen.span.page, chosen.span.lines[0]) & _MONEY_CAPTIONS
    )
    lone = votes[code] == 1 and code not in local and not sound
    return chosen.span.field(code, 0.6 if lone else 0.99), None
