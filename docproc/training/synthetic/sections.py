"""A document as a viewer renders it from data: headed sections of keyed rows."""

from docproc.training.synthetic import clutter, facts
from docproc.training.synthetic.blocks import LEFT, Block, beside, gap, stack, table_row, text, within
from docproc.training.synthetic.draft import Draft, Pair
from docproc.training.synthetic.parties import Party, party
from docproc.training.synthetic.text import Text, Value


class Sections:
    def __init__(self, draft: Draft) -> None:
        self.draft, dice = draft, draft.dice
        self._keys, self._down = dice.uniform(0.22, 0.42), dice.uniform(1, 4)
        self._band = draft.tint if dice.chance(0.5) else None
        self._separator, self._keyed = dice.favour(["\n", "\n", ", "]), dice.chance(0.8)
        self._numbered, self._tax_caption = dice.chance(0.6), draft.voice.say("tax_id")

    def section(self, heading: Text, rows: list[Pair], width: float) -> Block:
        draft = self.draft
        widths = [width * self._keys - 6, width * (1 - self._keys) - 6]
        head = text(heading, draft.font.strong().times(1.1), width - 6)
        body = [
            table_row(
                [
                    text([key, draft.voice.colon] if key else "", draft.font, widths[0]),
                    text(cell, draft.font, widths[1]),
                ],
                widths,
                [LEFT, LEFT],
                (3, self._down),
            )
            for key, cell in rows
        ]
        return stack([table_row([head], [width - 6], [LEFT], (3, 3), self._band), *body, gap(8)])

    def _party(self, who: Party, name: Text, place: Text, ids: list[Pair]) -> list[Pair]:
        draft, dice, caption = self.draft, self.draft.dice, self.draft.voice.caption
        rows: list[Pair] = [(caption("no").rstrip(":"), dice.fill("^#####"))] * (self._numbered and dice.chance(0.8))
        rows += clutter.strange_facts(draft, 1) * dice.chance(0.3)
        rows += [(caption("name") * self._keyed, name), (caption("address") * self._keyed, place)]
        reach: list[Pair] = [(caption("phone"), who.phone), (caption("email"), who.email)]
        return rows + dice.some([*reach, (caption("contact"), who.contact)], 0, 1) + ids

    def parties(self, width: float) -> list[Block]:
        draft, dice, voice, buyer = self.draft, self.draft.dice, self.draft.voice, self.draft.bill.buyer
        tax_caption = draft.tax_ids()[0][0] if draft.tax_ids() and dice.chance(0.7) else self._tax_caption
        seller = self._party(
            draft.bill.vendor, draft.vendor_name(), draft.vendor_address(self._separator), draft.tax_ids()
        )
        name = Value(buyer.name, "customer_name", buyer.name)
        ids: list[Pair] = [(tax_caption, buyer.tax_id)] * dice.chance(0.65)
        found = [("seller", seller), ("buyer", self._party(buyer, name, self._separator.join(buyer.address), ids))]
        found = found[:: dice.favour([1, 1, -1])]
        headed = [(voice.caption(role), rows) for role, rows in found]
        for heading in dice.some([voice.caption("ship_to"), clutter.strange_caption(draft)], 0, 2):
            other = dice.choice([buyer, party(dice, buyer.country)])
            headed.append((heading, self._party(other, other.name, self._separator.join(other.address), [])))
        if dice.chance(0.65):
            return [self.section(heading, rows, width) for heading, rows in headed]
        half = width / 2 - 6
        blocks = [within(self.section(heading, rows, half), half) for heading, rows in headed]
        return [beside(blocks[start : start + 2], 12) for start in range(0, len(blocks), 2)]

    def payment(self, width: float) -> Block:
        draft = self.draft
        rows = facts.bank_facts(draft) + [facts.payment_reference(draft)] * draft.dice.chance(0.5)
        rows.insert(0, (draft.voice.caption("method"), draft.voice.say("methods")))
        return self.section(draft.voice.say("payment"), rows, width)
