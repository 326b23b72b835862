"""How one issuer words its captions and writes its numbers and dates."""

import re
from collections.abc import Callable
from datetime import date, time
from decimal import Decimal

from babel.dates import format_date

from docproc.training.synthetic.dice import Dice
from docproc.training.synthetic.locales import Country, Language, languages
from docproc.training.synthetic.text import NBSP, Text, Value, fill, slots

_FOREIGN_SYMBOLS = {"EUR": ("€", "EUR"), "USD": ("USD", "US$", "$"), "GBP": ("£", "GBP")}
_FOREIGN_SYMBOLS |= {"JPY": ("¥", "JPY"), "IDR": ("Rp", "IDR")}
_CASES: dict[Callable[[str], str], float] = {str: 90, str.title: 5, str.capitalize: 4, str.lower: 1}
_ANY_DATES = ("yyyy-MM-dd", "d MMMM yyyy", "dd MMM yyyy", "dd-MMM-yyyy", "dd-MMM-yy")
_COMPOUNDING = ("de", "nl", "sv", "da", "no", "fi", "hu")
# The captions that may be longer, and the lists from which their extra word comes.
_EXTENDED = {"net": "invoice sum net_amount", "total": "invoice gross_amount", "invoice_total": "gross_amount"}
_EXTENDED |= {"tax_total": "invoice sum", "amount_due": "invoice sum", "date": "invoice", "lines_sum": "net_amount"}
_EXTENDED |= dict.fromkeys(["reference", "invoice_no", "document_no", "due_date", "po", "customer_no"], "")


class Voice:
    def __init__(self, dice: Dice, language: Language, country: Country, currency: str) -> None:
        self.dice, self.language, self.currency = dice, language, currency
        self.native = language.code == country.language
        bilingual = language.code != "en" and dice.chance(0.06)
        self._second = dice.choice([" / ", " / ", "/"]) if bilingual else ""
        self.wordy = False  # whether captions have extra words
        self._captions: dict[str, str] = {}
        self._recase = dice.weighted(_CASES)
        self.colon = dice.weighted({":": 6, "": 4, f"{NBSP}:": 6 if language.code == "fr" else 0.4})
        habits = country if self.native or dice.chance(0.5) else dice.choice(language.countries[:2])
        sample = dice.favour(habits.numbers)
        self._thousands, self._point = sample[1:-6].replace(" ", NBSP), sample[-3]
        self._dates = [dice.favour(habits.dates if dice.chance(0.92) else _ANY_DATES) for _ in range(2)]
        symbols = _FOREIGN_SYMBOLS.get(currency, country.former_currency[1:])
        self.symbol = dice.favour(country.symbols if currency == country.currency else symbols)
        self._symbol_first = dice.chance(habits.symbol_first)
        glue = (0.1, 0.04) if self.symbol[0].isalpha() and "$" not in self.symbol else (0.85, 0.25)
        self._symbol_gap = "" if dice.chance(glue[0] if self._symbol_first else glue[1]) else NBSP
        if dice.chance(0.1):  # a spreadsheet's accounting format, or a column of currency codes
            self._symbol_gap = NBSP * dice.randint(2, 7)
        self._minus = dice.weighted({"-{}": 8, "{}-": 1, "({})": 1.5 * (language.code == "en"), f"-{NBSP}{{}}": 0.7})
        self._whole = dice.weighted(
            {"keep": 93, "drop": 7 if country.price_level < 9 else 60, "dash": 2 * (self._point == ",")}
        )
        self._quantity_places = dice.weighted({0: 6.5, 2: 2.3, 3: 0.6, 1: 0.5, 4: 0.6})
        self._price_places = dice.weighted({2: 89, 3: 3, 4: 8})
        self._rate_places = dice.weighted({0: 7, 2: 2, 1: 1})
        self._percent = dice.weighted({"%": 6, f"{NBSP}%": 1 if language.code == "en" else 5})

    def drop_decimals(self) -> None:
        self._whole = "drop"

    def say(self, key: str) -> str:
        return self.dice.favour(self.language.words[key])

    def any(self, key: str) -> str:
        return self.dice.choice(self.language.words[key])

    def caption(self, key: str) -> str:
        """The same wording each time that it is asked for."""
        if key not in self._captions:
            wording = self.say(key)
            if self.wordy and key in _EXTENDED and self.dice.chance(0.4):
                wording = self._extend(key, wording)
            if self._second and not slots(wording):
                english = self.dice.favour(languages()["en"].words[key][:3])
                wording += self._second + english if english != wording and not slots(english) else ""
            self._captions[key] = wording if slots(wording) else self._recase(wording)
        return self._captions[key]

    def _extend(self, key: str, wording: str) -> str:
        dice, words = self.dice, self.language.words
        filler = dice.choice(words["legal"]).rstrip(".").split()
        start = dice.randrange(len(filler))
        note = " ".join(filler[start : start + dice.randint(1, 3)])
        if not _EXTENDED[key]:
            return f"{wording} ({note})"
        more = self.say(dice.choice(_EXTENDED[key].split()))
        if more.lower() in wording.lower():
            return f"{wording} ({note})"
        compound = dice.choice([" ", "", "s"]) if self.language.code in _COMPOUNDING else " "
        forms = [
            f"{wording} ({more})",
            f"{wording} {more.lower()}",
            f"{more}{compound}{wording[0].lower()}{wording[1:]}",
        ]
        return dice.choice(forms)

    def sentence(self, key: str, **values: Text) -> Text:
        """One of the sentences that need no more than these values."""
        usable = [each for each in self.language.words[key] if all(values.get(slot) for slot in slots(each))]
        return fill(self.dice.choice(usable), values) if usable else ""

    def pair(self, caption: Text, value: Text) -> Text:
        if isinstance(caption, str) and caption.endswith("#"):
            return [caption, self.dice.choice(["", " ", ": "]), value]
        return [caption, self.colon, "" if self.colon == ":" and self.dice.chance(0.04) else " ", value]

    def digits(self, number: Decimal, places: int = 2) -> str:
        places = max(places, -int(number.normalize().as_tuple().exponent))
        return f"{abs(number):,.{places}f}".translate({ord(","): self._thousands, ord("."): self._point})

    def quantity(self, number: Decimal) -> str:
        return "-" * (number < 0) + self.digits(number, self._quantity_places)

    def rate(self, number: Decimal, row: int | None = None, sign: bool = True) -> Text:
        """A percentage; with a row, that row's tax rate."""
        printed = self.digits(number, self._rate_places)
        value = printed if row is None else Value(printed, "tax.rate", str(number), row)
        return [value, self._percent * sign]

    def money(self, number: Decimal, label: str = "", normal: str = "", row: int = 0, symbol: bool = False) -> Text:
        printed = self.digits(number, self._price_places if label == "line.unit_price" else 2)
        if self.currency == "INR":  # lakhs
            printed = re.sub(r"^(\d)(\d\d),", r"\1,\2,", printed)
        if self._whole != "keep" and number == int(number):
            printed = self.digits(number, 0) + ",-" * (self._whole == "dash")
        glued = symbol and not self._symbol_gap
        if glued:
            printed = self.symbol + printed if self._symbol_first else printed + self.symbol
        if number < 0:
            printed = ("-{}" if self._whole == "dash" else self._minus).format(printed)
        value = Value(printed, label, normal, row) if label else printed
        if glued or not symbol:
            return value
        return [self.sign(), self._symbol_gap, value] if self._symbol_first else [value, self._symbol_gap, self.sign()]

    def sign(self, code: bool = False) -> Value:
        return Value(self.currency if code else self.symbol, "currency", self.currency)

    def date(self, day: date, label: str = "", prose: bool = False) -> Text:
        locale = self.language.code.replace("no", "nb")
        printed = format_date(day, self._dates[prose and self.dice.chance(0.3)], locale)
        if "{th}" in printed:
            suffix = "th" if 10 < day.day < 14 else {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")
            printed = printed.format(th=suffix)
        printed = NBSP.join(printed.split())
        return Value(printed, label, day.isoformat()) if label else printed

    def time(self, label: str = "") -> Text:
        moment = time(self.dice.randint(6, 23), self.dice.randrange(60), self.dice.randrange(60))
        seconds = self.dice.chance(0.45)
        normal = moment.isoformat("seconds" if seconds else "minutes")
        printed = normal
        if self.language.code == "en" and self.dice.chance(0.45):
            half = self.dice.favour([NBSP, NBSP, ""]) + ("AM" if moment.hour < 12 else "PM")
            printed = f"{moment.hour % 12 or 12}{normal[2:]}{half}"
        return Value(printed, label, normal) if label else printed
