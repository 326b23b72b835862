"""What a document says, before any layout: who sold what to whom, and sums that hold."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal

from docproc.core.rules import CENT
from docproc.training.synthetic.dice import Dice
from docproc.training.synthetic.locales import Country, Language, countries
from docproc.training.synthetic.parties import Party, bank_account, coined, faker, party

ZERO = Decimal("0.00")
NOT_PAYABLE = {"quote": 2.6, "order": 2.4, "proforma": 1.6, "delivery_note": 0.9, "statement": 0.7, "reminder": 0.8}
# A "receipt" comes from a till; a "payment_receipt" is laid out like an invoice.
KINDS = {"invoice": 50, "hotel": 3.5, "subscription": 5, "utility": 3.5, "credit_note": 8, "receipt": 18}
KINDS |= {"payment_receipt": 3, **NOT_PAYABLE}

_LISTS_OF_INVOICES = ("statement", "reminder")
_TILL_TRADES = {"groceries": 4, "dishes": 4, "goods": 2.5, "fuel": 1.2, "travel": 1}
_PRICES = {"goods": (1, 900), "services": (15, 2500), "subscription": (2, 300), "utility": (3, 120)}
_PRICES |= {"hotel": (8, 260), "groceries": (1, 12), "dishes": (2, 28), "fuel": (1, 2), "travel": (2, 60)}
_NAMED_BY = {"hotel": "hotels", "dishes": "restaurants", "groceries": "shops", "fuel": "stations", "travel": "carriers"}
_NUMBERS = (
    "^#####|^###|{Y}-####|{p}-^####|{p}{Y}####|{p}-{Y}-0###|^#######|{Y}0###|^#########|{p}00####|^##/{Y}|{Y}/0###|"
    "000^##|{p}-000#|^##|{y}-0####|{p}/{Y}/{m}/0##|{p} ^#/{m}/{Y}|~~~~~~~~-000#|??^######|{y}{m}####|^#|?-^####|"
    "{p}-{Y}{m}-####|^##-^-^|^##-#######-#######|{p}{y}/#####|??-??-{Y}-^#####|^###########|{Y}.###|{p} ^####|"
    "???/{y}-{m}/0##|^#-#####|{Y}-{m}-^##|00#|?#??-####-?#??|^### #### ##|^#/??^/^|{p}_{Y}_###|^.###.###"
)


@dataclass(frozen=True)
class Item:
    description: str
    quantity: Decimal
    price: Decimal
    percent_off: int
    amount: Decimal
    rate: Decimal


@dataclass(frozen=True)
class Tax:
    name: str
    rate: Decimal
    base: Decimal
    amount: Decimal


@dataclass
class Bill:
    kind: str
    trade: str
    vendor: Party
    buyer: Party
    currency: str
    number: str
    order: str
    reference: str
    iban: str
    issued: date
    days: int
    items: list[Item]
    gross: bool  # whether the prices include tax
    taxes: list[Tax]
    whole: bool = False  # whether the prices have no decimals
    discount: Decimal = ZERO
    percent_off: int = 0
    shipping: Decimal = ZERO
    tip: Decimal = ZERO
    rounding: Decimal = ZERO
    paid: Decimal = ZERO
    previous: Decimal = ZERO  # unpaid from earlier bills
    withheld: Decimal = ZERO
    error: Decimal = ZERO  # a deliberate mistake in the total

    @property
    def type(self) -> str:
        if self.kind in NOT_PAYABLE:
            return "not_payable"
        return {"credit_note": "credit_note", "receipt": "receipt", "payment_receipt": "receipt"}.get(
            self.kind, "invoice"
        )

    @property
    def due(self) -> date:
        return self.issued + timedelta(self.days)

    @property
    def lines_sum(self) -> Decimal:
        return sum((item.amount for item in self.items), ZERO)

    @property
    def tax(self) -> Decimal:
        return sum((tax.amount for tax in self.taxes), ZERO)

    @property
    def net(self) -> Decimal:
        return self.lines_sum - self.discount + self.shipping - (self.tax if self.gross else ZERO)

    @property
    def total(self) -> Decimal:
        return self.net + self.tax + self.tip + self.rounding + self.error

    @property
    def balance(self) -> Decimal:
        return self.total - self.paid - self.withheld + self.previous


def cents(number: Decimal | float) -> Decimal:
    return Decimal(number).quantize(CENT, ROUND_HALF_UP)


def serial(dice: Dice, day: date, prefixes: tuple[str, ...] = ("",)) -> str:
    prefix = dice.favour(prefixes) or dice.fill("??")
    pattern = dice.favour(_NUMBERS.split("|"))
    return dice.fill(pattern.format(p=prefix, Y=day.year, y=f"{day:%y}", m=f"{day:%m}"))


def invent(dice: Dice, kind: str, country: Country, language: Language, wrong_total: bool) -> Bill:
    till = kind == "receipt"
    trade = kind if kind in _PRICES else dice.weighted(_TILL_TRADES if till else {"goods": 1, "services": 0.9})
    if kind == "payment_receipt":
        trade = dice.choice(["subscription", "subscription", "goods", "travel"])
    abroad = not till and dice.chance(0.12 if country.language == language.code else 0.7)
    buyer_country = dice.choice(list(countries().values())) if abroad else country
    currency = dice.choice(["EUR", "EUR", "USD", "USD", "GBP"]) if abroad and dice.chance(0.4) else country.currency
    issued = date(2026, 12, 1) - timedelta(int(5440 * dice.random() ** 1.4))
    if country.former_currency and currency == country.currency and issued.year < int(country.former_currency[0]):
        currency = country.former_currency[1]
    level = country.price_level if currency == country.currency else 1.0
    if language.code == "en" and dice.chance(0.025):
        currency, level = dice.choice([("JPY", 150.0), ("IDR", 3000.0)])
    untaxed = dice.chance(0.55 if abroad else 0.4 if country.code == "US" else 0.08)
    gross = dice.chance(0.9 if till else 0.7 if trade == "hotel" else 0.12) and not country.net_receipts
    untaxed = untaxed or kind in _LISTS_OF_INVOICES
    rates = [ZERO] if untaxed else _rates(dice, country, trade)
    bill = Bill(
        kind=kind,
        trade=trade,
        vendor=party(dice, country, _NAMED_BY.get(trade, ""), abroad=abroad),
        buyer=party(dice, buyer_country, private=dice.chance(0.2), abroad=abroad),
        currency=currency,
        number=serial(dice, issued, language.words["prefixes"] if kind == "invoice" else ("",)),
        order=serial(dice, issued, ("PO", "", "")),
        reference=dice.fill(dice.favour(country.references)),
        iban=bank_account(dice, country),
        issued=issued,
        days=dice.favour([30, 14, 30, 10, 7, 15, 21, 8, 60, 0, 45, 20, 28]),
        items=_items(dice, kind, trade, language, country, level, rates),
        gross=gross and not untaxed and not wrong_total,
        taxes=[],
    )
    if country.own_numbers and dice.chance(0.6):
        bill.number = dice.fill(dice.favour(country.own_numbers))
    elif till and dice.chance(0.6):
        bill.number = dice.fill(dice.choice(["^###", "00####", "^#####", "####/###/##", "??00######", "^#-####"]))
    if trade not in ("fuel", "utility") and dice.chance(0.8 if level > 100 else 0.3 if level > 20 else 0.04):
        bill.whole, bill.items = True, [_in_whole_units(item, 100 if level > 100 else 1) for item in bill.items]
    _add_charges(dice, bill, level, untaxed)
    if wrong_total:
        bill.error = Decimal(10) ** max(0, bill.total.adjusted() - 1)
    _settle(dice, bill)
    return bill


def _in_whole_units(item: Item, step: int) -> Item:
    price = cents(round(item.price / step) * step or step * (item.price > 0))
    return replace(item, price=price, amount=cents(item.quantity * price * (100 - item.percent_off) / 100))


def _rates(dice: Dice, country: Country, trade: str) -> list[Decimal]:
    rates = [Decimal(rate) for rate in country.rates]
    if not country.net_receipts and dice.chance(0.6 if trade in ("groceries", "dishes", "hotel") else 0.2):
        return [rates[0], *dice.some(rates[1:], 1, 2)]
    return [rates[0] if dice.chance(0.8) and not country.net_receipts else dice.choice(rates)]


def _items(
    dice: Dice, kind: str, trade: str, language: Language, country: Country, level: float, rates: list[Decimal]
) -> list[Item]:
    count = dice.weighted({1: 28, 2: 23, 3: 17, 4: 11, 5: 7, 6: 4, dice.randint(7, 12): 6, dice.randint(13, 30): 4})
    count = {"fuel": 1, "travel": min(count, 2), "groceries": min(count + 2, 16)}.get(trade, count)
    low, high = (1, 60) if kind == "receipt" and trade == "goods" else _PRICES[trade]
    high = high * dice.choice([1, 1, 1, 1, 8]) if kind != "receipt" else high
    round_prices, line_discounts, singles = dice.chance(0.35), dice.chance(0.12), dice.chance(0.25)
    items: list[Item] = []
    for index in range(count):
        price = cents(low * (high / low) ** dice.random() * level)
        if trade != "fuel" and (round_prices or (level > 9 and dice.chance(0.6))):
            price = cents(round(price, -1 if price > 60 else 0))
        elif trade != "fuel" and dice.chance(0.5):
            price = cents(int(price) + dice.choice([0.5, 0.9, 0.95, 0.99, 0.49, 0.2]))
        quantity = Decimal(1 if singles else _quantity(dice, trade, kind == "receipt"))
        if trade == "fuel" or (trade == "utility" and dice.chance(0.4)):
            quantity = cents(dice.uniform(8, 70)) if trade == "fuel" else Decimal(dice.randint(20, 2500))
            price = round(Decimal(level * dice.uniform(*((1.2, 2.1) if trade == "fuel" else (0.02, 0.4)))), 3)
        elif quantity * price > Decimal(3000 * level) and dice.chance(0.85):
            price = cents(price / (10 if quantity < 100 else 100))  # what sells in bulk is cheap
        off = dice.choice([5, 10, 15, 20, 25, 3]) if line_discounts and kind != "receipt" and dice.chance(0.6) else 0
        description = _description(dice, trade, language, country, kind == "receipt")
        if kind in _LISTS_OF_INVOICES:
            description = f"{language.words['invoice'][0]} {dice.fill('^#####')}"
            quantity, off = Decimal(1), 0
        elif index and index == count - 1 and kind != "credit_note" and dice.chance(0.1):
            if dice.chance(0.5):
                description, price = dice.favour(language.words["discount"]), -cents(items[0].amount / 10)
            else:
                description, price = dice.favour(language.words["shipping"]), cents(dice.choice([0, 4.9, 12]) * level)
            quantity, off = Decimal(1), 0
        rate = items[0].rate if price < 0 else dice.choice(rates)
        items.append(Item(description, quantity, price, off, cents(quantity * price * (100 - off) / 100), rate))
    return items


def _quantity(dice: Dice, trade: str, till: bool) -> str:
    if trade == "groceries" and dice.chance(0.12):
        return f"{dice.uniform(0.1, 2):.3f}"
    if till or trade in ("hotel", "subscription", "utility", "travel"):
        return dice.favour("111112122346")
    if trade == "services" and dice.chance(0.25):
        return str(dice.randint(1, 160) / 4).removesuffix(".0")
    return str(dice.favour([1, 1, 2, 1, 3, 4, 5, 10, 6, 12, 8, 20, dice.randint(7, 99), 50, 100, 250, 1000]))


def _description(dice: Dice, trade: str, language: Language, country: Country, till: bool) -> str:
    name = dice.fill(dice.choice(language.words[trade]))
    if trade in ("goods", "groceries", "subscription", "dishes") and dice.chance(0.35):
        name = dice.choice([f"{coined(dice)} {name}", f"{name} {coined(dice)}"])
    if trade == "goods" and dice.chance(0.4):
        sizes = ["^#x^# cm", "??-^##", "^00 ml", "Pro", "XL", "^# mm", "(^0)", "^ kg", "?^#", "^## GB", "A4", "230V"]
        name += " " + dice.fill(dice.choice(sizes))
    if till:
        if dice.chance(0.25):
            name = " ".join(word[:5] + dice.choice([".", ""]) if len(word) > 6 else word for word in name.split())
        return name
    if dice.chance(0.2):
        # Any words may name a product, so the tagger must not lean on the lists.
        words = " ".join(faker(dice, country).words(dice.randint(1, 4)))
        name = dice.choice([words.capitalize(), f"{name} {words}", f"{coined(dice)} {words}"])
    if dice.chance(0.2):
        name += dice.choice([" - ", ", ", " ", "\n"]) + dice.fill(dice.choice(language.words["qualifiers"]))
    if dice.chance(0.06):
        more = (dice.fill(dice.choice(language.words[key])) for key in (trade, "qualifiers", trade, "qualifiers"))
        name = dice.choice([", ", "\n", ". ", "\n- "]).join([name, *more][: dice.randint(3, 5)])
    return name


def _add_charges(dice: Dice, bill: Bill, level: float, untaxed: bool) -> None:
    country, till = bill.vendor.country, bill.kind == "receipt"
    if bill.kind in _LISTS_OF_INVOICES:
        return
    if bill.kind != "credit_note":
        if dice.chance(0.11):
            bill.percent_off = dice.choice([2, 3, 5, 10, 10, 15, 20])
            bill.discount = cents(bill.lines_sum * bill.percent_off / 100)
        if not till and dice.chance(0.25 if bill.trade == "goods" else 0.03):
            bill.shipping = cents(dice.choice([4.9, 5, 5.95, 7.5, 10, 15, 25, dice.uniform(3, 80)]) * level)
        if bill.trade in ("dishes", "travel") and dice.chance(0.3):
            bill.tip = cents(bill.lines_sum * dice.choice([5, 10, 10, 12, 15, 18]) / 100)
    if not untaxed or dice.chance(0.4):
        bill.taxes = _taxes(dice, bill)
    if dice.chance(0.6 if till else country.rounds_invoices) and bill.total > 2:
        step = Decimal(country.cash_step)
        bill.rounding = cents((bill.total / step).quantize(Decimal(1)) * step - bill.total)


def _taxes(dice: Dice, bill: Bill) -> list[Tax]:
    country = bill.vendor.country
    bases: dict[Decimal, Decimal] = {}
    for item in bill.items:
        bases[item.rate] = bases.get(item.rate, ZERO) + item.amount
    bases[max(bases, key=lambda rate: bases[rate])] += bill.shipping - bill.discount
    if country.split_taxes and not bill.gross and len(bases) == 1 and any(bases) and dice.chance(0.6):
        [(rate, base)] = bases.items()
        parts = [part.partition(" ") for part in dice.choice(country.split_taxes).split("+")]
        # Taxes without rates of their own share that of the lines.
        shares = [(name, Decimal(own) if own else rate / len(parts)) for name, _, own in parts]
        return [Tax(name, share, base, cents(base * share / 100)) for name, share in shares]
    if not country.net_receipts and dice.chance(0.3 if country.code == "CZ" else 0.03):
        bases = dict.fromkeys(map(Decimal, country.rates[:2]), ZERO) | bases  # a form with a row for unused rates too
    name, taxes = dice.favour(country.tax), []
    for rate, base in sorted(bases.items(), reverse=dice.chance(0.5)):
        amount = cents(base * rate / (100 + rate if bill.gross else 100))
        taxes.append(Tax(name, rate, base - amount if bill.gross else base, amount))
    return taxes


def _settle(dice: Dice, bill: Bill) -> None:
    if bill.type == "receipt":
        bill.paid = bill.total
    elif bill.type == "invoice":
        if dice.chance(0.5 if bill.kind in ("hotel", "subscription") else 0.1):
            bill.paid = bill.total
        elif bill.vendor.country.withholding and bill.trade == "services" and dice.chance(0.25):
            bill.withheld = cents(bill.net * Decimal(bill.vendor.country.withholding[1]) / 100)
        elif dice.chance(0.07):
            bill.paid = cents(int(float(bill.total) * dice.choice([0.2, 0.3, 0.5])))
        elif dice.chance(0.3 if bill.kind == "utility" else 0.02):
            bill.previous = cents(float(bill.total) * dice.uniform(0.2, 1.5))
