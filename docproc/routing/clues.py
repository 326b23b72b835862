"""What a page's wording says about its place in a document. The patterns work on lower case without accents."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from docproc.core.page import Line, Page

AMOUNT = re.compile(r"(?<![\d.,/:])\d[\d.,'’]*[.,]\d\d(?![\d%]|[.,/]\d| ?%)|[$€£¥₹] ?\d[\d.,]*")
DATE = re.compile(
    r"\b\d{1,2}([./-]) ?\d{1,2}\1 ?(?:\d{4}|\d\d)\b|\b\d{4}([./-])\d{1,2}\2\d{1,2}\b"
    r"|\b\d{1,2}\W{1,2}(?:de )?[^\W\d]{3,12}\W{1,2}(?:de )?(?:19|20)\d\d\b|\b[^\W\d]{3,9}\.? \d{1,2}\w{0,2}, ?\d{4}\b"
)

_PAGE = (
    r"(?:page|pg|sheet|seite|blatt|pagina|pag|hoja|folha|blad|blz|strona|strana|stranica|stran|sida|side|sivu"
    r"|oldal|sayfa|str(?=\.? ?\d+ ?(?:/|z|od) ?\d))"  # alone, "Str. 5" is a street
)
_OF = r"(?:/|of|von|sur|de|di|van|z|ze|od|av|af|din)"
_NUMBERED = re.compile(rf"\b{_PAGE}\.?(?: ?(?:no|nr)\.?)?[ :]*(\d{{1,3}})(?: ?(?:{_OF}|\() ?(\d{{1,3}})\b|$)")
_BARE_NUMBERED = re.compile(rf"(\d{{1,2}}) ?{_OF} ?(\d{{1,2}})")

_TITLE = (
    r"(?:invoice|inv|credit (?:note|memo)|receipt|rechnungs?|rechnungskorrektur|handelsrechnung|gutschrifts?|quittungs?"
    r"|facture|avoir|factura|fatura|fattura|nota (?:de|di) credito|recibo|ricevuta|factuur|creditnota|faktur[ay]?"
    r"|kreditfaktura|dobropisu?|danovy doklad|racuna?|kvitto|lasku|laskun|szamla)"
)
_NUMBER = r"(?:number|nummer|numero|numer|cislo|broj|szam|num|no|nr|br|id|n[°o]|n\.[°o]|n|c|#)"
_CAPTION = re.compile(
    rf"\b{_TITLE}(?: vat)?[ .-]*{_NUMBER}(?![a-z])|\b{_NUMBER}[ .]*(?:d[ea]l?l?a? )?{_TITLE}\b|(?:^|, | - ){_TITLE}\b"
)
_VALUE = re.compile(r"[ .:#°]*((?:[a-z]{1,4} )?[a-z\d/_.\\-]*\d[a-z\d/_.\\-]*)")
_TITLED = re.compile(rf"\b{_TITLE}")
_CREDIT_TITLE = re.compile(
    r"\b(?:credit (?:note|memo)|gutschrift|rechnungskorrektur|stornorechnung|avoir|nota (?:de|di) credito|creditnota"
    r"|creditfactuur|kreditfaktura|dobropis|korygujaca|rectificativa)"
)
_TOTAL = re.compile(
    r"\b(?:total|totaal|gesamt|endbetrag|endsumme|rechnungs(?:betrag|summe)|zahlbetrag|bruttosumme|summe|zu zahlen"
    r"|(?:amount|balance) (?:due|payable)|a payer|a pagar|da pagare|te betalen|razem|do zaplaty|suma|celkem|k uhrade"
    r"|ukupno|za platiti|summa|att betala|i alt|yhteensa|osszesen)"
)
_CARRIED = re.compile(
    r"carried forward|\bc/f\b|continued|page subtotal|ubertrag|fortsetzung|a reporter|suma y sigue|a riportare"
    r"|a transportar|transporteren|do przeniesienia|k prevodu|prijenos"
)
_FEWEST_WORDS = 15
_MOST_RECEIPT_WORDS = 150
_LOOKALIKES = str.maketrans("oil", "011")


class Numbering(NamedTuple):
    page: int
    of: int | None


class Clues(NamedTuple):
    numbering: Numbering | None
    number: str | None  # the document's own, in a form that survives OCR
    totals: frozenset[str]  # the digits of amounts that are called a total
    continues: bool  # it says that more follows
    dated: bool
    priced: bool
    lists_prices: bool  # it is short, and several of its rows end in an amount
    heading: frozenset[str]  # the codes and dates at its top, if it is headed like a first page
    names_a_bill: bool  # it has both a bill's title and a total
    credits: bool  # it has a credit note's title
    legible: bool  # at least a few words were read
    head_words: frozenset[str]
    codes: frozenset[str]  # every word with a digit


def find_clues(page: Page) -> Clues:
    rows = [" ".join(_plain(line.text) for line in row) for row in page.rows]
    priced = [bool(AMOUNT.search(row)) for row in rows]
    # A document's own date stands in a short line, and not beside an amount as that of an item does.
    dated_rows = [
        index
        for index, row in enumerate(page.rows)
        if not priced[index] and any(len(line.words) <= 8 and DATE.search(line.text) for line in row)
    ]
    head = [row for row, has_amount in zip(rows[:25], priced, strict=False) if not has_amount]
    headed = len(head) >= 4 and any(index < 25 and sum(priced[:index]) <= 2 for index in dated_rows)
    totals = frozenset(_totals(rows))
    return Clues(
        numbering=next(_numberings(page), None),
        number=next(_numbers(page), None),
        totals=totals,
        continues=any(_CARRIED.search(row) for row in rows[len(rows) // 2 :]),
        dated=bool(dated_rows),
        priced=any(priced),
        lists_prices=len(page.words) < _MOST_RECEIPT_WORDS and sum(map(_ends_in_price, rows)) >= 2,
        heading=_codes(head) if headed else frozenset(),
        names_a_bill=bool(totals) and any(_TITLED.search(row) for row in rows[:25]),
        credits=any(_CREDIT_TITLE.search(row) for row in head),
        legible=sum(word.confidence >= 0.8 and len(word.text) > 2 for word in page.words) >= _FEWEST_WORDS,
        head_words=frozenset(re.findall(r"[a-z]{3,}", " ".join(rows[:8]))),
        codes=_codes(rows),
    )


def _ends_in_price(row: str) -> bool:
    return bool(re.search(r"\d[.,]\d{2,3}(?: \w)?$", row))


def _plain(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.lower())).replace("ł", "l")


def _code(text: str) -> str:
    return re.sub(r"[^a-z\d]", "", text).translate(_LOOKALIKES)


def _codes(rows: list[str]) -> frozenset[str]:
    return frozenset(_code(word) for row in rows for word in re.findall(r"[^\s:#°]*\d[^\s:#°]*", row))


def _numberings(page: Page) -> Iterator[Numbering]:
    rows = page.rows
    found = []
    for index, row in enumerate(rows):
        texts = [_plain(line.text) for line in row]
        for text, following in zip(texts, [*texts[1:], ""], strict=True):
            match = _NUMBERED.search(f"{text} {following}" if re.fullmatch(rf"{_PAGE}\W*", text) else text)
            # "See the terms on page 2" is no page number.
            if match and (match[2] or match.start() == 0):
                found.append(match)
            elif (index < 1 or index >= len(rows) - 3) and (match := _BARE_NUMBERED.fullmatch(text)):
                at_edge = not 0.1 < row[0].box.centre_y < 0.88
                found += [match] if at_edge and match[1][0] != "0" else []
    for match in sorted(found, key=lambda match: (not match[2], match.re is _BARE_NUMBERED)):
        numbering = Numbering(int(match[1]), int(match[2]) if match[2] else None)
        if 0 < numbering.page <= (numbering.of or numbering.page):
            yield numbering


def _numbers(page: Page) -> Iterator[str]:
    """Values after, beside or under a caption such as "Invoice no." near the top."""
    lines = [line for line in page.lines if line.box.top < 0.5]
    for index, line in enumerate(lines):
        text = _plain(line.text)
        if not (caption := _CAPTION.search(text)):
            continue
        rest = text[caption.end() :]
        for candidate in [rest] if rest.strip(" .:#°") else _neighbours(line, lines[index + 1 :]):
            value = _VALUE.match(candidate)
            if value and not DATE.match(candidate.lstrip(" .:")) and not AMOUNT.fullmatch(value[1]):
                yield _code(value[1].rpartition(" ")[2])


def _neighbours(line: Line, later: list[Line]) -> list[str]:
    box = line.box
    beside = [other for other in later[:1] if other.row == line.row]
    under = [other for other in later[:12] if other.box.overlap_x(box) > 0 and box.overlap_y(other.box) > -box.height]
    return [text for other in beside + under[:1] if len((text := _plain(other.text)).split()) <= 2]


def _totals(rows: list[str]) -> Iterator[str]:
    for row in rows:
        if (caption := _TOTAL.search(row)) and not _CARRIED.search(row):
            amounts = AMOUNT.findall(row, caption.end()) or re.findall(r"\d[.,]\d{3}\b", row[caption.end() :])
            yield from filter(None, (re.sub(r"\D", "", amount).lstrip("0") for amount in amounts[-1:]))
