"""Captioned facts: a document's numbers, dates and bank details, and the ways to set them out."""

from datetime import timedelta

from docproc.training.synthetic import clutter
from docproc.training.synthetic.blocks import CENTRE, LEFT, RIGHT, Block, fit, grid, spread, stack, text
from docproc.training.synthetic.draft import Draft, Pair, identifier
from docproc.training.synthetic.text import Text, Value, join


def number_caption(draft: Draft) -> str:
    kind = draft.bill.kind if draft.bill.type == "not_payable" else draft.bill.type
    key = f"{kind}_no"
    specific = key in draft.voice.language.words and draft.dice.chance(0.82)
    return draft.voice.caption(key if specific else "document_no")


def document_facts(draft: Draft, has_number: bool, has_date: bool) -> list[Pair]:
    """`has_number` and `has_date` say what the heading already gives."""
    dice, bill, voice, caption = draft.dice, draft.bill, draft.voice, draft.voice.caption
    invoice = bill.type == "invoice"
    dated = [draft.issued(), " ", voice.time("issue_time")] if dice.chance(0.06) else draft.issued()
    main: list[Pair] = []
    if not has_number or dice.chance(0.25):
        main.append((number_caption(draft), draft.number()))
    if not has_date or dice.chance(0.2):
        key = "invoice_date" if invoice and dice.chance(0.6) else "date"
        main.insert(dice.favour([1, 1, 0]), (caption(key), dated))
    if len(main) == 2 and dice.chance(0.05):
        main = [([number_caption(draft), " / ", caption("date")], [draft.number(), " / ", draft.issued()])]
    if invoice and dice.chance(0.2 if bill.paid == bill.total else 0.58):
        main.append((caption("due_date"), draft.due()))
    extras: list[Pair] = []
    recurring, busy = bill.trade in ("subscription", "utility"), dice.choice([0.3, 0.8, 1.0, 1.7])

    def wanted(probability: float) -> bool:
        return dice.chance(probability * busy)

    if wanted(0.42):
        extras.append((caption("customer_no"), dice.fill(dice.choice(["^####", "?^#####", "^#######", "00^##"]))))
    if wanted(0.3) and bill.kind != "order":
        ordered = [" ", voice.sentence("dated", date=draft.earlier())] if dice.chance(0.15) else ""
        extras.append((caption("po"), [identifier(bill.order, "po_number"), ordered]))
    if wanted(0.28):
        extras.append((caption("delivery_date"), draft.earlier(dice.choice([0, 12]))))
    if wanted(0.1):
        extras.append((caption("order_date"), draft.earlier()))
    if wanted(0.6 if recurring else 0.08):
        extras.append((caption("period"), draft.period()))
    extras += [(voice.any("other_no"), draft.other_number()) for _ in range(2) if wanted(0.16)]
    if wanted(0.08):  # a form's box that was left empty
        extras.append((voice.any(dice.choice(["other_no", "po", "contact"])), dice.favour(["", "-"])))
    if wanted(0.05):
        extras.append((voice.say("buyer"), Value(bill.buyer.name, "customer_name", bill.buyer.name)))
    if wanted(0.07):
        extras += dice.some([(caption("phone"), bill.vendor.phone), (caption("email"), bill.vendor.email)], 1, 2)
    if wanted(0.18):
        extras.append((caption("contact"), bill.vendor.contact))
    if wanted(0.22) and bill.type != "receipt":
        extras.append((caption("terms"), voice.sentence("terms_value", days=str(bill.days or 14))))
    if wanted(0.17):
        extras.append((caption("method"), voice.say("methods")))
    if wanted(0.09):
        extras.append((caption("currency"), voice.sign(code=True)))
    if wanted(0.09) and invoice:
        extras.append(payment_reference(draft))
    if wanted(0.07):
        extras.append((caption("buyer_tax_id"), bill.buyer.tax_id))
    if wanted(0.05):
        extras += draft.tax_ids()
    extras += _facts_of_kind(draft)
    if draft.messy(0.55):
        extras += clutter.strange_facts(draft, 5)
    dice.shuffle(extras)
    facts = main + extras
    if dice.chance(0.45):
        facts = extras
        for fact in reversed(main):
            facts.insert(dice.favour(range(len(facts) + 1)), fact)
    if invoice and dice.chance(0.1):
        facts.append(headline_amount(draft))
    return facts


def _facts_of_kind(draft: Draft) -> list[Pair]:
    dice, bill, voice, caption = draft.dice, draft.bill, draft.voice, draft.voice.caption
    if bill.kind == "hotel":
        arrival = voice.date(bill.issued - timedelta(dice.randint(1, 6)))
        stay = [(caption("arrival"), arrival), (caption("departure"), voice.date(bill.issued))]
        return [(caption("room"), dice.fill("^##")), (caption("guest"), bill.buyer.contact), *stay]
    if bill.kind == "utility":
        return [
            (each, dice.fill("^####" + "#" * dice.randrange(6)))
            for each in dice.some(voice.language.words["meter"], 1, 3)
        ]
    if bill.kind in ("credit_note", "reminder") and dice.chance(0.75):
        return [(caption("original"), draft.other_number())]
    if bill.kind in ("quote", "proforma") and dice.chance(0.7):
        return [(caption("valid_until"), voice.date(bill.due))]
    return []


def headline_amount(draft: Draft) -> Pair:
    if draft.bill.type == "invoice" and (draft.total_is_due or draft.dice.chance(0.55)):
        return draft.voice.caption("amount_due"), draft.amount_due()
    return draft.voice.caption("amount_due" if draft.total_is_due else "total"), draft.total()


def payment_reference(draft: Draft) -> Pair:
    return draft.voice.caption("reference"), identifier(draft.bill.reference, "payment_reference")


def bank_facts(draft: Draft) -> list[Pair]:
    dice, country, caption = draft.dice, draft.bill.vendor.country, draft.voice.caption
    facts: list[Pair] = []
    if dice.chance(0.7):
        facts.append((caption("bank") * dice.chance(0.6), dice.choice(country.banks)))
    if dice.chance(0.22):
        facts.insert(dice.randint(0, 1), (caption("holder"), draft.vendor_name()))
    domestic = not country.iban or dice.chance(0.7 if country.code in ("GB", "SE", "CZ", "NO", "DK") else 0.12)
    if domestic:
        for line in dice.fill(dice.choice(country.accounts)).split(";"):
            name, _, number = line.partition(": ")
            facts.append((name, number))
    if country.iban and (not domestic or dice.chance(0.6)):
        facts.append(("IBAN" if dice.chance(0.85) else caption("account"), draft.iban()))
    if dice.chance(0.7 if country.iban else 0.25):
        code = dice.fill(f"????{country.code}{dice.choice(['??', '^?XXX', '??###'])}")
        facts.append((dice.favour(["BIC", "SWIFT", "BIC/SWIFT", "SWIFT-BIC", "Swift code"]), code))
    return facts


def listed(draft: Draft, facts: list[Pair], width: float, align: float = LEFT) -> Block:
    """One fact to a line, each caption before its value."""
    dice, colon = draft.dice, draft.voice.colon
    if dice.chance(0.27):
        return draft.lines(draft.inline(facts), width, align)
    font = draft.font.strong(not draft.caption_font.bold and dice.chance(0.2))
    apart = dice.chance(0.35 if draft.plain else 0.05)  # the colons line up in a column of their own
    rows = [
        [
            text([caption, colon * (bool(caption) and not apart)], draft.caption_font, width * 0.6),
            text([": " * apart, value], font, width * 0.75),
        ]
        for caption, value in facts
    ]
    aligns = dice.weighted({(LEFT, LEFT): 5, (LEFT, RIGHT): 3 * (not apart), (RIGHT, RIGHT): align, (RIGHT, LEFT): 1})
    stroke = draft.stroke if draft.boxed and dice.chance(0.5) else None
    padding = (dice.uniform(2, 6), dice.uniform(0.2, 2.2) + bool(stroke))
    return fit(grid(rows, aligns, padding, min(width, 250) * dice.choice([0, 0, 0.8, 1]), stroke), width)


def strip(draft: Draft, facts: list[Pair], width: float, most: int = 6) -> Block:
    """A row of captions over a row of values, as often as it takes."""
    dice = draft.dice
    rows = -(-len(facts) // most)
    count = -(-len(facts) // rows)
    align = dice.favour([LEFT, LEFT, CENTRE])
    stroke = draft.stroke if dice.chance(0.8 if draft.boxed else 0.2) else None
    heading = draft.tint if dice.chance(0.3) else None
    font = draft.caption_font.times(dice.choice([1, 0.85]))
    colon, reach = draft.voice.colon * dice.chance(0.3), width * dice.choice([1, 1, 0.75])
    parts = []
    for start in range(0, len(facts), count):
        part, room = facts[start : start + count], width / count
        cells = [
            [text([caption, colon], font, max(room - 8, 50), align) for caption, _ in part],
            [text(value, draft.font, room * 1.3, align) for _, value in part],
        ]
        parts.append(fit(grid(cells, [align] * len(part), (5, 2 if stroke else 1), reach, stroke, heading), width))
    return stack(parts, 0 if stroke else 5)


def facts_block(draft: Draft, facts: list[Pair], width: float, align: float) -> Block:
    dice = draft.dice
    if not facts:
        return Block()
    if width < 380:
        if dice.chance(0.2) and len(facts) < 9:
            return strip(draft, facts, width, dice.randint(1, 3) if len(facts) < 6 and width > 200 else 2)
        return listed(draft, facts, width, align)
    style = dice.weighted({"strip": 4, "columns": 3 * (len(facts) > 2), "list": 3, "line": 0.7})
    if style == "strip":
        return strip(draft, facts, width, dice.randint(4, 6))
    if style == "columns":
        half = (len(facts) + 1) // 2
        return spread([listed(draft, part, width / 2 - 10) for part in (facts[:half], facts[half:])], width)
    if style == "line":
        sentence: Text = join(dice.choice(["     ", " | ", ", "]), draft.inline(facts))
        return text(sentence, draft.font, width)
    return listed(draft, facts, width * 0.6, align)
