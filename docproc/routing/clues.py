"""What a page's wording says about its place in a document. The patterns work on lower case without accents."""

import re
import unicodedata
from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

from docproc.core.captions import find_captions
from docproc.core.page import Line, Page
from docproc.core.schema import PAYABLE_TYPES

AMOUNT = re.compile(r"(?<![\d.,/:])\d[\d.,'’]*[.,]\d\d(?![\d%]|[.,/]\d| ?%)|[$€£¥₹] ?\d[\d.,]*")
DATE = re.compile(
    r"\b\d{1,2}([./-]) ?\d{1,2}\1 ?(?:\d{4}|\d\d)\b|\b\d{4}([./-])\d{1,2}\2\d{1,2}\b"
    r"|\b\d{1,2}\W{1,2}(?:de )?[^\W\d]{3,12}\W{1,2}(?:de )?(?:19|20)\d\d\b|\b[^\W\d]{3,9}\.? \d{1,2}\w{0,2}, ?\d{4}\b"
)
_THOUSANDS = re.compile(r"\d{1,3}(?:[.,]\d{3})+\b")  # an amount in a currency without cents

_OF = r"(?:/|of|von|sur|de|di|van|z|ze|od|av|af|din)"
_NUMBERED = re.compile(
    rf"\b([a-z]+)\.?(?: ?(?:no|nr)\.?)?[ :]*(?P<page>\d{{1,3}})(?: ?(?:{_OF}|\() ?(?P<of>\d{{1,3}})\b|$)"
)
_SHORT_FOR_PAGE = ("p", "pg", "s", "str", "blz", "blad", "sheet", "hoja", "folha")  # known only by an "of" after them
_BARE_NUMBERED = re.compile(rf"()(?P<page>[1-9]\d?) ?{_OF} ?(?P<of>\d{{1,2}})")
_FOLIO = re.compile(r"[-–— ]*(\d{1,3})[-–—. ]*")
_VALUE = re.compile(r"[ .:#°]*((?:[a-z]{1,4} )?[a-z\d/_.\\-]*\d[a-z\d/_.\\-]*)")
_CARRIED = re.compile(
    r"carried forward|\bc/f\b|continued|page subtotal|ubertrag|fortsetzung|a reporter|suma y sigue|a riportare"
    r"|a transportar|transporteren|do przeniesienia|k prevodu|prijenos"
)
_TERMS = re.compile(
    r"\bterms\b|conditions|bedingungen|\bagb\b|voorwaarden|condiciones|condizioni|condicoes|warunki|podminky|uvjeti"
    r"|villkor|betingelser|vilkar|ehdot|feltetelek|conditii"
)
_OPENING = re.compile(
    r"(?:dear|sehr geehrter?|geachte|estimad[oa]s?|gentile) |(?:memorandum|memo)$|(?:subject|betreff) ?:"
)
_CLOSING = re.compile(r"sincerely|faithfully|truly yours|yours truly|regards|freundlichen gr|groet|salutations|saluti")
_CONTRACT_TITLE = re.compile(r"(?:agreement|contract|vertrag)$")
_ANNEX = re.compile(r"exhibit [a-z]\b|schedule|annex|appendix|attachment|addendum|anlage")
_SIGNED = re.compile(r"in witness whereof|/s/|^by ?:|^signature")
_LONGEST_CAPTIONED = 10  # words; a longer line is prose, whatever it mentions
_HEAD_ROWS = 25
_FEWEST_WORDS = 15
_MOST_RECEIPT_WORDS = 150
_LOOKALIKES = str.maketrans("oil", "011")


class Numbering(NamedTuple):
    page: int
    of: int | None


class Clues(NamedTuple):
    # Of a bill
    number: str | None  # the document's own, in a form that survives OCR
    totals: frozenset[str]  # the digits of amounts that are called a total
    titles: frozenset[str]  # the types of document that its headings name
    tendered: bool  # it shows the change that was given at a till
    dated: bool
    priced: bool
    lists_prices: bool  # it is short, and several of its rows end in an amount
    heading: frozenset[str]  # the codes and dates at its top, if it is headed like a first page
    # Of its place in a document
    numbering: Numbering | None
    folio: int | None  # a number that stands alone at its top or bottom
    continues: bool  # it says that more follows
    terms: bool  # it is headed as terms and conditions
    opens: bool  # like a letter or a memo
    closes: bool  # like a letter
    opens_contract: bool
    signed: bool
    breaks_off: bool  # in mid-sentence
    resumes: bool
    # Of what it shares with other pages
    head_words: frozenset[str]
    edges: frozenset[str]  # its first and last lines, where a letterhead and a footer stand
    codes: frozenset[str]  # every word with a digit
    vocabulary: frozenset[str]  # its long words
    type_size: float
    prose: bool
    legible: bool

    @property
    def names_a_bill(self) -> bool:
        return bool(self.totals and (self.titles or self.number))


class _Captioned(NamedTuple):
    line: Line
    words: list[str]
    captions: list[tuple[int, int, str]]  # start, stop and meaning


def is_legible(page: Page) -> bool:
    return sum(word.confidence >= 0.8 and len(word.text) > 2 for word in page.words) >= _FEWEST_WORDS


def find_clues(page: Page) -> Clues:
    page_rows, words = page.rows, page.words
    rows = [" ".join(_plain(line.text) for line in row) for row in page_rows]
    priced = [bool(AMOUNT.search(row)) for row in rows]
    # A document's own date stands in a short line, and not beside an amount as that of an item does.
    dated_rows = [
        index
        for index, row in enumerate(page_rows)
        if not priced[index] and any(len(line.words) <= 8 and DATE.search(line.text) for line in row)
    ]
    head = [row for row, has_amount in zip(rows[:_HEAD_ROWS], priced, strict=False) if not has_amount]
    headed = len(head) >= 4 and any(index < _HEAD_ROWS and sum(priced[:index]) <= 2 for index in dated_rows)
    short = [_captioned(line) for line in page.lines if len(line.words) <= _LONGEST_CAPTIONED]
    short_top = [row for row in rows[:8] if len(row.split()) <= 8]
    sentences = [line.text for line in page.lines if len(line.words) >= 8 and not AMOUNT.search(line.text[-12:])]
    return Clues(
        number=next(_numbers(page, short), None),
        totals=frozenset(_totals(page, short)),
        titles=frozenset(_titles(short)),
        tendered=any(meaning == "change" for each in short for *_, meaning in each.captions),
        dated=bool(dated_rows),
        priced=any(priced),
        lists_prices=len(words) < _MOST_RECEIPT_WORDS and sum(map(_ends_in_price, rows)) >= 2,
        heading=_codes(head) if headed else frozenset(),
        numbering=next(_numberings(page_rows), None),
        folio=next((int(match[1]) for row in rows[-1:] + rows[:1] if (match := _FOLIO.fullmatch(row))), None),
        continues=any(_CARRIED.search(row) and len(row.split()) <= 12 for row in rows[len(rows) // 2 :]),
        terms=any(_TERMS.search(row) for row in rows[:5] if len(row.split()) <= 12),
        opens=any(_OPENING.match(row) for row in rows[:20]),
        closes=any(_CLOSING.search(row) and len(row.split()) <= 6 for row in rows),
        opens_contract=any(map(_CONTRACT_TITLE.search, short_top)) and not any(map(_ANNEX.match, rows[:8])),
        signed=any(map(_SIGNED.search, rows)),
        breaks_off=bool(sentences) and sentences[-1][-1].islower() and _plain(sentences[-1]) in rows[-3:],
        resumes=any(row[0].text[0].islower() and len(row[0].words) >= 4 for row in page_rows[:2]),
        head_words=frozenset(re.findall(r"[a-z]{3,}", " ".join(rows[:8]))),
        edges=frozenset(_edges(page_rows)),
        codes=_codes(rows),
        vocabulary=frozenset(re.findall(r"[a-z]{6,}", " ".join(rows))),
        type_size=median([word.box.height for word in words] or [0]),
        prose=sum(len(text.split()) for text in sentences) > 0.6 * len(words),
        legible=is_legible(page),
    )


def _captioned(line: Line) -> _Captioned:
    words = re.findall(r"[^\s:#°]+", re.sub(r"(?<=[a-z]\.)(?=\d)", " ", _plain(line.text)))
    return _Captioned(line, words, [(each.start, each.stop, each.meaning) for each in find_captions(words)])


def _titles(lines: list[_Captioned]) -> Iterator[str]:
    for line, words, captions in lines:
        if line.row < _HEAD_ROWS and len(words) <= 6:
            yield from (meaning for *_, meaning in captions if meaning in PAYABLE_TYPES)


def _ends_in_price(row: str) -> bool:
    return bool(re.search(r"\d[.,]\d{2,3}(?: \w)?$", row))


def _plain(text: str) -> str:
    text = re.sub(r"º(?=\d)", "º ", text.lower())  # or it would become an o that is part of the number
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)).replace("ł", "l")


def _code(text: str) -> str:
    return re.sub(r"[^a-z\d]", "", text).translate(_LOOKALIKES)


def _codes(rows: list[str]) -> frozenset[str]:
    return frozenset(_code(word) for row in rows for word in re.split(r"[\s:#°]+", row) if re.search(r"\d", word))


def _edges(rows: list[list[Line]]) -> Iterator[str]:
    for line in (line for row in rows[:3] + rows[-3:] for line in row):
        if len(letters := re.sub("[^a-z]", "", _plain(line.text))) >= 10:
            yield letters


def _numberings(rows: list[list[Line]]) -> Iterator[Numbering]:
    found = []
    for index, row in enumerate(rows):
        texts = [_plain(line.text) for line in row]
        for text, following in zip(texts, [*texts[1:], ""], strict=True):
            if named := list(
                filter(_names_a_page, _NUMBERED.finditer(f"{text} {following}" if _alone(text) else text))
            ):
                found += named
            elif (index < 1 or index >= len(rows) - 3) and (match := _BARE_NUMBERED.fullmatch(text)):
                found += [] if 0.1 < row[0].box.centre_y < 0.88 else [match]
    for match in sorted(found, key=lambda match: (not match["of"], not match[1])):
        numbering = Numbering(int(match["page"]), int(match["of"]) if match["of"] else None)
        if 0 < numbering.page <= (numbering.of or numbering.page):
            yield numbering


def _alone(text: str) -> bool:
    return bool(re.fullmatch(r"[a-z]+\W*", text))


def _names_a_page(match: re.Match[str]) -> bool:
    """ "See the terms on page 2" is no page number, and "Str. 5" is a street."""
    if match[1] in _SHORT_FOR_PAGE:
        return bool(match["of"]) and match.end() == len(match.string) and match.start() == 0
    return bool(match["of"] or match.start() == 0) and any(each.meaning == "page" for each in find_captions([match[1]]))


def _numbers(page: Page, lines: list[_Captioned]) -> Iterator[str]:
    """Values after, beside or under a caption such as "Invoice no." near the top."""
    for line, words, captions in lines:
        for start, stop, meaning in captions:
            numbered = next((end for begin, end, word in captions if begin == stop and word == "number"), None)
            titled = meaning in PAYABLE_TYPES and (start == 0 or numbered)
            if line.box.top > 0.5 or not (titled or meaning == "invoice_number"):
                continue
            rest = " ".join(words[numbered or stop :])
            for candidate in [rest] if rest.strip(" .") else _neighbours(line, page):
                value = _VALUE.match(candidate)
                if value and not DATE.match(candidate.lstrip(" .:")) and not AMOUNT.fullmatch(value[1]):
                    yield _code(value[1].rpartition(" ")[2])


def _neighbours(line: Line, page: Page) -> list[str]:
    box, later = line.box, page.lines[page.lines.index(line) + 1 :]
    beside = [other for other in later[:1] if other.row == line.row]
    under = [other for other in later[:12] if other.box.overlap_x(box) > 0 and box.overlap_y(other.box) > -box.height]
    return [text for other in beside + under[:1] if len((text := _plain(other.text)).split()) <= 2]


def _totals(page: Page, lines: list[_Captioned]) -> Iterator[str]:
    for line, words, captions in lines:
        if starts := [start for start, _, meaning in captions if meaning in ("total", "amount_due")]:
            right = [other.text for other in page.lines if other.row == line.row and other.box.left > line.box.left]
            text = " ".join([*words[starts[0] :], *right])
            if not _CARRIED.search(_plain(line.text)):
                amounts = AMOUNT.findall(text) or _THOUSANDS.findall(text)
                yield from filter(None, (re.sub(r"\D", "", amount).lstrip("0") for amount in amounts[-1:]))
