"""One locale for a document, from its own evidence. What that evidence leaves open stays open."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache

import babel
from phonenumbers import COUNTRY_CODE_TO_REGION_CODE

from docproc.core.captions import find_captions
from docproc.core.identifiers import is_iban, is_vat_id
from docproc.core.names import LEGAL_FORMS, fold
from docproc.core.page import Page
from docproc.core.vendors import Match, Order
from docproc.extraction.currency_signs import countries_using, currency_of
from docproc.extraction.dates import date_readings, order_shown_by
from docproc.extraction.numbers import decimal_mark_of

# English says nothing: vendors everywhere write it.
_SPOKEN_IN = {
    "de": "DE AT CH", "fr": "FR BE CH LU", "es": "ES MX AR CL CO", "it": "IT CH", "nl": "NL BE", "pt": "PT BR",
    "pl": "PL", "cs": "CZ SK", "hr": "HR SI", "sv": "SE", "da": "DK", "nb": "NO", "fi": "FI", "hu": "HU", "ro": "RO",
    "tr": "TR", "id": "ID MY",
}  # fmt: skip
# Names of taxes and registers, and words for a street, that only some countries use.
_TELLING_WORDS = {
    "gst": "AU NZ SG IN MY", "abn": "AU", "gstin": "IN", "cgst": "IN", "igst": "IN", "hst": "CA", "pst": "CA",
    "qst": "CA", "tvq": "CA", "sst": "MY", "ein": "US", "uen": "SG", "siret": "FR", "siren": "FR", "kvk": "NL",
    "hrb": "DE", "amtsgericht": "DE", "steuernummer": "DE", "firmenbuch": "AT", "oib": "HR", "nip": "PL",
    "bankgiro": "SE", "cvr": "DK", "cnpj": "BR", "rfc": "MX", "npwp": "ID", "ppn": "ID", "jalan": "MY ID",
    "jln": "MY ID",
}  # fmt: skip
_US_STATES = (
    "AL|AK|AZ|AR|CA|CO|CT|DE|DC|FL|GA|HI|ID|IL|IN|IA|KS|KY|LA|ME|MD|MA|MI|MN|MS|MO|MT|NE|NV|NH|NJ|NM|NY|NC|ND|OH|OK|"
    "OR|PA|RI|SC|SD|TN|TX|UT|VT|VA|WA|WV|WI|WY"
)
_ADDRESSES = {
    "US": re.compile(rf"[A-Za-z],? (?:{_US_STATES})[.,]? ?\d{{5}}(?:-\d{{4}})?(?:$|,| U| [^\w\s])|\bU\.?S\.?A\b"),
    "GB": re.compile(r"\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}\b|\bUK\b|\b(?:England|Scotland|Wales)\b"),
    "CA": re.compile(r"\b[ABCEGHJ-NPRSTVXY]\d[A-Z] ?\d[A-Z]\d\b"),
    "AU": re.compile(r"\b(?:NSW|VIC|QLD|WA|SA|TAS|ACT|NT),? \d{4}\b"),
    "NL": re.compile(r"\b[1-9]\d{3} ?[A-Z]{2},? [A-Z][a-z]"),
    "PL": re.compile(r"(?<![\d-])\d\d-\d{3} [^\W\d]{3}"),
    "PT": re.compile(r"(?<![\d-])\d{4}-\d{3} [^\W\d]{3}"),
    "CH": re.compile(r"\bCH-\d{4}\b|\bCHE-?\d{3}"),
}
_OF_VENDOR, _ELSEWHERE = 3.0, 1.0  # the buyer's address is elsewhere on the page


@dataclass(frozen=True)
class Locale:
    language: str | None
    countries: tuple[str, ...]  # where the vendor may be
    date_order: Order | None
    decimal_mark: str | None
    currency: str | None = None  # that the vendor is known to bill in

    def currencies(self, day: date | None) -> set[str]:
        if self.currency:
            return {self.currency}
        return {code for country in self.countries if (code := currency_of(country, day))}

    def date_choices(self, text: str) -> list[date]:
        """The one date that `text` means here, or each that it may mean."""
        readings = date_readings(text, self.language)
        if self.date_order in readings:
            return [readings[self.date_order]]
        may_be_year_first = "-" in text and self.date_order is None
        usual = [day for order, day in readings.items() if order != "YMD" or may_be_year_first]
        return list(dict.fromkeys(usual or readings.values()))


def find_locale(
    pages: Sequence[Page],
    vendor: Mapping[str, str],
    currencies: Iterable[str],
    assumed_country: str | None,
    known: Match | None = None,
) -> Locale:
    """`vendor` has the vendor's fields that were found, and `currencies` the codes that the document names."""
    lines = [line.text for page in pages for line in page.lines]
    language = language_of(pages)
    evidence = [(set(countries), weight) for countries, weight in _evidence(lines, vendor, currencies, language)]
    scores = _scores(evidence)
    best = max(scores.values(), default=0)
    leaders = {country for country, score in scores.items() if score > 0.7 * best}
    if assumed_country and (assumed_country in leaders or not leaders):
        leaders = {assumed_country}
    # A foreign customer's date order is sometimes used, so a date needs wider agreement than a currency.
    foreign = _scores([(countries, weight) for countries, weight in evidence if not countries & leaders])
    orders = {_date_order(c) for c in leaders | {country for country, score in foreign.items() if score > 0.2 * best}}
    words = " ".join(lines).split()
    order = order_shown_by(words) or (known and known.date_order) or (orders.pop() if len(orders) == 1 else None)
    return Locale(language, tuple(sorted(leaders)), order, decimal_mark_of(words), known.currency if known else None)


def _scores(evidence: list[tuple[set[str], float]]) -> dict[str, float]:
    scores: dict[str, float] = defaultdict(float)
    for countries, weight in evidence:
        for country in countries:
            scores[country] += weight
    return scores


def language_of(pages: Sequence[Page]) -> str | None:
    votes: Counter[str] = Counter()
    for page in pages:
        for line in page.lines:
            texts = [word.text for word in line.words]
            for start, stop, _, languages in find_captions(texts):
                if len("".join(texts[start:stop])) > 3:
                    votes.update(languages)
    # English captions stand in for all that another language shares with it, such as "Total" and "IBAN".
    english = votes.pop("en", 0)
    language, count = max(sorted(votes.items()), key=lambda vote: vote[1], default=("en", 0))
    return language if count >= max(3, english / 2) else "en" if english else None


def _evidence(
    lines: list[str], vendor: Mapping[str, str], currencies: Iterable[str], language: str | None
) -> Iterator[tuple[Sequence[str], float]]:
    yield _SPOKEN_IN.get(language or "", "").split(), 1.5
    if is_vat_id(tax_id := vendor.get("vendor_tax_id", "")):
        yield [tax_id[:2].replace("EL", "GR")], _OF_VENDOR
    if is_iban(iban := vendor.get("iban", "")):
        yield [iban[:2]], 2
    forms = (LEGAL_FORMS.get(fold(word), "") for word in vendor.get("vendor_name", "").split()[1:])
    yield " ".join(forms).split(), 1.5
    yield _countries_in([vendor.get("vendor_address", "")], language), _OF_VENDOR - _ELSEWHERE
    yield from (([country], _ELSEWHERE) for country in set(_countries_in(lines, language)))
    for code in set(currencies) - {"USD"}:  # which is billed in everywhere
        yield countries_using(code), 1 if code == "EUR" else 2
    text = "\n".join(lines)
    for word in _TELLING_WORDS.keys() & set(map(str.lower, re.findall(r"[A-Za-z]{3,}", text))):
        if word != "ein" or language == "en":
            yield _TELLING_WORDS[word].split(), 1
    for prefix in set(re.findall(r"(?<![\w+])\+ ?\(?(\d{1,3})[\d ()./-]{8,}", text)):
        regions = next(filter(None, (COUNTRY_CODE_TO_REGION_CODE.get(int(prefix[:n])) for n in (1, 2, 3))), ())
        yield ("US", "CA") if "US" in regions else regions[:1], 1
    domains = {ending.upper().replace("UK", "GB") for ending in re.findall(r"(?:@|www\.)[\w.-]+\.([a-z]{2})\b", text)}
    yield [ending for ending in domains - {"IO", "CO", "AI", "TV", "ME", "EU"} if currency_of(ending, None)], 1


def _countries_in(lines: Iterable[str], language: str | None) -> list[str]:
    found = []
    for line in lines:
        found += [country for country, pattern in _ADDRESSES.items() if pattern.search(line)]
        for part in re.split(r"[,|·•]|\d+| - ", line):
            words = part.split()
            endings = (fold("".join(words[-length:])) for length in (1, 2, 3, 4))
            found += filter(None, (_country_names(language or "en").get(ending) for ending in endings))
    return found


@cache
def _country_names(language: str) -> dict[str, str]:
    names = {"unitedstatesofamerica": "US"}
    for spoken in ("en", language):
        territories = babel.Locale(spoken).territories
        names |= {fold(name): code for code, name in territories.items() if currency_of(code, None) and code != "EU"}
    # These are more often a US state, a person or a product.
    return {name: code for name, code in names.items() if code not in {"GE", "JE", "JO", "TD", "ZZ"}}


@cache
def _date_order(country: str) -> Order | None:
    if country == "CA":  # all three orders are in daily use
        return None
    try:
        pattern = babel.Locale.parse(f"und_{country}").date_formats["short"].pattern
    except babel.UnknownLocaleError:  # an island that shares a larger country's currency
        return "DMY"
    first = next(letter for letter in pattern if letter in "dMy")
    return "DMY" if first == "d" else "MDY" if first == "M" else "YMD"
