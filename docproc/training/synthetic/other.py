"""Modern pages that are no bills, for the page classifier."""

from dataclasses import replace

from docproc.training.synthetic import closing
from docproc.training.synthetic.blocks import LEFT, RIGHT, Block, fit, spread, stack, text, within
from docproc.training.synthetic.draft import Draft
from docproc.training.synthetic.facts import listed
from docproc.training.synthetic.header import Header
from docproc.training.synthetic.invoice import A4
from docproc.training.synthetic.ornaments import logo
from docproc.training.synthetic.parties import faker

# Each kind with its RVL-CDIP class, which has none for terms and conditions.
CLASSES = {"letter": "letter", "email": "email", "memo": "memo", "terms": "specification"}


_ENGLISH_PROSE = (
    "Thank you for meeting us last week.",
    "We are writing to let you know that our office will move at the end of the quarter.",
    "Our telephone numbers and opening hours stay the same.",
    "Please pass this on to any colleague who works with us.",
    "The enclosed notes set out what we agreed and who will do it.",
    "We would be glad of your comments before the next meeting.",
    "A new member of our team will look after your account from next month.",
    "The building will be closed for maintenance over the holiday weekend.",
    "We have reviewed the draft and suggest only a few small changes.",
    "Let us know which of the proposed dates suits you best.",
    "The work is going to plan, and we expect to finish on time.",
    "Do get in touch if anything is unclear.",
    "We value our work together and look forward to the coming year.",
    "No action is needed on your part for the moment.",
)


def compose_other(draft: Draft, kind: str) -> list[Block]:
    margin = draft.dice.uniform(45, 75)
    width = A4[0] - 2 * margin
    draft.font = draft.font._replace(upper=False)
    blocks = {"letter": _letter, "email": _email, "memo": _memo, "terms": _terms}[kind](draft, width)
    footer = closing.footer(draft, Header(draft), width, draft.dice.chance(0.4)) if kind == "letter" else Block()
    body = stack(blocks, draft.dice.uniform(8, 16))
    body = replace(body, scale=min(1.0, (A4[1] - 100 - footer.height) / body.height))
    return [Block(*A4, [(margin, 50, body), (margin, A4[1] - 35 - footer.height, footer)])]


def _sentence(draft: Draft, most: int = 16) -> str:
    words = faker(draft.dice, draft.voice.language.countries[0]).words(draft.dice.randint(most // 3, most))
    return " ".join(words).capitalize()


def _paragraph(draft: Draft) -> str:
    if draft.voice.language.code == "en" and draft.dice.chance(0.6):
        return " ".join(draft.dice.some(_ENGLISH_PROSE, 2, 4))
    sentences = [f"{_sentence(draft)}." for _ in range(draft.dice.randint(2, 5))]
    return " ".join(sentences + [draft.voice.any("legal")] * draft.dice.chance(0.25))


def _message(draft: Draft, width: float) -> list[Block]:
    bill, voice = draft.bill, draft.voice
    parts = [
        voice.sentence("greeting", name=bill.buyer.contact),
        *(_paragraph(draft) for _ in range(draft.dice.randint(1, 4))),
        voice.sentence("signature", name=bill.vendor.contact, vendor=bill.vendor.name),
    ]
    return [text(part, draft.font, width) for part in parts]


def _letter(draft: Draft, width: float) -> list[Block]:
    buyer, align = draft.bill.buyer, draft.dice.choice([LEFT, RIGHT])
    return [
        within(logo(draft, width * 0.6, align), width, align),
        draft.lines([buyer.name, *buyer.address], width),
        within(text(draft.issued(prose=True), draft.font), width, draft.dice.choice([LEFT, RIGHT])),
        text(_sentence(draft, 7), draft.font.strong(), width),
        *_message(draft, width),
    ]


def _routing(draft: Draft, sender: str, recipient: str, width: float) -> list[Block]:
    sent = [draft.issued(prose=True), " ", draft.voice.time() if "@" in sender else ""]
    rows = [
        ("From", sender),
        ("To", recipient),
        (draft.voice.say("date"), sent),
        (draft.voice.say("subject"), _sentence(draft, 7)),
    ]
    return [listed(draft, list(rows), width), draft.rule(width)]


def _email(draft: Draft, width: float) -> list[Block]:
    sender, recipient = (f"{each.contact} <{each.email}>" for each in (draft.bill.vendor, draft.bill.buyer))
    return [*_routing(draft, sender, recipient, width), *_message(draft, width), draft.lines(draft.contacts(), width)]


def _memo(draft: Draft, width: float) -> list[Block]:
    heading = text(draft.dice.choice(["Memo", "MEMORANDUM", "Memorandum"]), draft.font.strong().times(2), width)
    routing = _routing(draft, draft.bill.vendor.contact, draft.bill.buyer.contact, width)
    return [heading, *routing, *_message(draft, width)[1:-1]]


def _terms(draft: Draft, width: float) -> list[Block]:
    count, per_column = draft.dice.randint(1, 2), draft.dice.randint(4, 8)
    room = width / count - 8

    def clause(number: int) -> Block:
        title = text(f"{number}. {_sentence(draft, 4)}", draft.small.strong(), room)
        return stack([title, text(_paragraph(draft), draft.small, room)], 2)

    columns = [stack([clause(at * per_column + row + 1) for row in range(per_column)], 7) for at in range(count)]
    heading = text([draft.voice.say("conditions"), " - ", draft.bill.vendor.name], draft.font.strong().times(1.3))
    return [fit(heading, width), spread(columns, width)]
