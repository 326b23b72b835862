"""Invented companies and people, with identifiers that pass their checksums."""

from dataclasses import dataclass
from functools import cache
from importlib import import_module

from faker import Faker
from stdnum import iban

from docproc.core.identifiers import compact
from docproc.core.names import fold
from docproc.training.synthetic.dice import Dice
from docproc.training.synthetic.locales import Country, countries, languages

_TAX_IDS = 150  # for each country; finding one with a right checksum takes up to a thousand draws
_STARTS = (
    "al ar be bri ca co da del e el en eu fa fi flo ga geo hel hy i in ja ka ki lo lu ma me mi mo na ne no o om "
    "pa pi pro qua ra re ro sa se si so sta syn ta te tri u va ve vi wa xe ya ze zo"
)
_MIDDLES = "ba ca da di fi ga ko la li lo ma me mi na ni no pe ra ri ro sa ta te ti to va ve vi xi zu"
_ENDS = "x n s r tec com net via lux max ra tron sys line ly fy data med mat plan star nova flex tel io um a o is"
_NOUNS = (
    "Alpha Apex Arrow Atlas Aurora Blue Bright Cedar City Cloud Core Crown Delta Digital Eagle Eco Euro Express "
    "First Fox Global Golden Green Harbour Horizon Inter Iron Lotus Media Metro Micro Net Nord Nova Oak Office "
    "Omega One Orion Peak Pixel Plus Point Prime Pro Red River Royal Silver Sky Smart Sol Star Stone Sun Tech "
    "Terra Top Union Vector Vista Web West Wood 24 360"
)


@dataclass(frozen=True)
class Party:
    country: Country
    name: str
    brand: str  # the name without its legal form
    address: tuple[str, ...]
    tax_id: str  # as printed
    phone: str
    site: str
    email: str
    contact: str


@cache
def _faker(locale: str) -> Faker:
    fake = Faker(locale, use_weighting=False)
    if locale == "it_IT":  # its cities come from a set, whose order differs between processes
        places = fake.provider("faker.providers.address")
        places.cities = sorted(places.cities)
    return fake


def faker(dice: Dice, country: Country) -> Faker:
    fake = _faker(country.faker)
    fake.seed_instance(dice.getrandbits(32))
    return fake


def person(fake: Faker) -> str:
    return f"{fake.first_name()} {fake.last_name()}"


def coined(dice: Dice) -> str:
    middle = dice.choice(_MIDDLES.split()) * dice.chance(0.7)
    return (dice.choice(_STARTS.split()) + middle + dice.choice(_ENDS.split())).capitalize()


def address(dice: Dice, country: Country, abroad: bool = False) -> tuple[str, ...]:
    lines = faker(dice, country).parse(dice.fill(dice.favour(country.address))).split("\n")
    if dice.chance(0.9 if abroad else 0.2):
        lines.append(dice.favour(country.names))
    return tuple(" ".join(line.split()) for line in lines if line.strip())


def party(dice: Dice, country: Country, trade: str = "", private: bool = False, abroad: bool = False) -> Party:
    """`trade` names the list of words that say what the business does."""
    fake = faker(dice, country)
    brand = person(fake) if private else _brand(dice, fake, country, trade)
    name = brand
    if not private and dice.chance(0.55 if trade else 0.88):
        name = f"{brand} {dice.favour(country.forms)}".replace(" ,", ",")
        if dice.chance(0.07):
            name += f" {dice.choice([fake.city(), country.names[0], '& Co.', coined(dice)])}"
    if dice.chance(0.15):
        name, brand = name.upper(), brand.upper()
    domain = f"{fold(brand)[:16]}.{dice.choice(['com', country.code.lower().replace('gb', 'co.uk')])}"
    mailbox = dice.choice(["info", "office", "billing", "contact", "sales", "hello", fold(fake.last_name())])
    contact, site = person(fake), dice.favour(["www.", "", "https://www."]) + domain
    phone = dice.fill(dice.choice(country.phone))
    lines = address(dice, country, abroad)
    return Party(
        country, name, brand, lines, _printed_tax_id(dice, country), phone, site, f"{mailbox}@{domain}", contact
    )


def _brand(dice: Dice, fake: Faker, country: Country, trade: str) -> str:
    words = languages()[country.language].words
    doing, surname = dice.choice(words[trade or "trades"]), fake.last_name()
    one, other = dice.sample(_NOUNS.split(), 2)
    own = dice.choice([surname, coined(dice), coined(dice), one, dice.fill("???")])
    shapes = {
        f"{own} {doing}": 5.0,
        f"{doing} {own}": 1.0 if country.language == "en" else 3.0,
        coined(dice): 2.5,
        f"{one}{dice.choice([' ', '', '-'])}{other}": 1.5,
        f"{one} {other} {doing}": 1.5,
        f"{surname}{dice.choice([' & ', '-', ' + ', ', ' + fake.last_name() + ' & '])}{fake.last_name()}": 1.2,
        person(fake): 0.8,
        f"{doing} {person(fake)}": 0.7,
        f"{person(fake)} {doing}": 0.7,
        f"{fake.city()} {doing}": 0.7,
        f"{coined(dice)} {dice.choice([country.names[0], 'International', 'Europe', 'Group', 'Services'])}": 1.2,
        f"{dice.fill(dice.choice(['?.?.', '?&?', '??', '?^']))} {surname} {doing}": 0.6,
        coined(dice).lower() + dice.choice(["", "", ".com", ".io", "24"]): 0.7,
        surname: 0.6,
        f"{dice.fill('???')} {coined(dice)} {doing} {dice.choice('&-+')} {dice.choice(words['trades'])}": 0.8,
        f"{doing} {' '.join(fake.words(2))} {fake.city()} {surname}": 0.6,
        f"{dice.choice([one.lower(), 'e', coined(dice).lower()])}{dice.choice('- ')}{doing}": 0.9,
        f"{fold(one + other)}.{dice.choice(['com', 'net', country.code.lower()])}": 0.4,
        " ".join(fake.words(dice.randint(1, 3))).title(): 1.2,
    }
    return dice.weighted(shapes)


@cache
def _tax_id(code: str, index: int) -> str:
    country, dice = countries()[code], Dice(f"{code}{index}")
    check, pattern = import_module(f"stdnum.{country.tax_id_check}"), dice.favour(country.tax_id)
    while not check.is_valid(compact(candidate := dice.fill(pattern))):
        pass
    return candidate


def _printed_tax_id(dice: Dice, country: Country) -> str:
    tax_id = _tax_id(country.code, dice.randrange(_TAX_IDS))
    return tax_id.removeprefix(country.code).strip() if dice.chance(country.bare_tax_id) else tax_id


def bank_account(dice: Dice, country: Country) -> str:
    """An IBAN, or nothing in a country without them."""
    if not country.iban:
        return ""
    account = dice.fill(country.iban)
    return f"{country.code}{iban.calc_check_digits(f'{country.code}00{account}')}{account}"
