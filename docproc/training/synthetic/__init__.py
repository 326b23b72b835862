"""Generated training documents. Each is a pure function of its seed; see docs/generator.md."""

from docproc.training.example import Example
from docproc.training.synthetic.bill import KINDS, invent
from docproc.training.synthetic.dice import Dice
from docproc.training.synthetic.document import SyntheticDocument, read_sheets
from docproc.training.synthetic.draft import Draft
from docproc.training.synthetic.invoice import compose_invoice
from docproc.training.synthetic.locales import countries, languages
from docproc.training.synthetic.other import CLASSES, compose_other
from docproc.training.synthetic.receipt import compose_receipt
from docproc.training.synthetic.truth import truth_of
from docproc.training.synthetic.voice import Voice

__all__ = ["KINDS", "SyntheticDocument", "generate", "generate_other"]


def generate(
    seed: int, *, language: str | None = None, kind: str | None = None, wrong_total: bool = False
) -> SyntheticDocument:
    """A bill, or a document that looks like one. `kind` is one of KINDS."""
    dice = Dice(seed)
    kind = kind or dice.weighted(KINDS)
    draft = _draft(dice, kind, language, wrong_total)
    sheets = compose_receipt(draft) if kind == "receipt" else compose_invoice(draft)
    pages, entities, printed = read_sheets(sheets)
    return SyntheticDocument(seed, Example(pages, entities, truth_of(draft, printed)), tuple(sheets))


def generate_other(seed: int, *, language: str | None = None, kind: str | None = None) -> SyntheticDocument:
    """A page that is no bill, without entities. `kind` is "letter", "email", "memo" or "terms"."""
    dice = Dice(f"other {seed}")
    kind = kind or dice.favour(list(CLASSES))
    draft = _draft(dice, "invoice", language, wrong_total=False)
    sheets = compose_other(draft, kind)
    truth = {"type": CLASSES[kind], "language": draft.voice.language.code, "kind": kind, "status": ["filed", "review"]}
    return SyntheticDocument(seed, Example(read_sheets(sheets)[0], (), dict(truth)), tuple(sheets))


def _draft(dice: Dice, kind: str, language: str | None, wrong_total: bool) -> Draft:
    wording = languages()[language or dice.weighted({code: each.weight for code, each in languages().items()})]
    country = dice.choices(wording.countries, [each.weight for each in wording.countries])[0]
    if wording.code == "en" and kind != "receipt" and dice.chance(0.2):
        country = dice.choice(list(countries().values()))
    bill = invent(dice, kind, country, wording, wrong_total)
    return Draft(dice, bill, Voice(dice, wording, country, bill.currency))
