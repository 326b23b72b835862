"""The table of line items."""

from dataclasses import dataclass

from docproc.training.synthetic import clutter, sublines
from docproc.training.synthetic.bill import ZERO, Item, cents
from docproc.training.synthetic.blocks import CENTRE, LEFT, RIGHT, Block, beside, fit, stack, table_row, text
from docproc.training.synthetic.draft import Draft
from docproc.training.synthetic.fonts import WHITE
from docproc.training.synthetic.text import NBSP, Text, Value, fill, join, pieces

_MONEY = ("unit_price", "gross_price", "amount", "gross_amount", "line_tax", "paid")


@dataclass
class Table:
    heading: Block
    rows: list[Block]  # one for each item
    end: Block
    padding: float  # between the last column's figures and the table's edge


def _columns(draft: Draft) -> list[str]:
    dice, bill = draft.dice, draft.bill
    if bill.kind == "delivery_note":
        return ["position", "sku", "description", "quantity", "unit"][dice.randint(0, 2) :]
    if bill.kind in ("statement", "reminder"):
        return dice.choice([["date", "description", "amount"], ["description", "date", "due_date", "amount"]])
    if bill.kind == "hotel" and dice.chance(0.4):  # a folio of charges and credits
        return ["date", "description", *["quantity"] * dice.chance(0.4), "amount", "paid"]
    singles = all(item.quantity == 1 and not item.percent_off for item in bill.items)
    figures = dice.weighted(
        {"quantity unit_price": 8, "unit_price quantity": 1.5, "": 7 * singles, "quantity": 0.4 + singles}
    ).split()
    before = ["sku"] * dice.chance(0.4 if bill.trade == "goods" else 0.08)
    before += ["date"] * dice.chance(0.85 if bill.kind == "hotel" else 0.06)
    after = []
    if "quantity" in figures:
        quantity = dice.weighted({"quantity": 7, "quantity unit": 2.5, "unit quantity": 0.6}).split()
        at = figures.index("quantity")
        if dice.chance(0.2):
            figures.remove("quantity")
            before = quantity + before if dice.chance(0.5) else before + quantity
        else:
            figures[at : at + 1] = quantity
    if "unit_price" in figures and bill.tax and not bill.gross and dice.chance(0.05):
        figures.insert(figures.index("unit_price") + 1, "gross_price")
    if "unit_price" in figures and draft.messy(0.3):
        figures.insert(dice.choice([0, figures.index("unit_price") + 1]), dice.choice(["pack", "per"]))
    if any(item.percent_off for item in bill.items) or dice.chance(0.05):
        figures.append("line_discount")
    if bill.taxes and dice.chance(0.8 if len({item.rate for item in bill.items}) > 1 else 0.3):
        style = dice.weighted({"before": 5, "after": 2, "first": 1, "full": 2.5 * (not bill.gross)})
        if style == "full":
            after = dice.choice([["rate", "line_tax", "gross_amount"], ["rate", "gross_amount"], ["rate", "line_tax"]])
        elif style == "after":
            after = ["rate"]
        else:
            figures.insert(0 if style == "first" else len(figures), "rate")
            figures += ["line_tax"] * dice.chance(0.2)
    middle = [*before, "description"]
    if before == ["sku"] and dice.chance(0.25):
        middle.reverse()
    return ["position"] * dice.chance(0.35) + middle + figures + ["amount"] + after


def _cells(draft: Draft, columns: list[str]) -> list[dict[str, Text]]:
    dice, voice = draft.dice, draft.voice
    position = dice.favour(["{}", "{}", "{}.", "{}0", "{:03}", "{:02}"])
    sku = dice.choice(["^#####", "??-####", "???###", "^###.###", "^############", "?^##-??", "^###"])
    units = [voice.say("units" if draft.bill.trade == "goods" else "time_units") for _ in range(2)]
    with_unit, percent = "unit" not in columns and dice.chance(0.22), dice.chance(0.75)
    per = dice.choice(["1", f"1{NBSP}{{}}", "/{}"])
    times = dice.choice(["x", f"{NBSP}x"]) * dice.chance(0.05)

    dated = dice.chance({"subscription": 0.25, "utility": 0.25, "services": 0.06}.get(draft.bill.trade, 0))

    def cell(column: str, row: int, item: Item, unit: str) -> Text:
        tax = cents(item.amount * item.rate / (100 + item.rate * draft.bill.gross))
        match column:
            case "position":
                return position.format(row + 1)
            case "sku":
                return dice.fill(sku)
            case "date" | "due_date":
                return draft.earlier(6)
            case "description":
                printed = item.description
                if dated and item.amount > 0:
                    printed += dice.choice([" {}", " ({})", ", {}"]).format("".join(map(str, pieces(draft.period()))))
                return Value(printed, "line.description", " ".join(printed.split()), row)
            case "quantity":
                return [draft.quantity(item.quantity, row), NBSP + unit if with_unit else times]
            case "pack":
                return dice.choice(["1", "6", "12", "20", f"10{NBSP}{unit}", "6x1"])
            case "per":
                return per.format(unit)
            case "paid":
                return ""
            case "unit":
                return unit
            case "unit_price":
                return draft.price(item.price, row)
            case "gross_price":
                return voice.money(cents(item.price * (100 + item.rate) / 100), symbol=draft.line_symbols)
            case "line_discount":
                return voice.rate(cents(item.percent_off), sign=percent) if item.percent_off or percent else ""
            case "rate":
                return voice.rate(item.rate, sign=percent)
            case "line_tax":
                return draft.amount(tax, symbol=draft.line_symbols)
            case "gross_amount":
                return draft.amount(item.amount + tax, symbol=draft.line_symbols)
        return draft.amount(item.amount, "line.amount", row, draft.line_symbols)

    return [
        {column: cell(column, row, item, dice.favour(units)) for column in columns}
        for row, item in enumerate(draft.bill.items)
    ]


def _headings(draft: Draft, columns: list[str]) -> dict[str, Text]:
    dice, voice = draft.dice, draft.voice
    currency = dice.choice([" {}", " ({})", "\n{}", " [{}]"]) if not draft.line_symbols and dice.chance(0.35) else ""
    two_rows = draft.messy(0.35)
    sign, headings = voice.sign(code=dice.chance(0.6)), {}
    for column in columns:
        key = "unit" if column in ("pack", "per") else column
        if column == "amount" and "gross_amount" in columns:
            key = "net_amount"
        elif column == "unit_price" and draft.bill.gross and dice.chance(0.4):
            key = "gross_price"
        elif column == "amount" and dice.chance(0.6 if draft.bill.gross else 0.2):
            key = "gross_amount" if draft.bill.gross else "net_amount"
        heading: list[Text] = fill(voice.caption(key), {"tax": draft.tax_name})
        if column in ("pack", "per") and dice.chance(0.7):
            heading = [clutter.strange_caption(draft)]
        elif two_rows and dice.chance(0.6):
            second = {"description": "sku", "quantity": "unit", "unit_price": "line_discount"}.get(column)
            heading += ["\n", clutter.plain(draft, second) if second else clutter.words(draft, 1, 1)[0]]
        if currency and column in _MONEY:
            heading += fill(currency.format("{sign}"), {"sign": sign})
        headings[column] = heading
    return dict(headings)


def _sum_row(draft: Draft, columns: list[str]) -> dict[str, Text]:
    """The columns' sums, for a bill with nothing between its lines and its total."""
    bill, symbol = draft.bill, draft.line_symbols
    whole = bill.net + bill.tax
    gross = draft.amount(whole, "total" * (whole == bill.total), symbol=symbol)
    net = draft.amount(bill.net, "subtotal", symbol=symbol)
    return {
        "description": draft.voice.caption("sum"),
        "quantity": draft.voice.quantity(sum((item.quantity for item in bill.items), ZERO)),
        "amount": gross if bill.gross else net,
        "line_tax": draft.amount(bill.tax, "tax", symbol=symbol),
        "gross_amount": gross,
    }


def item_table(draft: Draft, width: float) -> Table:
    dice, columns = draft.dice, _columns(draft)
    font = draft.font.times(0.88 if len(columns) > 6 else 1)
    style = "lines" if draft.plain else dice.weighted({"lines": 4, "band": 3, "dark": 2, "grid": 2 + 20 * draft.boxed})
    heading_font = font._replace(bold=dice.chance(0.75), upper=draft.caption_font.upper, leading=1.18)
    heading_font = heading_font._replace(colour=WHITE) if style == "dark" else heading_font
    padding = (dice.uniform(3.5, 6), dice.uniform(0.8, 3) if dice.chance(0.55) else dice.uniform(3, 7))
    figures, counts = dice.weighted({RIGHT: 8, LEFT: 1, CENTRE: 1}), dice.choice([RIGHT, RIGHT, CENTRE, LEFT])
    words = ("position", "sku", "date", "description", "unit")
    aligns = [LEFT if column in words else figures if column in _MONEY else counts for column in columns]
    cells, headings, at = _cells(draft, columns), _headings(draft, columns), columns.index("description")
    wrap = dice.uniform(45, 60) if len(columns) > 5 else 110
    top = [
        text(headings[column], heading_font, 130 if column == "description" else wrap * 1.2, align)
        for column, align in zip(columns, aligns, strict=True)
    ]
    body = [[Block() if column == "description" else text(row[column], font) for column in columns] for row in cells]
    widths = [max(cell.width for cell in column) for column in zip(top, *body, strict=True)]
    free = width - sum(widths) + widths[at] - 2 * padding[0] * len(columns)
    extra = max(0.0, min(dice.uniform(4, 40), (free - dice.uniform(140, 240)) / (len(columns) - 1)))
    widths = [each + extra for each in widths]
    widths[at] = max(125.0, free - extra * (len(columns) - 1))
    whole = sum(widths) + 2 * padding[0] * len(columns)

    stroke = draft.stroke if style == "grid" else None
    band = {"band": draft.tint, "dark": draft.accent}.get(style, draft.tint if stroke and dice.chance(0.5) else None)
    heading = table_row(top, widths, aligns, (padding[0], 3), band, stroke, dice.choice([0, 0.5, 1]))
    if style == "lines":
        heading = stack([draft.rule(whole) if dice.chance(0.5) else Block(), heading, draft.rule(whole)])
    ruled, striped = not stroke and not draft.plain and dice.chance(0.35), not draft.plain and dice.chance(0.1)
    # Some systems give the description a row of its own, over or under the figures.
    apart = dice.weighted({"no": 90, "over": 3, "under": 12 * (at > 0)}) if not stroke else "no"
    apart = dice.favour(["under", "over"]) if not stroke and draft.messy(0.2) else apart
    extras = dice.some(sublines.KINDS, 1, 3) if len(body) < 9 and draft.messy(0.55) else []
    figure_at = dice.choice([at, at, len(columns) - 1, max(at, len(columns) - 2)])
    details, groups, group_sums = dice.chance(0.22), dice.chance(0.1), dice.chance(0.6)
    level, name_font = dice.weighted({0: 8, 0.5: 1.5, 1: 0.5}), font.strong(dice.chance(0.4 if details else 0.06))
    extra_font, rows = dice.choice([font, draft.small]), []
    for index, row in enumerate(body):
        detail = text(sublines.detail(draft), draft.small, widths[at]) if details and dice.chance(0.75) else Block()
        room = widths[at] if apart == "no" else sum(widths[at:]) * 0.8
        named = stack([text(cells[index]["description"], name_font, room), detail], 1)
        if apart == "no":
            row[at] = named
        parts = [table_row(row, widths, aligns, padding, draft.tint if striped and index % 2 else None, stroke, level)]
        if apart != "no":
            indent = Block(sum(widths[:at]) + padding[0] * (2 * at + 1))
            parts.insert(apart == "under", beside([indent, named]))
        for kind in extras:
            caption, figure = sublines.subline(draft, draft.bill.items[index], kind)
            under = [Block() for _ in columns]
            if figure_at > at and kind in ("price", "discount", "tax", "charge"):
                under[at], under[figure_at] = text(caption, extra_font, widths[at]), text(figure, extra_font)
            else:
                under[at] = text(join(": ", [caption, figure]), extra_font, widths[at])
            parts.append(table_row(under, widths, aligns, (padding[0], 0.6)))
        if groups and index % 3 == 0:
            title = (
                draft.voice.any("groups")
                if dice.chance(0.5)
                else [draft.voice.any("other_no"), " ", draft.other_number()]
            )
            parts.insert(0, table_row([text(title, font.strong())], [whole - 2 * padding[0]], [LEFT], padding))
        if groups and group_sums and (index % 3 == 2 or index == len(body) - 1) and len(body) > 3:
            group = sum((item.amount for item in draft.bill.items[index - index % 3 : index + 1]), ZERO)
            line = [draft.voice.caption("sum"), " ", title, "      ", draft.amount(group, symbol=draft.line_symbols)]
            parts.append(table_row([text(line, font.strong())], [whole - 2 * padding[0]], [RIGHT], padding))
        rows.append(fit(stack([*parts, draft.rule(whole) if ruled else Block()]), width))
    end = draft.rule(width) if not ruled and not stroke and dice.chance(0.6) else Block()
    if stroke and dice.chance(0.35):
        end = fit(
            table_row([Block(0, dice.uniform(20, 130))] * len(columns), widths, aligns, padding, None, stroke), width
        )
    adjusted = draft.bill.discount or draft.bill.shipping or draft.bill.type == "not_payable"
    if not adjusted and draft.messy(0.7 if "gross_amount" in columns else 0.2):
        sums = _sum_row(draft, columns)
        blocks = [text(sums.get(column, ""), font.strong()) for column in columns]
        end = stack([end, fit(table_row(blocks, widths, aligns, padding, None, stroke), width)])
    if "paid" in columns and draft.bill.paid:
        payment = {
            "date": draft.earlier(0),
            "description": draft.voice.say("card"),
            "paid": draft.amount(draft.bill.paid, "paid", symbol=draft.line_symbols),
        }
        blocks = [text(payment.get(column, ""), font) for column in columns]
        end = stack([fit(table_row(blocks, widths, aligns, padding, None, stroke), width), end])
    headed = dice.chance(0.7 if len(columns) == 2 else 0.98)
    return Table(fit(heading, width) if headed else Block(), rows, end, padding[0])
