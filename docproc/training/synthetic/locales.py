"""The wording of each language and the conventions of its countries, read from languages/*.toml."""

import tomllib
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct

from docproc.training.synthetic.fonts import is_western

Options = tuple[str, ...]


class Country(Struct, frozen=True, forbid_unknown_fields=True):
    code: str
    language: str
    weight: float
    faker: str
    names: Options
    address: Options  # Faker templates
    phone: Options
    forms: Options
    banks: Options
    currency: str
    symbols: Options
    numbers: Options  # how 1234.56 is written
    dates: Options  # Babel patterns
    tax: Options
    rates: Options  # the standard rate first
    tax_id_captions: Options
    tax_id: Options  # patterns for Dice.fill, drawn until `tax_id_check` accepts one
    tax_id_check: str  # a module of stdnum
    registry: Options  # lines with numbers that are no tax id
    accounts: Options  # lines with domestic bank details
    references: Options = ("##########", "RF## #### #### ####")
    tax_number: Options = ()  # "caption: pattern" of a national number that may stand in for the VAT id
    own_numbers: Options = ()  # the forms that most of the country's invoice numbers have
    former_currency: Options = ()  # the year in which it ended, its code and its symbol
    withholding: Options = ()  # the caption and percentage of a tax that the buyer keeps back
    bare_tax_id: float = 0.0  # how often the id is printed without the country's prefix
    iban: str = ""  # the pattern after the check digits
    split_taxes: Options = ()  # "name rate+name rate" of taxes that are levied together
    symbol_first: float = 0.1
    price_level: float = 1.0  # units of the currency to a euro
    cash_step: str = "0.01"
    rounds_invoices: float = 0.0
    net_receipts: bool = False  # whether tills add the tax at the end
    letter_paper: bool = False


class Language(Struct, frozen=True):
    code: str
    weight: float
    words: dict[str, Options]
    countries: tuple[Country, ...]
    western: bool


@cache
def languages() -> dict[str, Language]:
    return {path.stem: _read(path) for path in sorted((Path(__file__).parent / "languages").glob("*.toml"))}


@cache
def countries() -> dict[str, Country]:
    return {country.code: country for language in languages().values() for country in language.countries}


def _read(path: Path) -> Language:
    data = tomllib.loads(path.read_text(encoding="utf-8"))
    words = {key: _options(value) for key, value in data["words"].items()}
    lists = {field.name for field in msgspec.structs.fields(Country) if field.type == Options}
    found = tuple(
        msgspec.convert(
            {key: _options(value) if key in lists else value for key, value in table.items()}
            | {"code": code, "language": path.stem},
            Country,
        )
        for code, table in data["countries"].items()
    )
    return Language(path.stem, data["weight"], words, found, is_western("".join(data["words"].values())))


def _options(value: str) -> Options:
    return tuple(value.split("|"))
