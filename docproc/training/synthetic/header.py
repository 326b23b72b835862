"""The top of an invoice: logo, vendor, buyer, heading and facts, in any arrangement."""

from docproc.training.synthetic import clutter, facts
from docproc.training.synthetic.blocks import (
    CENTRE,
    LEFT,
    RIGHT,
    Block,
    beside,
    fit,
    framed,
    gap,
    shape,
    stack,
    text,
    within,
)
from docproc.training.synthetic.draft import Draft, Pair
from docproc.training.synthetic.ornaments import embellished, extra, logo
from docproc.training.synthetic.parties import address, faker, party
from docproc.training.synthetic.plans import FORMS, LETTERS, WITHOUT_LETTERHEAD
from docproc.training.synthetic.text import NBSP, Text, Value, join


class Header:
    """Builds the header, and remembers what it has said, so that the rest of the page can say what is missing."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        dice = draft.dice
        letter = dice.chance(0.12 if draft.voice.language.code in ("en", "pl", "cs", "es", "it", "pt") else 0.5)
        self.plan = dice.choice(LETTERS if letter else FORMS) if dice.chance(0.88) else self._any_plan()
        self._modest = draft.messy(0.45)  # the largest words are not the vendor's name
        if self._modest and dice.chance(0.5):
            self.plan = dice.choice(WITHOUT_LETTERHEAD)
        self.names_vendor = self.gives_address = self.gives_tax_id = self.gives_bank = False
        self._heading = dice.weighted({"title": 55, "number": 30, "sentence": 9, "none": 5})
        if draft.messy(0.25):
            self._heading = "sentence"
        if self._heading == "none" and draft.bill.type != "invoice":
            self._heading = "title"
        self._has_date = self._heading == "sentence" or "place" in self.plan
        self._captioned = dice.chance(0.95 if "ship" in self.plan else 0.72)
        self._as_form = dice.chance(0.06)  # each part of a party has a caption of its own
        self._parties_abreast = "vendor buyer" in self.plan or "buyer vendor" in self.plan

    def _any_plan(self) -> str:
        dice = self.draft.dice
        parts = ["vendor", "buyer", "title", "facts", *dice.some(["logo", "ship", "_"], 1, 2)]
        parts.sort(key=lambda part: dice.random() - 0.6 * (part in ("logo", "title")) - 0.25 * (part == "vendor"))
        return "/".join(" ".join(parts[start : start + 2]) for start in range(0, len(parts), 2))

    def build(self, width: float) -> Block:
        dice = self.draft.dice
        mirrored, rows = dice.chance(0.15), []
        right = dice.weighted({"flush": 3, "block": 4, "column": 3})
        if self.draft.messy(0.2):
            rows += [clutter.banner(self.draft, width), gap(8)]
        for row in self.plan.split("/"):
            if self.draft.messy(0.3 if "title" in row else 0.05):
                rows += [extra(self.draft, width), gap(8)]
            cells = row.split()[:: -1 if mirrored else 1]
            room = (width - 16 * (len(cells) - 1)) / len(cells)
            blocks = []
            for index, cell in enumerate(cells):
                place = RIGHT if index and index == len(cells) - 1 and right != "column" else LEFT
                align = place if right == "flush" or cell in ("logo", "title") else LEFT
                if len(cells) == 1 and cell != "facts" and "buyer" not in cell:
                    place = align = dice.weighted({LEFT: 6, CENTRE: 2 if cell == "title" else 5, RIGHT: 0.5})
                parts = [self._part(name, room, align) for name in cell.split("+")]
                blocks.append(within(stack(parts, dice.uniform(5, 14), align), room, place))
            rows += [beside(blocks, 16), gap(dice.uniform(8, 30))]
            if dice.chance(0.1):
                rows += [self.draft.rule(width), gap(6)]
        return stack(rows)

    def preamble(self, width: float) -> Block:
        """The heading and facts alone, for a document whose parties follow in sections."""
        self.names_vendor = self.gives_address = self.gives_tax_id = True
        self._has_date = self._heading == "sentence"
        mark = clutter.banner(self.draft, width) if self.draft.dice.chance(0.6) else Block()
        return stack([mark, self._title(width, LEFT), self._part("facts", width, LEFT), gap(6)], 10)

    def _part(self, name: str, width: float, align: float) -> Block:
        draft, dice = self.draft, self.draft.dice
        match name:
            case "logo" if self._modest:
                return clutter.banner(draft, width) if dice.chance(0.8) else Block()
            case "_" if draft.messy(0.3):
                return clutter.aside(draft, width)
            case "logo" if dice.chance(0.72):
                self.names_vendor = True
                return logo(draft, width, align)
            case "logo" if dice.chance(0.4):
                return shape(dice.uniform(30, 70), dice.uniform(25, 45), draft.accent, dice.choice([0, 12]))
            case "title":
                return self._title(width, align)
            case "window":
                return self._window(width)
            case "place":
                city = faker(dice, draft.bill.vendor.country).city()
                line = draft.voice.sentence("place_date", city=city, date=draft.issued(prose=True))
                return within(text(line, draft.font, width), width, dice.favour([RIGHT, LEFT]))
            case "facts":
                found = facts.document_facts(draft, self._heading in ("number", "sentence"), self._has_date)
                return facts.facts_block(draft, found, width, align)
            case "vendor" | "buyer" | "ship" | "bank":
                build = {"vendor": self._vendor, "buyer": self._buyer, "ship": self._ship, "bank": self._bank}[name]
                if draft.boxed and width < 300:
                    return framed(within(build(width - 12, LEFT), width - 12), 6, stroke=draft.stroke)
                return build(width, align)
        return Block()

    def _title(self, width: float, align: float) -> Block:
        draft, dice, voice = self.draft, self.draft.dice, self.draft.voice
        if self._heading == "none":
            return Block()
        scale = 1.0 if draft.plain else dice.uniform(1.2, 2.8 if self._heading == "title" else 1.7)
        scale = 1.0 if draft.messy(0.45) else scale
        font = draft.font.times(scale)._replace(bold=dice.chance(0.8), colour=draft.accent, leading=1.2)
        font = font._replace(upper=draft.font.upper or dice.chance(0.45 if self._heading == "title" else 0.25))
        sign = dice.weighted({f"{voice.say('no')} ": 5, "": 4, "#": 1 + 2 * (voice.language.code == "en")})
        numbered: Text = [sign, draft.number()]
        below: Text = ""
        if self._heading == "title":
            line: Text = draft.title()
            if dice.chance(0.05) and " " not in draft.title().text:
                line = draft.title()._replace(text=NBSP.join(draft.title().text.upper()))
        elif self._heading == "sentence":
            line = [draft.title(), " ", numbered, " ", voice.sentence("dated", date=draft.issued())]
        elif dice.chance(0.25):
            line, below = draft.title(), numbered
        else:
            line = [draft.title(), dice.favour([" ", " ", " ", ": ", " - ", "    "]) if not sign else " ", numbered]
        if draft.messy(0.5):
            line = embellished(draft, line)
        note = voice.any("copy") if dice.chance(0.08) else ""
        under = text(join("\n", [below, note]), draft.font.times(dice.uniform(1, 1.25)), width, align)
        return stack([text(line, font, width, align), under], 2, align)

    def _named(self, caption: str, name: Text, rest: list[Text], width: float, align: float) -> Block:
        draft, dice = self.draft, self.draft.dice
        font = draft.font.strong(dice.chance(0.55)).times(1 if draft.plain else dice.favour([1, 1, 1.15, 1.35]))
        heading = text([caption, draft.voice.colon] if caption else "", draft.caption_font, width, align)
        aside = bool(caption) and align == LEFT and heading.width < width * 0.35 and dice.chance(0.15)
        room = width - heading.width - 10 if aside else width
        spacing = draft.font.size * (draft.font.leading - 1.17)
        body = stack([text(name, font, room, align), draft.lines(rest, room, align)], spacing, align)
        return beside([heading, body], 10) if aside else stack([heading, body], dice.uniform(1, 5), align)

    def _broken(self, name: Value) -> Value:
        """Address forms have short lines, so a long name is often typed on two."""
        words = name.text.split()
        if len(words) < 4 or self.draft.dice.chance(0.8 if len(words) < 6 else 0.5):
            return name
        return name._replace(text=f"{' '.join(words[:2])}\n{' '.join(words[2:])}")

    def _form(self, role: str, name: Text, place: Text, more: list[Pair], width: float) -> Block:
        draft, caption = self.draft, self.draft.voice.caption
        headed = draft.dice.chance(0.65)
        rows = facts.listed(
            draft, [(caption("name" if headed else role), name), (caption("address"), place), *more], width
        )
        return stack([text(caption(role) * headed, draft.font.strong(), width), rows], 3)

    def _vendor(self, width: float, align: float) -> Block:
        draft, dice = self.draft, self.draft.dice
        if self._as_form:
            self.names_vendor = self.gives_address = self.gives_tax_id = True
            return self._form("seller", draft.vendor_name(), draft.vendor_address(", "), draft.tax_ids(), width)
        wide = width > 380 and dice.chance(0.7)
        separator = dice.choice([", ", " - ", " · ", " | "]) if wide else dice.favour(["\n", "\n", "\n", ", "])
        ids: list[Text] = []
        if dice.chance(0.85 if self._parties_abreast else 0.5):
            ids, self.gives_tax_id = draft.inline(draft.tax_ids()) + draft.registry(1), True
        groups = [draft.contacts() if dice.chance(0.7) else [], ids]
        dice.shuffle(groups)
        details = [join("  ", group) for group in groups] if wide else [*groups[0], *groups[1]]
        owner = dice.weighted(
            {"": 89, draft.bill.vendor.contact: 6, draft.voice.any("slogans"): 3, draft.voice.any("department"): 2}
        )
        caption = draft.voice.caption("seller") if self._captioned and self._parties_abreast else ""
        if not caption and dice.chance(0.6 if self._modest else 0.07):
            caption = draft.voice.caption("seller")
        name = "" if self.names_vendor and not caption and dice.chance(0.25) else self._broken(draft.vendor_name())
        self.names_vendor = self.gives_address = True
        return self._named(caption, name, [owner, draft.vendor_address(separator), *details], width, align)

    def _buyer_lines(self) -> tuple[Text, list[Text]]:
        draft, dice, buyer = self.draft, self.draft.dice, self.draft.bill.buyer
        name: Text = self._broken(Value(buyer.name, "customer_name", buyer.name))
        rest: list[Text] = [dice.favour(["\n", "\n", "\n", "\n", ", "]).join(buyer.address)] * dice.chance(0.95)
        if buyer.name != buyer.brand and dice.chance(0.3):
            contact = join(" ", [draft.voice.any("attention") * dice.chance(0.6), buyer.contact])
            if dice.chance(0.25):
                name, rest = contact, [name, *rest]
            else:
                rest.insert(0, contact)
        elif buyer.name != buyer.brand and dice.chance(0.15):
            rest.insert(0, draft.voice.any("department"))
        elif buyer.name == buyer.brand and dice.chance(0.25):
            name = [draft.voice.any("attention"), dice.choice([" ", "\n"]), name]
        return name, rest

    def _buyer(self, width: float, align: float) -> Block:
        dice, voice, buyer = self.draft.dice, self.draft.voice, self.draft.bill.buyer
        if dice.chance(0.03):
            return Block()
        if self._as_form:
            tax_id: list[Pair] = [(voice.say("tax_id"), buyer.tax_id)] * dice.chance(0.6)
            return self._form(
                "buyer", Value(buyer.name, "customer_name", buyer.name), ", ".join(buyer.address), tax_id, width
            )
        name, rest = self._buyer_lines()
        if dice.chance(0.1):
            rest.append(voice.pair(voice.caption("customer_no"), dice.fill("^#####")))
        if dice.chance(0.2 if buyer.country.code == "US" else 0.5):
            local = buyer.country.language == voice.language.code and dice.chance(0.8)
            caption = dice.favour(buyer.country.tax_id_captions) if local else voice.say("tax_id")
            rest.append(voice.pair(caption, buyer.tax_id))
            rest += [dice.fill(buyer.country.registry[0])] * dice.chance(0.2)
        rest += [buyer.email] * dice.chance(0.18) + [voice.pair(voice.caption("phone"), buyer.phone)] * dice.chance(
            0.12
        )
        if self._modest and dice.chance(0.4):  # set like a letterhead
            font = self.draft.font.strong().times(dice.uniform(1, 1.5))._replace(upper=dice.chance(0.5))
            return stack([text(name, font, width, align), self.draft.lines(rest, width, align)], 3, align)
        return self._named(voice.caption("buyer") * self._captioned, name, rest, width, align)

    def _window(self, width: float) -> Block:
        """The address as it shows through an envelope, under a line with the sender."""
        draft, dice = self.draft, self.draft.dice
        name, rest = self._buyer_lines()
        sender = Block()
        if dice.chance(0.75 if draft.voice.language.code == "de" else 0.25):
            separator = dice.choice([" · ", " - ", ", ", " | ", " • "])
            sender = fit(
                text([draft.vendor_name(), separator, draft.vendor_address(separator)], draft.small.times(0.92)), width
            )
            sender = stack([sender, shape(sender.width, 0.4) if dice.chance(0.6) else Block()])
            self.names_vendor = self.gives_address = True
        return stack(
            [gap(dice.uniform(1, 25)), sender, draft.lines([name, *rest], width, font=draft.font.times(1.05))], 6
        )

    def _ship(self, width: float, align: float) -> Block:
        draft, dice, buyer = self.draft, self.draft.dice, self.draft.bill.buyer
        if not dice.chance(0.65 if draft.bill.trade == "goods" else 0.15):
            return Block()
        name = buyer.name if dice.chance(0.6) else party(dice, buyer.country, private=dice.chance(0.5)).name
        lines = buyer.address if name == buyer.name and dice.chance(0.6) else address(dice, buyer.country)
        return self._named(draft.voice.caption("ship_to"), name, list(lines), width, align)

    def _bank(self, width: float, align: float) -> Block:
        self.gives_bank = True
        found = facts.bank_facts(self.draft) + [facts.payment_reference(self.draft)] * self.draft.dice.chance(0.6)
        return facts.listed(self.draft, found, width, align)
