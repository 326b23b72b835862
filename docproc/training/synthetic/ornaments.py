"""What dresses a header: the logo, words around the heading, and blocks without values."""

from docproc.training.synthetic import clutter, facts
from docproc.training.synthetic.blocks import (
    LEFT,
    RIGHT,
    Block,
    beside,
    fit,
    framed,
    shape,
    stack,
    text,
    within,
)
from docproc.training.synthetic.draft import Draft
from docproc.training.synthetic.fonts import WHITE, Font
from docproc.training.synthetic.text import NBSP, Text, Value


def logo(draft: Draft, width: float, align: float) -> Block:
    dice, brand = draft.dice, draft.bill.vendor.brand
    if draft.plain and draft.bill.kind != "receipt":
        return text(draft.vendor_name(), draft.font.strong(), width, align)
    picture = dice.chance(0.5)
    family = dice.choice(["sans", "sans", "serif", "stix"]) if picture else draft.font.family
    size = dice.uniform(13, 30 if len(brand) < 16 else 19)
    font = Font(family, size, dice.uniform(0.8, 1.1), 1.17, dice.chance(0.7), dice.chance(0.2), draft.accent)
    font = font._replace(upper=dice.chance(0.3), picture=picture)
    name, room = draft.vendor_name(brand=dice.chance(0.65)), dice.choice([width, width, min(width, 150)])
    style = dice.weighted({"bare": 5, "emblem": 3, "reversed": 1, "initials": 1})
    block = text(name, font._replace(colour=WHITE) if style == "reversed" else font, room, align)
    if style == "reversed":
        block = framed(block, 6, draft.accent, radius=dice.choice([0, 5]))
    elif style == "emblem":
        block = beside([shape(size * 1.3, size * 1.3, draft.accent, dice.choice([0, 4, size * 0.65])), block], 7, 0.5)
    elif style == "initials":
        initials = text("".join(word[0] for word in brand.split()[:2]).upper(), font._replace(colour=WHITE))
        block = beside([framed(initials, 5, draft.accent, radius=5), block], 16, 0.5)
    slogan = text(draft.voice.any("slogans"), draft.small, width, align) if dice.chance(0.25) else Block()
    return fit(stack([block, slogan], 3, align), width)


def extra(draft: Draft, width: float) -> Block:
    """Something without values, to stand between the parts that have them."""
    match draft.dice.weighted({"rows": 5, "prose": 3, "aside": 1.5}):
        case "rows":
            return facts.facts_block(draft, clutter.strange_facts(draft, 7), width, LEFT)
        case "prose":
            return clutter.paragraph(draft, width)
    return within(clutter.aside(draft, width / 2), width, draft.dice.choice([LEFT, RIGHT]))


def embellished(draft: Draft, line: Text) -> Text:
    """More words around those that name the type."""
    dice, voice = draft.dice, draft.voice
    title, *rest = [line] if isinstance(line, str | Value) else line
    word = clutter.words(draft, 1, 1)[0]
    code = dice.choice(["381", "384"]) if draft.bill.type == "credit_note" else dice.choice(["380", "380", "387"])
    forms: list[Text] = [
        [title, f" ({code})"],
        [word.capitalize(), " ", title],
        [voice.say("copy"), " ", title],
        [title, dice.choice([" ", " - "]), " ".join(clutter.words(draft, 1, 3))],
        [title, " ", dice.fill(voice.any("services"))],
        [draft.vendor_name(brand=True), " ", title],
    ]
    if isinstance(title, Value) and " " not in title.text and NBSP not in title.text:
        forms.append(title._replace(text=word.capitalize() + title.text.lower()))
        forms.append(
            title._replace(
                text=f"{title.text}/{voice.any('invoice')}"
                if code in ("380", "387") and draft.bill.type == "invoice"
                else title.text
            )
        )
    return [dice.choice(forms), rest]
