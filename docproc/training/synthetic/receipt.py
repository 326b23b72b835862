"""A till receipt: one narrow strip, as long as it needs to be."""

from decimal import Decimal

from docproc.training.synthetic import clutter, totals
from docproc.training.synthetic.bill import cents
from docproc.training.synthetic.blocks import (
    CENTRE,
    LEFT,
    RIGHT,
    Block,
    gap,
    grid,
    spread,
    stack,
    table_row,
    text,
    within,
)
from docproc.training.synthetic.closing import barcode
from docproc.training.synthetic.draft import Draft, Pair
from docproc.training.synthetic.facts import number_caption
from docproc.training.synthetic.fonts import Font
from docproc.training.synthetic.ornaments import logo
from docproc.training.synthetic.parties import coined
from docproc.training.synthetic.sums import sums
from docproc.training.synthetic.text import Text, Value, join

_CARDS = ("VISA", "Mastercard", "Maestro", "AMEX", "Visa Debit", "V PAY", "Debit Mastercard")
_CARD_SLIP = ("AID: A000000004####", "TID: ########", "MID: ##########", "Auth: ######", "Trace ######", "Contactless")


def compose_receipt(draft: Draft) -> list[Block]:
    return [_Till(draft).build()]


class _Till:
    def __init__(self, draft: Draft) -> None:
        self.draft, self.dice, self.voice, self.bill = draft, draft.dice, draft.voice, draft.bill
        draft.font = draft.font._replace(leading=min(draft.font.leading, 1.35), upper=self.dice.chance(0.5))
        self.font = draft.font
        self.width = self.dice.uniform(30, 46) * self.font.measure("0")[1]
        self.align = self.dice.weighted({CENTRE: 4, LEFT: 1})
        self.letters = self.dice.favour(["ABCDE", "12345", "BACDE", "SZEXY"])
        self.ruled = self.dice.chance(0.7)

    def build(self) -> Block:
        dice, bill = self.dice, self.bill
        summarised = bool(bill.taxes) and not bill.vendor.country.net_receipts and dice.chance(0.75)
        sections = [self._head(), self._items(), self._sums(summarised)]
        if summarised:
            sections.append(totals.tax_summary(self.draft, self.width, self.letters))
        stamp = self._stamp()
        if dice.chance(0.65):
            sections.insert(1, stamp)
        else:
            sections.append(stamp)
        if dice.chance(0.15) or self.draft.messy(0.35):
            sections.append(self._card_slip())
        if self.draft.messy(0.5):
            sections.append(self._loyalty())
        sections.append(self._foot())
        if self.draft.messy(0.8):
            sections.append(self._advertisement())
        parts = [part for section in sections if section.height for part in (section, self._divider())]
        body, margin = stack(parts[:-1]), dice.uniform(6, 20)
        if dice.chance(0.06):  # scanned on a full sheet
            return Block(595, max(842, body.height + 80), [(dice.uniform(20, 570 - self.width), 40, body)])
        return Block(self.width + 2 * margin, body.height + 50, [(margin, dice.uniform(10, 35), body)])

    def _divider(self) -> Block:
        if self.ruled and self.dice.chance(0.7):
            return stack([gap(2), self.draft.rule(self.width, self.dice.favour("-=*")), gap(2)])
        return gap(self.dice.uniform(3, 12))

    def _line(self, content: Text, font: Font | None = None) -> Block:
        return within(text(content, font or self.font, self.width, self.align), self.width, self.align)

    def _ends(self, left: Text, right: Text, font: Font | None = None, indent: float = 0.0) -> Block:
        font = font or self.font
        figure = text(right, font)
        room = self.width - indent
        row = spread([text(left, font, max(40, room - figure.width - 8)), figure], room, 8)
        return within(row, self.width, RIGHT)

    def _stack(self, blocks: list[Block]) -> Block:
        return stack(blocks, self.font.size * (self.font.leading - 1.17))

    def _head(self) -> Block:
        draft, dice, vendor = self.draft, self.dice, self.bill.vendor
        blocks = [self._line(self.voice.say("welcome"))] * dice.chance(0.15)
        if draft.messy(0.15):
            blocks.append(clutter.banner(draft, self.width))
        if dice.chance(0.25):
            blocks += [within(logo(draft, self.width, CENTRE), self.width, CENTRE), gap(4)]
            blocks += [self._line(draft.vendor_name())] * dice.chance(0.6)
        else:
            font = self.font.strong(dice.chance(0.6)).times(dice.choice([1, 1, 1.3, 1.7]))
            blocks.append(self._line(draft.vendor_name(), font))
        lines: list[Text] = [dice.fill(vendor.country.registry[0])] * dice.chance(0.15)
        if not lines and draft.messy(0.6):
            lines = [dice.fill(dice.choice(["(^#####-?)", "Co. No. ^######-?", *vendor.country.registry]))]
        lines += [[self.voice.say("branch"), " ", dice.fill("^##")]] * dice.chance(0.15)
        lines += [draft.vendor_address(dice.favour(["\n", "\n", ", "]))] * dice.chance(0.93)
        details = draft.contacts()[: dice.randint(0, 2)] + draft.inline(draft.tax_ids()[:1]) * dice.chance(0.75)
        dice.shuffle(details)
        blocks += [self._line(line) for line in lines + details]
        if dice.chance(0.5):
            title = draft.title() if dice.chance(0.8) else Value(self.voice.say("invoice"), "title.invoice")
            heading = self._line(title, self.font.strong(dice.chance(0.6)).times(dice.choice([1, 1.3])))
            blocks = [heading, gap(4), *blocks] if dice.chance(0.15) else [*blocks, gap(5), heading]
        return self._stack(blocks)

    def _stamp(self) -> Block:
        """When, where and by whom the sale was rung up."""
        draft, dice, voice = self.draft, self.dice, self.voice
        time, captioned = voice.time("issue_time") if dice.chance(0.92) else "", dice.chance(0.5)
        moment: list[Pair] = [
            (voice.caption("date") * captioned, join(dice.choice([" ", "  "]), [draft.issued(), time]))
        ]
        if time and dice.chance(0.45):
            moment = [(voice.caption("date") * captioned, draft.issued()), (voice.caption("time") * captioned, time)]
        numbered: list[Pair] = [(number_caption(draft), draft.number())]
        groups = [moment, *[numbered] * dice.chance(0.8)]
        groups += [[(voice.caption("till"), dice.fill(dice.choice(["^", "00^", "0^"])))]] * dice.chance(0.5)
        groups += [
            [(voice.caption("cashier"), dice.choice([self.bill.vendor.contact.split()[0], dice.fill("^##")]))]
        ] * dice.chance(0.5)
        if self.bill.trade == "dishes":
            groups += [[(caption, dice.fill("^"))] for caption in dice.some(voice.language.words["table"], 0, 2)]
        dice.shuffle(groups)
        pairs = [pair for group in groups for pair in group]
        style = dice.weighted(
            {"lines": 4, "halves": 5, "grid": 1.2 * (captioned and 2 < len(pairs) < 6), "ends": 1.5 * captioned}
        )
        if style == "grid":
            cells = [[text(part, self.font) for part in row] for row in zip(*pairs, strict=True)]
            return within(grid(cells, [LEFT] * len(pairs), (3, 0.5), self.width), self.width)
        if style == "ends":
            return self._stack([self._ends([caption, voice.colon], value) for caption, value in pairs])
        rows: list[list[Block]] = []
        for block in (text(line, self.font, self.width) for line in draft.inline(pairs)):
            if style == "halves" and rows and sum(each.width + 10 for each in rows[-1]) + block.width < self.width:
                rows[-1].append(block)
            else:
                rows.append([block])
        return self._stack([spread(row, self.width, 8) for row in rows])

    def _items(self) -> Block:
        draft, dice, voice, bill = self.draft, self.dice, self.voice, self.bill
        style = dice.weighted({"under": 3, "over": 1, "leading": 3, "two rows": 2.5, "columns": 2.5})
        style = "under" if bill.trade == "fuel" and style == "leading" else style
        times, coded = dice.favour([" x ", " X ", " @ ", " * ", "x "]), dice.chance(0.25)
        lead, lettered = dice.favour([" ", " x ", "x ", "  "]), bool(bill.taxes) and dice.chance(0.45)
        marks = {tax.rate: f" {letter}" * lettered for tax, letter in zip(bill.taxes, self.letters, strict=False)}
        priced, blocks, table = dice.chance(0.4), [], []
        for row, item in enumerate(bill.items):
            name = Value(item.description, "line.description", item.description, row)
            quantity, price = draft.quantity(item.quantity, row), draft.price(item.price, row)
            amount = [draft.amount(item.amount, "line.amount", row, draft.line_symbols), marks.get(item.rate, "")]
            unit = " l" if bill.trade == "fuel" else " kg" * (item.quantity % 1 != 0)
            product = [quantity, unit, f" {times.strip()} " if unit else times, price]
            code = dice.fill("^####### ") * coded
            if style == "columns":
                table.append([name, quantity, price, amount])
            elif style == "leading":
                each = ["  ", price] if priced and item.quantity != 1 else ""
                blocks.append(self._ends([quantity, lead, name], [each, "    ", amount] if each else amount))
            elif style == "two rows":
                blocks += [text(name, self.font, self.width), self._ends([code, " ", product], amount, indent=10)]
            else:
                lines = [self._ends([code, name], amount)]
                lines += [self._ends(product, "", indent=14)] * (item.quantity != 1)
                blocks += lines[:: 1 if style == "under" else -1]
            if not table and dice.chance(0.05):
                blocks.append(self._ends(dice.fill(dice.choice(voice.language.words["qualifiers"][:4])), "", indent=14))
        if table:
            return self._columns(table)
        if dice.chance(0.3):
            heading = (
                ("", voice.sign(code=True)) if dice.chance(0.5) else (voice.say("description"), voice.say("amount"))
            )
            blocks.insert(0, self._ends(*heading))
        return self._stack(blocks)

    def _columns(self, table: list[list[Text]]) -> Block:
        keys = ("description", "quantity", "unit_price", "amount")
        if self.dice.chance(0.75):
            table.insert(0, [min(self.dice.some(self.voice.language.words[key], 3, 4), key=len) for key in keys])
        figures = [[text(cell, self.font) for cell in row[1:]] for row in table]
        widths = [max(cell.width for cell in column) for column in zip(*figures, strict=True)]
        widths.insert(0, max(70, self.width - sum(widths) - 32))
        order, rows = self.dice.favour([(0, 1, 2, 3), (1, 0, 2, 3), (0, 2, 1, 3)]), []
        for row, rest in zip(table, figures, strict=True):
            cells = [text(row[0], self.font, widths[0]), *rest]
            aligns = [RIGHT if at else LEFT for at in order]
            rows.append(table_row([cells[at] for at in order], [widths[at] for at in order], aligns, (4, 0.6)))
        return within(stack(rows), self.width)

    def _sums(self, summarised: bool) -> Block:
        dice, voice, draft = self.dice, self.voice, self.draft
        found = sums(draft, summarised)
        colon, indent = voice.colon * dice.chance(0.5), dice.choice([0, 0, self.width * 0.2])
        large = self.font.strong(dice.chance(0.7)).times(dice.choice([1, 1, 1.25, 1.6]))
        after = [self._tender(), found.after][:: dice.choice([1, -1])]
        count: list[Pair] = [(voice.say("item_count"), str(len(self.bill.items)))] * dice.chance(0.22)
        if not count and draft.messy(0.4):
            pieces = voice.quantity(sum((item.quantity for item in self.bill.items), Decimal(0)))
            count = [(f"{voice.say('sum')} {voice.say('quantity')}", pieces)]
        if not self.bill.rounding and draft.messy(0.3):
            found.before.append((voice.caption("rounding"), draft.amount(self.bill.rounding, "rounding")))
        rows = [*count, *found.before, found.total, *after[0], *after[1]]
        return self._stack(
            [self._ends([row[0], colon], row[1], large if row is found.total else None, indent) for row in rows]
        )

    def _tender(self) -> list[Pair]:
        dice, voice, draft, total = self.dice, self.voice, self.draft, self.bill.total
        if dice.chance(0.1):
            return []
        if dice.chance(0.5):
            card = dice.choice([voice.say("card"), dice.choice(_CARDS)])
            change: list[Pair] = [(voice.say("change"), draft.amount(cents(0), "change"))] * dice.chance(0.15)
            return [(card, draft.amount(total, "paid")), *change]
        note = Decimal(10) ** total.adjusted() * dice.choice([1, 1, 2, 5, 10])
        given = total if dice.chance(0.15) else cents((total // note + 1) * note)
        change_due = (given - total) * dice.favour([1, 1, 1, -1])
        return [
            (voice.say("cash"), draft.amount(given, "paid")),
            (voice.say("change"), draft.amount(change_due, "change")),
        ]

    def _card_slip(self) -> Block:
        dice = self.dice
        lines = [dice.choice(_CARDS), dice.fill(dice.choice(["************####", "XXXX XXXX XXXX ####"]))]
        lines += [dice.fill(line) for line in dice.some(_CARD_SLIP, 1, 4)]
        amount = self._ends(
            self.voice.language.words["amount"][0], self.draft.amount(self.bill.total, "paid", symbol=True)
        )
        return self._stack([self.draft.lines(list(lines), self.width), amount])

    def _loyalty(self) -> Block:
        rows = [
            *clutter.strange_facts(self.draft, 3),
            (self.voice.any("loyalty"), clutter.some_money(self.draft, False)),
        ]
        return self._stack([self._ends(caption, value) for caption, value in rows])

    def _advertisement(self) -> Block:
        draft, dice, font = self.draft, self.dice, self.font._replace(upper=True)
        lines: list[Text] = [self.voice.any("slogans"), self.voice.any("legal"), " ".join(clutter.words(draft, 2, 6))]
        lines += [[" ".join(clutter.words(draft, 1, 4)), " ", clutter.some_money(draft)], coined(dice)]
        blocks = [self._line(line, font.times(dice.favour([1, 1, 1.4]))) for line in dice.some(lines, 1, 4)]
        return self._stack(blocks + [clutter.paragraph(draft, self.width)] * dice.chance(0.3))

    def _foot(self) -> Block:
        dice, voice = self.dice, self.voice
        lines: list[Text] = list(dice.some(voice.language.words["farewell"], 0, 2))
        lines += [self.bill.vendor.site] * dice.chance(0.2)
        if dice.chance(0.1):
            lines += [self.draft.vendor_name(), *self.draft.inline(self.draft.tax_ids()[:1])]
        if self.bill.trade == "dishes" and self.bill.vendor.country.net_receipts and dice.chance(0.35):
            suggested = [f"{share}% = {voice.digits(cents(self.bill.net * share / 100))}" for share in (15, 18, 20)]
            lines.insert(0, join("\n", [voice.say("tip"), *suggested]))
        if dice.chance(0.12):
            lines.insert(0, voice.pair(voice.any("loyalty"), voice.digits(cents(dice.uniform(0.2, 30)))))
        blocks = [self._line(line) for line in lines]
        if dice.chance(0.2):
            bars = within(barcode(self.draft, self.width * 0.7, 22), self.width, CENTRE)
            blocks += [gap(4), bars, gap(2), self._line(dice.fill("#" * dice.randint(12, 20)))]
        return self._stack(blocks)
