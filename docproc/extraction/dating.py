"""Which of a document's dates is that of its issue, and which its due date."""

from dataclasses import replace

from docproc.core.schema import Kind
from docproc.extraction.candidates import Candidate, candidates, with_overlooked
from docproc.extraction.confidence import Choice, best_placed, likeliest
from docproc.extraction.locale import Locale
from docproc.extraction.proposals import after_captions
from docproc.extraction.spans import Tagging
from docproc.extraction.values import meanings


def choose_dates(tagging: Tagging, locale: Locale) -> dict[str, Choice]:
    def parse_date(text: str) -> str | None:
        return next((day.isoformat() for day in locale.date_choices(text)), None)

    tagged = candidates(tagging.runs("issue_date"), parse_date)
    proposed = [*after_captions(tagging, "issue_date", 0.3), *after_captions(tagging, "date", 0.05)]
    issued = best_placed(with_overlooked(tagged, candidates(proposed, parse_date)), _placed)
    due_dates = candidates(tagging.runs("due_date"), parse_date)
    in_order = [due for due in due_dates if not issued or due.value >= issued.candidate.value]
    due = likeliest(in_order) or likeliest(due_dates)
    if issued:
        # A ticket or a statement has many dates, and the tagger may have overlooked the right one.
        printed = {parse_date(line.text) for line in issued.candidate.spans[0].page.lines}
        others = printed - {None, issued.candidate.value, due and due.candidate.value}
        issued = replace(issued, placed=(issued.placed + 1 / (1 + len(others))) / 2)
    time = likeliest(
        candidates(tagging.runs("issue_time"), lambda text: next(iter(meanings(text, Kind.TIME, locale)), None))
    )
    found = {"issue_date": issued, "due_date": due, "issue_time": time}
    return {name: choice for name, choice in found.items() if choice}


def _placed(candidate: Candidate) -> float:
    if "issue_date" in candidate.captions:
        return 1
    if candidate.captions & {"due_date", "other_date"}:
        return -1 if "date" not in candidate.captions else 0
    return 0.6 * ("date" in candidate.captions)
