"""How the sums are set out, and the summary of tax by rate."""

from decimal import Decimal

from docproc.training.synthetic import summary
from docproc.training.synthetic.bill import cents
from docproc.training.synthetic.blocks import LEFT, RIGHT, Block, fit, grid, spread, stack, table_row, text, within
from docproc.training.synthetic.draft import Draft
from docproc.training.synthetic.facts import strip
from docproc.training.synthetic.fonts import WHITE
from docproc.training.synthetic.sums import Sums, sums, tax_caption
from docproc.training.synthetic.text import Text


def second_currency(draft: Draft) -> Text:
    home = draft.bill.vendor.country.currency
    other = home if home != draft.bill.currency else "USD" if home == "EUR" else "EUR"
    rate = round(Decimal(draft.dice.uniform(0.1, 8)), 4)
    converted = f"{draft.voice.digits(cents(draft.bill.total * rate))} {other}"
    quote = f"1 {draft.bill.currency} = {draft.voice.digits(rate)} {other}"
    return [
        draft.voice.pair(draft.voice.say("exchange"), quote),
        "\n",
        draft.voice.pair(tax_caption(draft, "total"), converted),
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
    rows: list[dict[str, Text]] = [{column: tax_caption(draft, headings.get(column, column)) for column in columns}]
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
                (tax_caption(draft, dice.choice(["net", "base"])), draft.amount(bill.net, "subtotal")),
                (tax_caption(draft, "rate"), draft.voice.rate(bill.taxes[0].rate, 0, dice.chance(0.6))),
                (tax_caption(draft, "line_tax"), draft.amount(bill.tax, "tax")),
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
