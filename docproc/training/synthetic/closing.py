"""What stands around the table and under it: prose, payment details, a payment slip and the footer."""

from datetime import timedelta
from decimal import Decimal

from docproc.training.synthetic import facts
from docproc.training.synthetic.bill import cents
from docproc.training.synthetic.blocks import (
    CENTRE,
    LEFT,
    RIGHT,
    Block,
    beside,
    framed,
    gap,
    shape,
    spread,
    stack,
    text,
    within,
)
from docproc.training.synthetic.draft import Draft, Pair
from docproc.training.synthetic.header import Header
from docproc.training.synthetic.parties import faker
from docproc.training.synthetic.text import Text, Value, join
from docproc.training.synthetic.totals import second_currency


def introduction(draft: Draft, width: float) -> Block:
    dice, voice, bill = draft.dice, draft.voice, draft.bill
    lines: list[Text] = []
    if dice.chance(0.1):
        lines.append(voice.pair(voice.say("subject"), dice.fill(voice.any("services"))))
    if bill.type == "invoice" and dice.chance(0.4 if voice.language.code == "de" else 0.12):
        lines += [voice.sentence("greeting", name=bill.buyer.contact)] * dice.chance(0.6)
        lines.append(voice.sentence("intro", date=draft.earlier(), order=Value(bill.order, "po_number", bill.order)))
    elif bill.kind in ("quote", "credit_note", "reminder") and dice.chance(0.5):
        lines.append(voice.sentence(f"{bill.kind}_text", number=draft.other_number(), date=draft.earlier(60)))
    return stack([text(line, draft.font, width) for line in lines], 5)


def headline(draft: Draft, width: float) -> Block:
    """What is owed, in large type ahead of the lines."""
    dice, font = draft.dice, draft.font.strong().times(draft.dice.uniform(1.1, 1.7))
    if draft.bill.balance == draft.bill.total and dice.chance(0.35):
        return text(draft.voice.sentence("due_line", total=draft.total(), due=draft.due(prose=True)), font, width)
    pairs = [facts.headline_amount(draft), *[(draft.voice.caption("due_date"), draft.due())] * dice.chance(0.6)]
    if dice.chance(0.5):
        block = beside(
            [stack([text(caption, draft.caption_font), text(value, font)], 3) for caption, value in pairs], 30
        )
    else:
        block = draft.lines(draft.inline(pairs), width, font=font)
    return within(framed(block, 8, draft.tint), width, dice.choice([LEFT, RIGHT]))


def payment_details(draft: Draft, width: float) -> Block:
    dice = draft.dice
    found = facts.bank_facts(draft)
    if draft.bill.type == "invoice":
        found += [facts.payment_reference(draft)] * dice.chance(0.3)
        found += [(draft.voice.caption("due_date"), draft.due())] * dice.chance(0.12)
    heading = text([draft.voice.say("payment"), draft.voice.colon], draft.font.strong(), width)
    body = facts.facts_block(draft, found, width, LEFT)
    return stack([heading if dice.chance(0.6) else Block(), body], 3)


def notes(draft: Draft, width: float) -> list[Block]:
    dice, voice, bill = draft.dice, draft.voice, draft.bill
    lines: list[Text] = []
    if not bill.tax and bill.vendor.country.iban and dice.chance(0.75):
        lines.append(voice.say("reverse_charge" if bill.buyer.country != bill.vendor.country else "exempt"))
    if bill.type in ("invoice", "receipt") and not bill.balance:
        lines += [voice.sentence("settled", date=draft.earlier(0), digits=dice.fill("####"))] * dice.chance(0.6)
    elif bill.type == "invoice" and dice.chance(0.55):
        owed = draft.total() if bill.balance == bill.total else draft.amount_due()
        values = {"total": owed, "due": draft.due(prose=True), "iban": draft.iban(), "number": draft.number()}
        lines.append(
            voice.sentence("pay", days=str(bill.days or 14), reference=facts.payment_reference(draft)[1], **values)
        )
        if bill.days > 10 and dice.chance(0.3 if voice.language.code == "de" else 0.08):
            percent = Decimal(dice.choice([2, 3]))
            lines.append(
                voice.sentence(
                    "early",
                    rate=voice.rate(percent),
                    date=voice.date(bill.issued + timedelta(7)),
                    amount=draft.amount(cents(bill.total * (100 - percent) / 100)),
                )
            )
    if bill.type == "invoice" and bill.iban and dice.chance(0.25 if bill.kind == "utility" else 0.025):
        lines.append(voice.pair(voice.say("debited"), draft.other_iban(masked=dice.chance(0.5))))
    if dice.chance(0.25 if bill.currency != bill.vendor.country.currency else 0.025):
        lines.append(second_currency(draft))
    blocks = [text(line, draft.font, width) for line in lines]
    if dice.chance(0.25):
        blocks.append(text(" ".join(dice.some(voice.language.words["legal"], 1, 2)), draft.small, width))
    if dice.chance(0.1):
        # News and small print, with a name, a date and a price that are none of the bill's values.
        words = faker(dice, voice.language.countries[0]).words(dice.randint(10, 30))
        extras = [
            bill.vendor.brand,
            bill.vendor.site,
            bill.vendor.phone,
            draft.earlier(300),
            draft.amount(cents(dice.uniform(1, 99)), symbol=True),
        ]
        prose: list[Text] = [*words, *dice.some(extras, 1, 3)]
        dice.shuffle(prose)
        blocks.append(text([join(" ", prose), "."], dice.choice([draft.font, draft.small]), width))
    if dice.chance(0.3):
        blocks.append(within(text(voice.say("thanks"), draft.font, width), width, dice.favour([LEFT, CENTRE])))
    if dice.chance(0.13):
        signed = voice.sentence("signature", vendor=draft.vendor_name(), name=bill.vendor.contact)
        blocks.append(within(text(signed, draft.font._replace(leading=1.7), width), width, dice.favour([LEFT, RIGHT])))
    return blocks


def barcode(draft: Draft, width: float, height: float) -> Block:
    bars = [shape(draft.dice.choice([0.4, 0.8, 1.4]), height) for _ in range(int(width / 2.2))]
    return beside(bars, 1.2)


def payment_slip(draft: Draft, width: float) -> Block:
    dice, voice, buyer = draft.dice, draft.voice, draft.bill.buyer
    payee: list[Text] = [[voice.say("holder"), voice.colon], draft.vendor_name(), draft.vendor_address()]
    payer: list[Text] = [
        [voice.say("buyer"), voice.colon],
        Value(buyer.name, "customer_name", buyer.name),
        *buyer.address,
    ]
    found: list[Pair] = [facts.headline_amount(draft), facts.payment_reference(draft)]
    found += [("IBAN", draft.iban())] * bool(draft.bill.iban)
    optional = [
        (voice.caption("due_date"), draft.due()),
        (facts.number_caption(draft), draft.number()),
        (voice.caption("currency"), voice.sign(code=True)),
    ]
    found += dice.some(optional, 1, 3)
    dice.shuffle(found)
    parties = stack([draft.lines(lines, width * 0.4, font=draft.small) for lines in (payee, payer)], 7)
    columns = [parties, facts.facts_block(draft, found, width * 0.55, LEFT)][:: dice.choice([1, -1])]
    return stack([draft.rule(width), text(voice.say("slip"), draft.font.strong(), width), spread(columns, width)], 6)


def footer(draft: Draft, header: Header, width: float, with_bank: bool) -> Block:
    """It names the vendor if the header did not."""
    dice, voice = draft.dice, draft.voice
    groups: list[list[Text]] = []
    columns = dice.chance(0.5)
    separator = dice.choice([" | ", " · ", " - ", ", ", " • ", "   "])
    over = columns and dice.chance(0.7 if voice.language.code in ("sv", "fi", "no") else 0.12)

    def captioned(pairs: list[Pair]) -> list[Text]:
        return [join("\n", pair) for pair in pairs] if over else draft.inline(pairs)

    if not (header.names_vendor and header.gives_address) or dice.chance(0.28):
        groups.append(
            [
                voice.say("address") * over,
                draft.vendor_name(),
                draft.vendor_address("\n" if columns else dice.choice([separator, ", "])),
            ]
        )
        groups += [draft.contacts()] * dice.chance(0.7)
    if not header.gives_tax_id or (groups and dice.chance(0.4)):
        legal = captioned(draft.tax_ids()) + draft.registry()
        legal += [voice.pair(voice.say("manager"), draft.bill.vendor.contact)] * dice.chance(0.3 * bool(groups))
        dice.shuffle(legal)
        groups.append(legal)
    if with_bank:
        bank = facts.bank_facts(draft)
        groups.insert(max(1, len(groups) - dice.randint(0, 1)), captioned(bank))
        if draft.bill.iban and any(caption == "IBAN" for caption, _ in bank) and dice.chance(0.15):
            groups.append([dice.choice(draft.bill.vendor.country.banks), voice.pair("IBAN", draft.other_iban())])
    groups = [group for group in groups if group]
    if not groups:
        return Block()
    if columns:
        room = width / len(groups) * 1.15
        block = spread([draft.lines(group, room, font=draft.small) for group in groups], width)
    else:
        align = dice.favour([CENTRE, CENTRE, LEFT])
        block = within(
            draft.lines([join(separator, group) for group in groups], width, align, draft.small), width, align
        )
    return stack([draft.rule(width) if dice.chance(0.55) else Block(), gap(3), block])
