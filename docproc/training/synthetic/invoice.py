"""Flows an invoice, or anything laid out like one, onto sheets of paper."""

from datetime import timedelta

from docproc.training.synthetic import closing, clutter
from docproc.training.synthetic.bill import ZERO
from docproc.training.synthetic.blocks import CENTRE, LEFT, RIGHT, Block, gap, spread, stack, text, within
from docproc.training.synthetic.draft import Draft, Pair
from docproc.training.synthetic.facts import bank_facts, listed, number_caption
from docproc.training.synthetic.header import Header
from docproc.training.synthetic.items import Table, item_table
from docproc.training.synthetic.ornaments import extra
from docproc.training.synthetic.sections import Sections
from docproc.training.synthetic.text import fill
from docproc.training.synthetic.totals import totals_block

A4, LETTER = (595.0, 842.0), (612.0, 792.0)


def compose_invoice(draft: Draft) -> list[Block]:
    """Each sheet is a block of the paper's size."""
    dice, bill = draft.dice, draft.bill
    paper = LETTER if bill.vendor.country.letter_paper else A4
    paper_width, paper_height = paper[::-1] if dice.chance(0.025) else paper
    left, top, bottom = dice.uniform(26, 68), dice.uniform(22, 58), dice.uniform(18, 42)
    width = paper_width - left - dice.choice([left, dice.uniform(26, 55)])

    header = Header(draft)
    sections = Sections(draft) if draft.from_data else None
    if sections:
        opening = [header.preamble(width), *sections.parties(width)]
    else:
        opening = [header.build(width), closing.introduction(draft, width)]
    if draft.messy(0.45):
        opening.append(dice.choice([clutter.paragraph, extra])(draft, width))
    if bill.type == "invoice" and dice.chance(0.45 if bill.kind in ("utility", "subscription") else 0.05):
        opening.append(closing.headline(draft, width))
    table = item_table(draft, width)
    bank = "none" if header.gives_bank else dice.weighted({"footer": 3, "aside": 1.7, "below": 2, "none": 2.5})
    bank = "none" if sections else bank
    holder = Block()
    if not header.names_vendor and bank != "none" and draft.messy(0.6):  # the account's holder alone names the vendor
        found: list[Pair] = [(draft.voice.caption("holder"), draft.vendor_name())]
        holder = listed(draft, found + [fact for fact in bank_facts(draft) if fact != found[0]], width)
        header.names_vendor = header.gives_address = True
        bank = "none"
    footer = closing.footer(draft, header, width, bank == "footer")
    ending = [*_ending(draft, table, width, bank), holder]
    if sections:
        ending.append(sections.payment(width))
    for make in (clutter.paragraph, extra):
        if draft.messy(0.55):
            ending.insert(dice.randint(min(2, len(ending)), len(ending)), make(draft, width))

    if bill.type == "invoice" and dice.chance(0.35 if bill.kind == "utility" else 0.03):
        opening += [gap(8), *totals_block(draft, width, table.padding, Block())]
        ending = ending if dice.chance(0.5) else [*closing.notes(draft, width), holder]
    room = paper_height - top - bottom - footer.height - 26
    pages = _flow(draft, opening, table, ending, width, room)
    if dice.chance(0.025):
        terms = [
            f"{index}. {line}" for index, line in enumerate(dice.some(draft.voice.language.words["legal"], 4, 7), 1)
        ]
        heading = text(draft.voice.say("conditions"), draft.font.strong().times(1.3), width)
        pages.append([stack([heading, *(text(term, draft.font, width) for term in terms)], 9)])

    numbered, number_on_top = dice.chance(0.9 if len(pages) > 1 else 0.3), dice.chance(0.25)
    align, floats = dice.favour([RIGHT, CENTRE, LEFT]), len(pages) == 1 and dice.chance(0.12)
    from_browser = top > 28 and bottom > 20 and dice.chance(0.15 if bill.kind == "payment_receipt" else 0.025)
    browser_lines = _browser_lines(draft) if from_browser else []
    sheets = []
    for number, blocks in enumerate(pages, 1):
        body = stack(blocks)
        if body.height > room:
            body = Block(body.width, room, [(0, 0, body)], room / body.height)
        footer_top = top + body.height + 12 if floats else paper_height - bottom - footer.height - 10
        sheet = Block(paper_width, paper_height, [(left, top, body), (left, footer_top, footer)])
        if numbered:
            count = fill(draft.voice.caption("page"), {"page": str(number), "pages": str(len(pages))})
            line = within(text(count, draft.small), width, align)
            sheet.children.append((left, top - 14 if number_on_top else paper_height - bottom - 6, line))
        if from_browser:
            sheet.children += [(20, 2, browser_lines[0]), (20, paper_height - 12, browser_lines[1])]
        sheets.append(sheet)
    return sheets


def _ending(draft: Draft, table: Table, width: float, bank: str) -> list[Block]:
    dice, bill = draft.dice, draft.bill
    if bill.kind == "delivery_note":
        return closing.notes(draft, width)
    aside = closing.payment_details(draft, width * 0.46) if bank == "aside" else Block()
    rest = closing.notes(draft, width)
    if bank == "below":
        rest.insert(dice.randint(0, min(2, len(rest))), closing.payment_details(draft, width))
    if bill.type == "invoice" and bill.balance and dice.chance(0.35 if bill.kind == "utility" else 0.05):
        rest.append(closing.payment_slip(draft, width))
    return totals_block(draft, width, table.padding, aside) + rest


def _browser_lines(draft: Draft) -> list[Block]:
    """The day of printing and the address, which a browser adds to each sheet."""
    printed = draft.voice.date(draft.bill.issued + timedelta(draft.dice.randint(0, 40)))
    lines = [printed, ", ", draft.voice.time()], f"{draft.bill.vendor.site}/billing/{draft.dice.fill('~' * 12).lower()}"
    return [text(line, draft.small._replace(size=7, upper=False)) for line in lines]


def _running_head(draft: Draft, width: float) -> Block:
    dice = draft.dice
    facts: list[Pair] = [
        (number_caption(draft), draft.number()),
        *[(draft.voice.caption("date"), draft.issued())] * dice.chance(0.6),
    ]
    name = text(draft.vendor_name(), draft.font.strong().times(1.3), width / 2) if dice.chance(0.7) else Block()
    return stack([spread([name, draft.lines(draft.inline(facts), width / 2)], width), gap(20)])


def _flow(
    draft: Draft, opening: list[Block], table: Table, ending: list[Block], width: float, room: float
) -> list[list[Block]]:
    dice = draft.dice
    spacing, carries = dice.uniform(6, 16), dice.chance(0.45) and draft.bill.kind != "delivery_note"
    head = dice.weighted({"full": 3, "short": 5, "none": 2})
    repeated = opening[0] if head == "full" and opening[0].height < room / 2 else Block()
    repeated = _running_head(draft, width) if head == "short" else repeated
    repeated = Block() if draft.from_data and head == "full" else repeated
    pages: list[list[Block]] = [[]]
    # Some issuers keep much of the first sheet free, so that even a short table runs over.
    table_room = room * (dice.uniform(0.35, 0.65) if dice.chance(0.25) else 1) - 20

    def used() -> float:
        return sum(block.height for block in pages[-1])

    for block in opening:
        if pages[-1] and used() + block.height > room:
            pages.append([])
        pages[-1] += [block, gap(4)]
    if used() + table.rows[0].height > room - 50 or (draft.from_data and len(pages) == 1 and dice.chance(0.6)):
        pages.append([repeated])
    pages[-1] += [gap(spacing), table.heading]
    carried = ZERO
    for index, (item, row) in enumerate(zip(draft.bill.items, table.rows, strict=True)):
        if index and used() + row.height > (table_room if len(pages) == 1 else room - 20):
            line = [draft.voice.caption("carry"), "        ", draft.amount(carried)]
            carry = stack([gap(3), within(text(line, draft.font), width - table.padding, RIGHT), gap(3)])
            if len(pages) == 1 and dice.chance(0.6):
                pages[0].insert(1, gap(max(0.0, room - used() - 40)))
            pages[-1] += [carry] * carries
            pages.append([repeated, table.heading, *[carry] * carries])
        pages[-1].append(row)
        carried += item.amount
    pages[-1].append(table.end)
    ending = [block for block in ending if block.height]
    slack = room - used() - sum(block.height + spacing for block in ending)
    if slack > 0 and dice.chance(0.2):
        ending.insert(dice.favour([0, 1]), gap(slack * dice.uniform(0.5, 0.95)))
    for index, block in enumerate(ending):
        # A sheet that is only a little too full is shrunk instead.
        if used() + block.height > room * 1.08 or (draft.from_data and block.height > 30 and dice.chance(0.1)):
            pages.append([repeated])
        pages[-1] += [gap(spacing if index else dice.uniform(1, spacing)), block]
    return pages
