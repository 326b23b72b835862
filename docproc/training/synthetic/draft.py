"""A bill with its issuer's voice and look: all that the parts of a layout share."""

import colorsys
from datetime import timedelta
from decimal import Decimal

from docproc.core.identifiers import compact
from docproc.training.synthetic.bill import Bill, serial
from docproc.training.synthetic.blocks import Block, shape, stack, text
from docproc.training.synthetic.dice import Dice
from docproc.training.synthetic.fonts import BLACK, STAND_INS, Colour, Font
from docproc.training.synthetic.parties import bank_account
from docproc.training.synthetic.text import Text, Value, grouped, join
from docproc.training.synthetic.voice import Voice

Pair = tuple[Text, Text]  # a caption and its value

_FAMILIES = {"helvetica": 55, "sans": 18, "times": 10, "serif": 3, "stix": 3, "courier": 3, "mono": 3}
_TILL_FAMILIES = {"mono": 50, "courier": 15, "helvetica": 20, "sans": 15}


def choose_font(dice: Dice, western: bool, till: bool = False) -> Font:
    family = dice.weighted(_TILL_FAMILIES if till else _FAMILIES)
    family = family if western else STAND_INS.get(family, family)
    wide = family in ("sans", "serif", "mono", "courier")
    stretch = dice.uniform(0.78, 0.98) if wide else dice.choice([1, 1, 1, dice.uniform(0.85, 1.05)])
    size = dice.uniform(7.6, 10.2) + (family in ("times", "stix"))
    return Font(family, size, stretch, dice.uniform(1.18, 1.5))


class Draft:
    def __init__(self, dice: Dice, bill: Bill, voice: Voice) -> None:
        self.dice, self.bill, self.voice = dice, bill, voice
        self._clutter = dice.weighted({0.0: 45, 0.4: 35, 1.0: 20})
        self.from_data = bill.kind in ("invoice", "credit_note") and self.messy(0.25)  # as a viewer renders it
        self.font = choose_font(dice, voice.language.western, bill.kind == "receipt")
        self.plain = self.font.family in ("mono", "courier")  # a report from a line printer, or a till
        self.font = self.font._replace(upper=dice.chance(0.45 if self.plain else 0.02))
        hue, coloured = dice.choice([0.6, 0.58, dice.random()]), not self.plain and dice.chance(0.55)
        self.accent: Colour = colorsys.hsv_to_rgb(hue, 0.8, dice.uniform(0.35, 0.7)) if coloured else BLACK
        self.tint: Colour = colorsys.hsv_to_rgb(hue, 0.08 * coloured, dice.uniform(0.86, 0.97))
        self.stroke: Colour = dice.choice([BLACK, (0.6, 0.6, 0.6), self.accent])
        self.small = self.font._replace(size=max(6.2, self.font.size * dice.uniform(0.72, 0.92)), leading=1.22)
        self.caption_font = self.font._replace(
            bold=dice.chance(0.45),
            upper=self.font.upper or dice.chance(0.14),
            colour=dice.favour([BLACK, BLACK, self.accent, (0.4, 0.4, 0.4)]),
        )
        self.boxed = not self.plain and dice.chance(0.16)
        self.restates_net = dice.chance(0.55)  # after a discount or shipping
        self.line_symbols = dice.chance(0.12 if bill.kind == "receipt" else 0.42)
        self.total_symbols = self.line_symbols or dice.chance(0.5)
        self._printed_sign = -1 if bill.type == "credit_note" and dice.chance(0.5) else 1
        # The total's own caption may be "Amount due" only where nothing else is.
        self.total_is_due = bill.type == "invoice" and bill.balance == bill.total and dice.chance(0.22)
        # Every sum of an electronic invoice is listed, even where it is zero.
        self.lists_all_sums = bill.type != "receipt" and not bill.gross and (self.from_data or self.messy(0.2))
        if self.lists_all_sums:
            self.total_is_due, self.restates_net = False, True
        self._iban = grouped(bill.iban, 4) if dice.chance(0.65) else bill.iban
        if self._iban != bill.iban and self.messy(0.2):
            self._iban = f"{self._iban[:19]}\n{self._iban[20:]}".strip()
        if bill.whole:
            voice.drop_decimals()
        voice.wordy = self.messy(0.6)
        self._tax_caption = dice.favour(bill.vendor.country.tax_id_captions)
        self._tax_id = bill.vendor.tax_id
        names = {tax.name for tax in bill.taxes} or {bill.vendor.country.tax[0]}
        self.tax_name = names.pop() if len(names) == 1 else "Tax"
        self.tax_number: Pair | None = None  # printed beside the VAT id, so without a label
        if bill.vendor.country.tax_number:
            caption, number = dice.fill(dice.choice(bill.vendor.country.tax_number)).split(": ")
            if dice.chance(0.2):
                self._tax_caption, self._tax_id = caption, number
            elif dice.chance(0.4):
                self.tax_number = (caption, number)
        if not voice.native and self._tax_id == bill.vendor.tax_id and bill.vendor.country.iban:
            self._tax_caption = voice.say("tax_id")
            self.tax_name = "VAT"
        self.shows_tax_id = dice.chance(0.25 if bill.vendor.country.code == "US" else 0.88)

    def messy(self, probability: float) -> bool:
        """By this chance in the most cluttered documents, and never in the tidy ones."""
        return self.dice.chance(probability * self._clutter)

    def signed(self, number: Decimal) -> Decimal:
        """As the record has it."""
        return -number if self.bill.type == "credit_note" else number

    def amount(self, number: Decimal, label: str = "", row: int = 0, symbol: bool | None = None) -> Text:
        shown = self.total_symbols if symbol is None else symbol
        return self.voice.money(number * self._printed_sign, label, str(self.signed(number)), row, shown)

    def quantity(self, number: Decimal, row: int) -> Value:
        return Value(self.voice.quantity(number * self._printed_sign), "line.quantity", str(self.signed(number)), row)

    def price(self, number: Decimal, row: int) -> Text:
        return self.voice.money(number, "line.unit_price", str(number), row, self.line_symbols)

    def discount(self) -> Text:
        printed = -self.bill.discount if self.dice.chance(0.7) else self.bill.discount
        return self.voice.money(printed, "discount", str(self.bill.discount), symbol=self.total_symbols)

    def total(self) -> Text:
        return self.amount(self.bill.total, "total", symbol=self.total_symbols or self.dice.chance(0.6))

    def amount_due(self) -> Text:
        """The figure under a caption such as "Amount due"."""
        return self.total() if self.total_is_due else self.amount(self.bill.balance, "amount_due")

    def title(self) -> Value:
        kind = self.bill.kind if self.bill.type == "not_payable" else self.bill.type
        return Value(self.voice.caption(kind), f"title.{self.bill.type}")

    def number(self) -> Value:
        return identifier(self.bill.number, "invoice_number")

    def issued(self, prose: bool = False) -> Text:
        return self.voice.date(self.bill.issued, "issue_date", prose)

    def due(self, prose: bool = False) -> Text:
        return self.voice.date(self.bill.due, "due_date", prose)

    def earlier(self, most: int = 30) -> Text:
        return self.voice.date(self.bill.issued - timedelta(self.dice.randint(0, most)))

    def period(self) -> Text:
        start = self.bill.issued - timedelta(self.dice.choice([0, 30, 31, self.bill.issued.day - 1]))
        end = start + timedelta(self.dice.choice([29, 30, 30, 90, 364]))
        return [self.voice.date(start), self.dice.choice([" - ", " – "]), self.voice.date(end)]

    def other_number(self) -> str:
        return serial(self.dice, self.bill.issued)

    def vendor_name(self, brand: bool = False) -> Value:
        name = self.bill.vendor.brand if brand else self.bill.vendor.name
        return Value(name, "vendor_name", name)

    def vendor_address(self, separator: str = "\n") -> Value:
        lines = self.bill.vendor.address
        return Value(separator.join(lines), "vendor_address", ", ".join(lines))

    def iban(self) -> Text:
        return Value(self._iban, "iban", self.bill.iban) if self.bill.iban else ""

    def other_iban(self, masked: bool = False) -> str:
        account = bank_account(self.dice, self.bill.vendor.country)
        account = account[:4] + "X" * (len(account) - 8) + account[-4:] if masked else account
        return grouped(account, 4) if self._iban != self.bill.iban else account

    def tax_ids(self) -> list[Pair]:
        own = (self._tax_caption, Value(self._tax_id, "vendor_tax_id", compact(self._tax_id)))
        return [own, *([self.tax_number] if self.tax_number else [])] if self.shows_tax_id else []

    def registry(self, most: int = 2) -> list[Text]:
        return [self.dice.fill(line) for line in self.dice.some(self.bill.vendor.country.registry, 0, most)]

    def contacts(self) -> list[Text]:
        vendor, voice, captioned = self.bill.vendor, self.voice, self.dice.chance(0.55)
        lines = [
            (0.75, voice.pair(voice.caption("phone"), vendor.phone) if self.dice.chance(0.8) else vendor.phone),
            (0.15, voice.pair("Fax", vendor.phone[:-2] + self.dice.fill("##"))),
            (0.6, voice.pair(voice.caption("email"), vendor.email) if captioned else vendor.email),
            (0.4, voice.pair("Web", vendor.site) if captioned and self.dice.chance(0.4) else vendor.site),
        ]
        return [line for probability, line in lines if self.dice.chance(probability)]

    def inline(self, pairs: list[Pair]) -> list[Text]:
        return [self.voice.pair(caption, value) if caption else value for caption, value in pairs]

    def lines(self, lines: list[Text], width: float, align: float = 0.0, font: Font | None = None) -> Block:
        return text(join("\n", lines), font or self.font, width, align)

    def rule(self, width: float, character: str = "-") -> Block:
        if self.plain and self.dice.chance(0.12):
            return text(character * int(width / self.font.measure(character)[1]), self.font)
        return stack([Block(0, 1.5), shape(width, 0.6, self.stroke), Block(0, 1.5)])


def identifier(printed: str, label: str) -> Value:
    return Value(printed.replace(" ", "\u00a0"), label, printed)
