"""The wider tables among the sums: tax by rate with further columns, and allowances and charges."""

from decimal import Decimal

from docproc.training.synthetic import clutter
from docproc.training.synthetic.bill import ZERO, cents
from docproc.training.synthetic.blocks import LEFT, RIGHT, Block, fit, grid, stack, text
from docproc.training.synthetic.draft import Draft
from docproc.training.synthetic.text import Text


def _table(draft: Draft, heading: str, rows: list[list[Text]], width: float) -> Block:
    dice, font, room = draft.dice, draft.font.times(0.92), width / len(rows[0]) * 1.1
    cells = [
        [text(cell, font, 200) if index else text(cell, font.strong(), room, RIGHT) for cell in row]
        for index, row in enumerate(rows)
    ]
    stroke, band = draft.stroke if dice.chance(0.4) else None, draft.tint if dice.chance(0.4) else None
    table = grid(cells, [LEFT] + [RIGHT] * (len(rows[0]) - 1), (4, 2), width, stroke, band)
    return stack([text(heading * dice.chance(0.6), draft.font.strong(), width), fit(table, width)], 3)


def wide_summary(draft: Draft, width: float) -> Block:
    """Tax by rate, after columns that lead up to the base."""
    dice, bill, voice = draft.dice, draft.bill, draft.voice
    if len({tax.name for tax in bill.taxes}) > 1:
        return _side_by_side(draft, width)
    leading = [key for key in ("category", "lines_sum", "discount", "shipping") if dice.chance(0.55)]
    columns = leading + dice.favour(["base rate line_tax", "rate base line_tax", "base line_tax rate"]).split()
    percent, code = dice.chance(0.4), dice.choice(["S", f"{draft.tax_name} (S)", draft.tax_name, "1"])
    rows: list[list[Text]] = [
        [clutter.strange_caption(draft) if key == "category" else clutter.plain(draft, key) for key in columns]
    ]
    largest = max(bill.taxes, key=lambda tax: tax.base)

    def cells(base: Decimal, discount: Decimal, shipping: Decimal) -> dict[str, Text]:
        figures = {"lines_sum": base + discount - shipping, "discount": -discount, "shipping": shipping}
        return {key: draft.amount(figure, symbol=False) for key, figure in figures.items()}

    for row, tax in enumerate(bill.taxes):
        found = cells(tax.base, bill.discount * (tax is largest), bill.shipping * (tax is largest))
        found["category"], found["rate"] = code, voice.rate(tax.rate, row, percent)
        found["base"] = draft.amount(tax.base, "tax.base", row, False)
        found["line_tax"] = draft.amount(tax.amount, "tax.amount", row, False)
        rows.append([found[key] for key in columns])
    if dice.chance(0.55) and (draft.restates_net or not (bill.discount or bill.shipping)):
        found = cells(bill.net, bill.discount, bill.shipping)
        found["category"] = voice.caption("sum") * dice.chance(0.5)
        found["base"] = draft.amount(bill.net, "subtotal", symbol=False)
        found["line_tax"] = draft.amount(bill.tax, "tax", symbol=False)
        rows.append([found.get(key, "") for key in columns])
    return _table(draft, clutter.plain(draft, "tax_total"), rows, width)


def _side_by_side(draft: Draft, width: float) -> Block:
    """Taxes that are levied together on one base."""
    bill = draft.bill
    head: list[Text] = [draft.dice.choice(["HSN/SAC", "Code"]), clutter.plain(draft, "base")]
    body: list[Text] = [draft.dice.fill("^###"), draft.amount(bill.taxes[0].base, "tax.base", 0, False)]
    for row, tax in enumerate(bill.taxes):
        head += [f"{tax.name}\n%", f"{tax.name}\n{draft.voice.language.words['amount'][0]}"]
        body += [draft.voice.rate(tax.rate, row), draft.amount(tax.amount, "tax.amount", row, False)]
    rows = [[*head, clutter.plain(draft, "tax_total")], [*body, draft.amount(bill.tax, "tax", symbol=False)]]
    return _table(draft, "", rows, width)


def allowances(draft: Draft, width: float) -> Block:
    """The document's discount and charge, each with its percentage and base."""
    bill, voice = draft.bill, draft.voice
    rows: list[list[Text]] = [[voice.say("description"), "%", clutter.plain(draft, "base"), voice.say("amount")]]
    base = draft.amount(bill.lines_sum, symbol=False)
    if bill.discount:
        rows.append([voice.say("discount"), voice.rate(Decimal(bill.percent_off)), base, draft.discount()])
    if bill.shipping:
        rows.append([voice.say("shipping"), "", "", draft.amount(bill.shipping, "shipping")])
    return _table(draft, f"{voice.say('discount')} / {voice.say('shipping')}", rows, width)


def remark(draft: Draft) -> Text:
    """The total in words, or the tax in another currency."""
    dice, bill, voice = draft.dice, draft.bill, draft.voice
    if bill.tax > ZERO and dice.chance(0.35):
        other = dice.choice([code for code in ("EUR", "GBP", "USD", "CHF") if code != bill.currency])
        converted = voice.digits(cents(float(bill.tax) * dice.uniform(0.3, 4)))
        return voice.pair(f"{clutter.plain(draft, 'tax_total')} ({other})", f"{converted} {other}")
    hundredths = f"{int(bill.total % 1 * 100):02}/100"
    if voice.language.code == "en":
        spelt = dice.some(_NUMERALS.split(), 3, 7)
        return voice.pair(dice.choice(["Amount in words", "Total in words"]), " ".join([*spelt, "Only"]))
    caption = f"{voice.say('amount')} {clutter.words(draft, 1, 1)[0]}"
    return voice.pair(caption, " ".join([*clutter.words(draft, 2, 6), hundredths]))


_NUMERALS = "One Two Three Four Five Six Seven Eight Nine Twelve Twenty Forty Sixty Ninety Hundred Thousand and"
