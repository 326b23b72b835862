"""Lines under an item that are no part of its description, and whose numbers have no label."""

from decimal import Decimal

from docproc.training.synthetic import clutter
from docproc.training.synthetic.bill import Item, cents
from docproc.training.synthetic.draft import Draft
from docproc.training.synthetic.text import Text

KINDS = ("price", "discount", "code", "code", "pack", "period", "note", "tax", "charge")


def detail(draft: Draft) -> Text:
    """A period or an article's number."""
    dice, voice = draft.dice, draft.voice
    if dice.chance(0.7 if draft.bill.trade in ("subscription", "utility") else 0.2):
        return voice.pair(voice.caption("period"), draft.period()) if dice.chance(0.5) else draft.period()
    return [dice.choice([voice.caption("sku"), voice.any("other_no"), "EAN", "S/N"]), ": ", draft.other_number()]


def subline(draft: Draft, item: Item, kind: str) -> tuple[Text, Text]:
    """A caption, and the figure that follows it or stands in a column."""
    dice, voice = draft.dice, draft.voice
    percent = Decimal(item.percent_off or dice.choice([2, 3, 5, 10]))
    listed = cents(item.price * 100 / (100 - percent))
    match kind:
        case "price":
            return clutter.plain(draft, "gross_price"), voice.money(listed)
        case "discount":
            caption = [voice.caption("discount"), " ", voice.rate(percent), " (", voice.money(listed), ")"]
            return caption, voice.money(cents(item.price) - listed)
        case "code":
            return dice.choice(["GTIN", "EAN", "S/N", voice.caption("sku")]), dice.fill("4############")
        case "pack":
            return voice.caption("unit"), [dice.fill("^ x ^# "), voice.say("units")]
        case "period":
            return voice.caption("period"), draft.period()
        case "tax":
            return [draft.tax_name, " ", voice.rate(item.rate)], voice.money(cents(item.amount * item.rate / 100))
        case "charge":
            return clutter.strange_caption(draft), voice.money(cents(item.amount / dice.randint(3, 30)))
    return clutter.strange_caption(draft), " ".join(clutter.words(draft, 2, 6))
