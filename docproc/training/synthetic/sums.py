"""The rows of sums under the lines: which there are, and their captions."""

from dataclasses import dataclass
from decimal import Decimal

from docproc.training.synthetic.draft import Draft, Pair
from docproc.training.synthetic.text import Text, fill, slots


@dataclass
class Sums:
    before: list[Pair]
    total: Pair
    after: list[Pair]

    @property
    def rows(self) -> list[Pair]:
        return [*self.before, self.total, *self.after]


def tax_caption(draft: Draft, key: str) -> Text:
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
            ([tax_caption(draft, "base"), " ", voice.rate(tax.rate, row)], draft.amount(tax.base, "tax.base", row))
            for row, tax in enumerate(bill.taxes)
        ]
        pairs = [pair for both in zip(bases, rows, strict=True) for pair in both]
    if several and draft.dice.chance(0.25):
        pairs.append((tax_caption(draft, "tax_total"), draft.amount(bill.tax, "tax")))
    return pairs


def _all_sums(draft: Draft, summarised: bool) -> Sums:
    dice, bill, voice = draft.dice, draft.bill, draft.voice
    allowance = draft.discount() if bill.discount else ["-" * dice.chance(0.4), draft.amount(bill.discount, "discount")]
    adjustments: list[Pair] = [(voice.caption("shipping"), draft.amount(bill.shipping, "shipping"))]
    adjustments.insert(dice.randint(0, 1), (voice.caption("discount"), allowance))
    before: list[Pair] = [(voice.caption("lines_sum"), draft.amount(bill.lines_sum)), *adjustments]
    before.append((tax_caption(draft, "net"), draft.amount(bill.net, "subtotal")))
    if summarised or not bill.taxes or dice.chance(0.4):
        before.append((tax_caption(draft, "tax_total"), draft.amount(bill.tax, "tax")))
    else:
        before += _tax_rows(draft, "tax")
    if bill.rounding or dice.chance(0.15):
        before.append((voice.caption("rounding"), draft.amount(bill.rounding, "rounding")))
    after: list[Pair] = [
        (voice.caption("paid"), draft.amount(bill.paid, "paid")),
        (voice.caption("amount_due"), draft.amount_due()),
    ]
    total = (tax_caption(draft, dice.choice(["total", "total", "gross_amount"])), draft.total())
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
        taxes = [(tax_caption(draft, "tax_total"), draft.amount(bill.tax, "tax"))]
    net: Pair = (
        tax_caption(draft, "net" if bill.gross or dice.chance(0.5) else "subtotal"),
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
        net = (tax_caption(draft, "net"), net[1])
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
                (tax_caption(draft, "net"), net[1]),
                *taxes,
            ]
    if bill.tip:
        before.append((voice.caption("tip"), draft.amount(bill.tip, "tip")))
    if bill.rounding:
        if dice.chance(0.4):
            before.append((voice.say("subtotal"), draft.amount(bill.total - bill.rounding)))
        before.append((voice.caption("rounding"), draft.amount(bill.rounding, "rounding")))
    caption = tax_caption(draft, "amount_due" if draft.total_is_due else "total")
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
