"""The sums under the lines, and the summary of tax by rate."""

from dataclasses import dataclass
from decimal import Decimal

from docproc.training.synthetic import summary
from docproc.training.synthetic.bill import cents
from docproc.training.synthetic.blocks import LEFT, RIGHT, Block, fit, grid, spread, stack, table_row, text, within
from docproc.training.synthetic.draft import Draft, Pair
from docproc.training.synthetic.facts import strip
from docproc.training.synthetic.fonts import WHITE
from docproc.training.synthetic.text import Text, fill, slots


@dataclass
class Sums:
    before: list[Pair]
    total: Pair
    after: list[Pair]

    @property
    def rows(self) -> list[Pair]:
        return [*self.before, self.total, *self.after]


def _caption(draft: Draft, key: str) -> Text:
    return fill(draft.voice.caption(key), {"tax": draft.tax_name})


def _tax_rows(draft: Draft, key: str) -> list[Pair]:
    """`key` names the captions: those for tax that is added, or for tax that is included."""
    bill, voice, several = draft.bill, draft.voice, len(draft.bill.taxes) > 1
    templates = [each for each in voice.language.words[key] if not several or "rate" in slots(each)]
    template, rows = draft.dice.favour(templates), []
    if key == "tax" and draft.messy(0.5):
        template = draft.dice.choice([each for each in templates if "base" in slots(each)] or ["{tax} {rate} ({base})"])
    if "base" in slots(template) and draft.dice.chance(0.4):  # the rate and its base in columns, without words
        template = "{tax}      {rate}      {base}"
    for row, tax in enumerate(bill.taxes):
        base = draft.amount(tax.base, "tax.base", row)
        name = tax.name if draft.tax_name == "Tax" else draft.tax_name
        caption = fill(template, {"tax": name, "rate": voice.rate(tax.rate, row), "base": base})
        rows.append((caption, draft.amount(tax.amount, "tax.amount" if several else "tax", row)))
    pairs: list[Pair] = list(rows)
    if several and key == "tax" and draft.dice.chance(0.2):
        bases = [
            ([_caption(draft, "base"), " ", voice.rate(tax.rate, row)], draft.amount(tax.base, "tax.base", row))
            for row, tax in enumerate(bill.taxes)
        ]
        pairs = [pair for both in zip(bases, rows, strict=True) for pair in both]
    if several and draft.dice.chance(0.25):
        pairs.append((_caption(draft, "tax_total"), draft.amount(bill.tax, "tax")))
    return pairs


def _all_sums(draft: Draft, summarised: bool) -> Sums:
    dice, bill, voice = draft.dice, draft.bill, draft.voice
    allowance = draft.discount() if bill.discount else ["-" * dice.chance(0.4), draft.amount(bill.discount, "discount")]
    adjustments: list[Pair] = [(voice.caption("shipping"), draft.amount(bill.shipping, "shipping"))]
    adjustments.insert(dice.randint(0, 1), (voice.caption("discount"), allowance))
    before: list[Pair] = [(voice.caption("lines_sum"), draft.amount(bill.lines_sum)), *adjustments]
    before.append((_caption(draft, "net"), draft.amount(bill.net, "subtotal")))
    if summarised or not bill.taxes or dice.chance(0.4):
        before.append((_caption(draft, "tax_total"), draft.amount(bill.tax, "tax")))
    else:
        before += _tax_rows(draft, "tax")
    if bill.rounding or dice.chance(0.15):
        before.append((voice.caption("rounding"), draft.amount(bill.rounding, "rounding")))
    after: list[Pair] = [
        (voice.caption("paid"), draft.amount(bill.paid, "paid")),
        (voice.caption("amount_due"), draft.amount_due()),
    ]
    total = (_caption(draft, dice.choice(["total", "total", "gross_amount"])), draft.total())
    return Sums(before, total, _settlement(draft) if bill.previous or bill.withheld else after)


def sums(draft: Draft, summarised: bool) -> Sums:
    """`summarised` says that a table of tax by rate is printed too."""
    dice, bill, voice = draft.dice, draft.bill, draft.voice
    if draft.lists_all_sums:
        return _all_sums(draft, summarised)
    adjustments: list[Pair] = []
    if bill.discount:
        percent = [" ", voice.rate(Decimal(bill.percent_off))] if dice.chance(0.5) else ""
        adjustments.append(([voice.caption("discount"), percent], draft.discount()))
    if bill.shipping or (bill.kind == "invoice" and dice.chance(0.04)):
        adjustments.append((voice.caption("shipping"), draft.amount(bill.shipping, "shipping")))
    taxes = _tax_rows(draft, "tax_included" if bill.gross and dice.chance(0.75) else "tax")
    if summarised and bill.taxes and dice.chance(0.7):
        taxes = [(_caption(draft, "tax_total"), draft.amount(bill.tax, "tax"))]
    net: Pair = (
        _caption(draft, "net" if bill.gross or dice.chance(0.5) else "subtotal"),
        draft.amount(bill.net, "subtotal"),
    )
    before: list[Pair] = []
    after: list[Pair] = []
    if bill.gross:
        if adjustments or bill.tip or dice.chance(0.2):
            before = [(voice.caption("subtotal"), draft.amount(bill.lines_sum)), *adjustments]
        if not summarised or dice.chance(0.2):
            (after if dice.chance(0.65) else before).extend([net] * dice.chance(0.5) + taxes)
    elif adjustments and draft.restates_net:
        net = (_caption(draft, "net"), net[1])
        before = [
            (voice.caption(dice.choice(["lines_sum", "subtotal"])), draft.amount(bill.lines_sum)),
            *adjustments,
            net,
            *taxes,
        ]
    elif adjustments:
        rest = adjustments + taxes if dice.chance(0.75) else taxes + adjustments
        before = [(voice.caption("subtotal"), draft.amount(bill.lines_sum, "subtotal")), *rest]
    elif not (summarised and dice.chance(0.25)) or bill.error:
        before = [net] * (dice.chance(0.95 if taxes else 0.5) or bool(bill.error)) + taxes
        if taxes and dice.chance(0.06):
            before = [
                (voice.caption("lines_sum"), draft.amount(bill.lines_sum)),
                (_caption(draft, "net"), net[1]),
                *taxes,
            ]
    if bill.tip:
        before.append((voice.caption("tip"), draft.amount(bill.tip, "tip")))
    if bill.rounding:
        if dice.chance(0.4):
            before.append((voice.say("subtotal"), draft.amount(bill.total - bill.rounding)))
        before.append((voice.caption("rounding"), draft.amount(bill.rounding, "rounding")))
    caption = _caption(draft, "amount_due" if draft.total_is_due else "total")
    if bill.kind == "receipt" and bill.tax and draft.messy(0.4):
        inclusive = [each for each in voice.language.words["total"] if slots(each)] or ["Total incl. {tax}"]
        caption = fill(dice.choice(inclusive), {"tax": draft.tax_name})
        if bill.gross and not adjustments and not any(row is net for row in before + after):
            before = [net, *before] if before or after else [net, *taxes]
    if bill.type == "credit_note" and dice.chance(0.4):
        caption = voice.caption("credit_total")
    elif bill.type == "invoice" and not draft.total_is_due and dice.chance(0.15):
        caption = voice.caption("invoice_total")
    total: Pair = (caption, draft.total())
    if dice.chance(0.12 if draft.total_symbols else 0.5):
        sign = voice.sign(code=dice.chance(0.75))
        coded = fill(dice.favour([" {sign}", " ({sign})"]), {"sign": sign})
        total = ([caption, coded], draft.amount(bill.total, "total"))
    return Sums(before, total, after + ([] if bill.kind == "receipt" else _settlement(draft)))


def _settlement(draft: Draft) -> list[Pair]:
    dice, bill, voice = draft.dice, draft.bill, draft.voice
    rows: list[Pair] = []
    if bill.previous:
        rows.append((voice.caption("previous"), draft.amount(bill.previous)))
    if bill.withheld:
        name, percent = bill.vendor.country.withholding
        rows.append(([name, " ", voice.rate(Decimal(percent))], draft.amount(-bill.withheld)))
    repeats = bill.type == "invoice" and not draft.total_is_due and dice.chance(0.17)
    if bill.paid or (repeats and dice.chance(0.4)):
        caption = [voice.caption("paid"), [" ", draft.earlier(0)] if bill.paid and dice.chance(0.15) else ""]
        rows.append((caption, draft.amount(bill.paid * dice.choice([1, 1, -1]), "paid")))
    if repeats or (bill.balance != bill.total and (bill.balance or dice.chance(0.75))):
        rows.append((voice.caption("amount_due"), draft.amount_due()))
    return rows


def second_currency(draft: Draft) -> Text:
    home = draft.bill.vendor.country.currency
    other = home if home != draft.bill.currency else "USD" if home == "EUR" else "EUR"
    rate = round(Decimal(draft.dice.uniform(0.1, 8)), 4)
    converted = f"{draft.voice.digits(cents(draft.bill.total * rate))} {other}"
    quote = f"1 {draft.bill.currency} = {draft.voice.digits(rate)} {other}"
    return [
        draft.voice.pair(draft.voice.say("exchange"), quote),
        "\n",
        draft.voice.pair(_caption(draft, "total"), converted),
    ]


def tax_summary(draft: Draft, width: float, letters: str = "") -> Block:
    """`letters` are the codes by which a till marks each rate."""
    dice, bill, voice = draft.dice, draft.bill, draft.voice
    orders = {"rate base line_tax": 4, "rate base line_tax gross": 4, "base rate line_tax": 1.5}
    if letters:
        orders |= {"rate base line_tax gross": 5, "rate line_tax gross base": 0.7}
    columns = dice.weighted(
        orders | {"rate line_tax base gross": 1.5, "rate gross line_tax": 0.4, "rate gross base line_tax": 0.6}
    ).split()
    symbol, percent, named = draft.line_symbols and not letters, dice.chance(0.8), dice.chance(0.25)
    headings = {"gross": "gross_amount", "base": dice.favour(["base", "net_amount"])}
    rows: list[dict[str, Text]] = [{column: _caption(draft, headings.get(column, column)) for column in columns}]
    shared = len({tax.name for tax in bill.taxes}) > 1
    for row, tax in enumerate(bill.taxes):
        code = f"{letters[row]} " if letters else f"{tax.name} " * (named or shared)
        rows.append(
            {
                "rate": [code, voice.rate(tax.rate, row, percent)],
                "base": draft.amount(tax.base, "tax.base", row, symbol),
                "line_tax": draft.amount(tax.amount, "tax.amount", row, symbol),
                "gross": draft.amount(tax.base + tax.amount, symbol=symbol),
            }
        )
    adjusted = bill.discount or bill.shipping
    if (
        columns[0] == "rate"
        and not shared
        and (draft.restates_net or not adjusted)
        and dice.chance(0.55 if len(bill.taxes) > 1 else 0.2)
    ):
        whole = bill.net + bill.tax
        rows.append(
            {
                "rate": voice.caption("sum"),
                "base": draft.amount(bill.net, "subtotal", symbol=symbol),
                "line_tax": draft.amount(bill.tax, "tax", symbol=symbol),
                "gross": draft.amount(whole, "total" * (whole == bill.total), symbol=symbol),
            }
        )
    font = draft.font if letters else draft.font.times(0.92)
    cells = [
        [text(row[column], font.strong(not index and draft.caption_font.bold), 85, RIGHT) for column in columns]
        for index, row in enumerate(rows)
    ]
    stroke = draft.stroke if not letters and dice.chance(0.9 if draft.boxed else 0.25) else None
    band = draft.tint if not draft.plain and not letters and dice.chance(0.35) else None
    aligns = [dice.choice([LEFT, RIGHT])] + [RIGHT] * (len(columns) - 1)
    reach = width * (1 if letters else dice.choice([0, 0.8, 1]))
    return fit(grid(cells, aligns, (4, 0.5 if letters else 1.8), reach, stroke, band), width)


def _listed(draft: Draft, found: Sums, width: float, padding: float) -> Block:
    dice = draft.dice
    colon, dark = draft.voice.colon * dice.chance(0.6), not draft.plain and dice.chance(0.12)
    stressed = draft.font.strong(dice.chance(0.85)).times(1 if draft.plain else dice.favour([1, 1, 1.15, 1.4]))
    stressed = stressed._replace(upper=stressed.upper or dice.chance(0.2), colour=WHITE if dark else stressed.colour)
    chief = len(found.rows) - 1 if found.after and not draft.bill.gross and dice.chance(0.6) else len(found.before)
    caption_font = draft.font.strong(dice.chance(0.2))
    cells = [
        [text([caption, colon], stressed, width * 0.7), text(value, stressed._replace(upper=False))]
        if index == chief
        else [text([caption, colon], caption_font, width * 0.7), text(value, draft.font)]
        for index, (caption, value) in enumerate(found.rows)
    ]
    captions, figures = (max(cell.width for cell in column) for column in zip(*cells, strict=True))
    figures += dice.uniform(6, 45)
    if dice.chance(0.2):
        captions = max(captions, width - figures - 4 * padding)
    aligns, down = [dice.choice([LEFT, RIGHT]), RIGHT], dice.uniform(0.8, 4)
    stroke = draft.stroke if dice.chance(0.7 if draft.boxed else 0.08 * (not draft.plain)) else None
    band = draft.accent if dark else draft.tint if not draft.plain and dice.chance(0.25) else None
    ruled, rows = not stroke and dice.chance(0.55), []
    for index, row in enumerate(cells):
        block = table_row(
            row, [captions, figures], aligns, (padding, down), band if index == chief else None, stroke, 0.5
        )
        rows += [draft.rule(block.width, "="), block] if ruled and index == chief else [block]
    return fit(stack(rows), width)


def totals_block(draft: Draft, width: float, padding: float, aside: Block) -> list[Block]:
    """The sums, with the tax summary or `aside` (which is under half the width) beside them where there is room."""
    dice, bill = draft.dice, draft.bill
    tables = []
    if (bill.discount or bill.shipping) and draft.messy(0.5):
        tables.append(summary.allowances(draft, width))
    wide = bool(bill.taxes) and not bill.gross and (draft.from_data or draft.messy(0.3))
    if wide:
        tables.append(summary.wide_summary(draft, width * dice.choice([1, 1, 0.75])))
    summarised = bool(bill.taxes) and not wide and dice.chance(0.55 if len(bill.taxes) > 1 else 0.17)
    blocks = _arranged(draft, sums(draft, summarised or wide), summarised, width, padding, aside)
    if draft.messy(0.25):
        blocks.insert(1, text(summary.remark(draft), draft.font, width))
    return tables + blocks if dice.chance(0.7) else blocks + tables


def _arranged(draft: Draft, found: Sums, summarised: bool, width: float, padding: float, aside: Block) -> list[Block]:
    dice, bill = draft.dice, draft.bill
    style = dice.weighted({"right": 75, "wide": 9, "left": 5, "strip": 11 * (2 < len(found.rows) < 7)})
    if style == "right" and dice.chance(0.55):
        listed = _listed(draft, found, width * 0.5, padding)
        if summarised:
            return [spread([tax_summary(draft, width * 0.46), listed], width), aside]
        return [spread([aside, listed], width, level=dice.choice([0, 0, 1]))]
    if style == "strip":
        if (
            len(bill.taxes) == 1
            and not (summarised or bill.gross or bill.discount or bill.shipping or bill.tip or bill.rounding)
            and dice.chance(0.6)
        ):
            found.before = [
                (_caption(draft, dice.choice(["net", "base"])), draft.amount(bill.net, "subtotal")),
                (_caption(draft, "rate"), draft.voice.rate(bill.taxes[0].rate, 0, dice.chance(0.6))),
                (_caption(draft, "line_tax"), draft.amount(bill.tax, "tax")),
            ]
        block = within(strip(draft, found.rows, width), width, RIGHT)
    else:
        listed = _listed(draft, found, width * (1 if style == "wide" else 0.6), padding)
        block = within(listed, width, LEFT if style == "left" else RIGHT)
    blocks = [block]
    if summarised:
        rates = within(tax_summary(draft, width * dice.choice([0.55, 0.55, 1])), width, dice.choice([LEFT, RIGHT]))
        blocks.insert(dice.randint(0, 1), rates)
    return [*blocks, aside]
