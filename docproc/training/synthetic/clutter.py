"""Text that carries no value: prose, rows with strange captions, and large words that name nobody."""

from datetime import timedelta
from decimal import Decimal

from docproc.training.synthetic.bill import cents
from docproc.training.synthetic.blocks import CENTRE, LEFT, RIGHT, Block, stack, text, within
from docproc.training.synthetic.draft import Draft, Pair
from docproc.training.synthetic.parties import coined, faker, party
from docproc.training.synthetic.text import Text, fill, join, slots

_CODES = (
    "4############|0###########^#|DE########|urn:??:####:#.#|^.#|?-?? ^###|###/###/#####|??####|^#|~~~~~~~~-~~~~|^#####"
)
_CODE_NAMES = "GLN GTIN WEEE EORI DUNS ID Ref. UUID ILN Version Code Incoterms HS CPV"
_OWN_WORDS = "invoice invoice total amount date order payment due_date net discount customer_no account shipping terms"
_SENTENCES = "legal legal legal early intro settled thanks slogans farewell exempt credit_note_text quote_text"
_LAWS = "§ ^#|§ ^ (^)|Art. ^##|200#/^##/EC|L.^##-^|^#/20##|ISO ^00#"


def words(draft: Draft, least: int, most: int) -> list[str]:
    return faker(draft.dice, draft.voice.language.countries[0]).words(draft.dice.randint(least, most))


def plain(draft: Draft, key: str) -> str:
    """A caption of the language, with the tax's name in it."""
    return draft.voice.say(key).replace("{tax}", draft.tax_name)


def _day(draft: Draft) -> Text:
    return draft.voice.date(draft.bill.issued + timedelta(draft.dice.randint(-200, 200)), prose=True)


def some_money(draft: Draft, symbol: bool = True) -> Text:
    return draft.voice.money(cents(draft.dice.choice([5, 40, draft.dice.uniform(1, 900)])), symbol=symbol)


def _figure(draft: Draft) -> Text:
    dice, vendor = draft.dice, draft.bill.vendor
    match dice.randrange(10):
        case 0 | 1:
            return _day(draft)
        case 2 | 3:
            return some_money(draft)
        case 4:
            return draft.voice.rate(Decimal(dice.randint(2, 40)) / 2)
        case 5:
            return dice.choice([vendor.phone, vendor.site, vendor.email])
        case 6:
            return dice.fill(dice.choice(_LAWS.split("|")))
        case 7:
            return dice.choice([party(dice, vendor.country).name, dice.choice(vendor.country.banks)])
    return dice.choice([str(dice.randint(1985, 2027)), str(dice.randint(2, 90)), draft.other_number()])


def _sentence(draft: Draft) -> Text:
    dice, voice = draft.dice, draft.voice
    if dice.chance(0.35):
        key = dice.choice(_SENTENCES.split())
        # A sentence that asks for the total by a due date would deserve labels.
        usable = [each for each in voice.language.words[key] if not {"total", "due", "iban"} & set(slots(each))]
        if usable:
            values = {"date": _day(draft), "amount": some_money(draft), "rate": voice.rate(Decimal(dice.randint(1, 5)))}
            template = dice.choice(usable)
            if "order" not in slots(template):
                return fill(template, {slot: values.get(slot) or dice.fill("^###") for slot in slots(template)})
    first, *rest = words(draft, 4, 11)
    own = [plain(draft, key) for key in dice.some(_OWN_WORDS.split(), 1, 3)]
    parts: list[Text] = [*rest, *(each if voice.language.code == "de" else each.lower() for each in own)]
    parts += [_figure(draft) for _ in range(dice.randint(0, 2))]
    parts += [dice.choice(dice.choice(voice.language.words["legal"]).split()) for _ in range(3)]
    dice.shuffle(parts)
    return [join(" ", [first.capitalize(), *parts]), dice.favour(".....:!")]


def paragraph(draft: Draft, width: float) -> Block:
    sentences = [_sentence(draft) for _ in range(draft.dice.favour([1, 1, 2, 2, 3, 5]))]
    return text(join(draft.dice.favour("  \n"), sentences), draft.dice.choice([draft.font, draft.small]), width)


def strange_caption(draft: Draft) -> str:
    dice, voice = draft.dice, draft.voice
    one, other = words(draft, 2, 2)
    own = [f"{one} {other}", one, one + other, f"{one[:4]}.-{voice.say('no')}", f"{one} {voice.say('no')}"]
    known = [dice.choice(_CODE_NAMES.split()), voice.any("other_no"), voice.any("meter")]
    caption = dice.choice(own + known)
    return caption[0].upper() + caption[1:]


def strange_facts(draft: Draft, most: int) -> list[Pair]:
    dice, voice = draft.dice, draft.voice
    rows: list[Pair] = []
    for _ in range(dice.favour(range(1, most + 1))):
        code, caption = dice.fill(dice.choice(_CODES.split("|"))), strange_caption(draft)
        value: Text = dice.choice([code, code, draft.other_number(), " ".join(words(draft, 1, 3)), coined(dice)])
        if dice.chance(0.22):
            dated = [voice.any("order_date"), voice.any("delivery_date"), f"{caption} {voice.say('date')}", caption]
            caption, value = dice.choice(dated), _day(draft)
        elif dice.chance(0.15):
            value = [code, " ", voice.sentence("dated", date=_day(draft))]
        rows.append((caption, value))
    return rows


def aside(draft: Draft, width: float) -> Block:
    """Opening hours, instalments to come, or the address of an agent, a branch or a bank."""
    dice, voice, country = draft.dice, draft.voice, draft.bill.vendor.country
    lines: list[Text]
    match dice.randrange(4):
        case 0:
            lines = [dice.fill(f"{day[:3].title()}. 0^:00 - 1#:30") for day in words(draft, 1, 3)]
        case 1:
            share = some_money(draft)
            lines = [[voice.date(draft.bill.due + timedelta(30 * month)), "     ", share] for month in range(1, 4)]
        case _:
            other = party(dice, country)
            lines = [dice.choice([other.name, other.contact, dice.choice(country.banks)]), *other.address, other.phone]
    heading = dice.choice([strange_caption(draft), voice.say("branch"), voice.say("contact")])
    return draft.lines([[heading, voice.colon], *lines], width, font=dice.choice([draft.font, draft.small]))


def banner(draft: Draft, width: float) -> Block:
    """Large words where a logo might be."""
    dice, voice = draft.dice, draft.voice
    marks = [voice.any("slogans"), voice.any("copy"), voice.any("copy"), voice.any("thanks"), voice.say("paid")]
    marks += [" ".join(words(draft, 1, 4)).capitalize(), " ".join(words(draft, 2, 4)).title()]
    marks += [coined(dice) + dice.fill(dice.choice([" ^.#", " ERP", " e-Billing", " Portal", " Marketplace", ""]))]
    marks += [dice.fill("???") + coined(dice), voice.any("groups")]
    font = draft.font.times(dice.uniform(1.1, 2.6))._replace(bold=dice.chance(0.7), upper=dice.chance(0.3))
    align = dice.choice([LEFT, CENTRE, RIGHT])
    under = text(" ".join(words(draft, 2, 7)), draft.small, width, align) if dice.chance(0.3) else Block()
    mark = text(dice.choice(marks), font._replace(colour=draft.accent), width, align)
    return within(stack([mark, under], 2, align), width, align)
