"""A document's own status: what its doubts, the forms of its values and the business rules make of it."""

from collections.abc import Iterable

from msgspec.structs import replace

from docproc.core.record import Reason, Record, Status
from docproc.core.rules import ADVISORIES, RULES, Context, Rule
from docproc.core.schema import PAYABLE_TYPES
from docproc.validation.formats import CHECKS, rows_of

_MOST_MALFORMED = 5


def judge(draft: Record, context: Context) -> Record:
    """The verdict that `suite.validate` gives, without Great Expectations and its seconds of start-up."""
    malformed = [
        check.reason(row)
        for row in rows_of(draft, context.settings)
        for check in CHECKS
        if row.get(check.column) is not None and not check.holds(row[check.column])
    ]
    return conclude(draft, context, malformed, failures(RULES, draft, context).values())


def failures(rules: Iterable[Rule], draft: Record, context: Context) -> dict[str, Reason]:
    """The reason of each rule that fails, under the rule's name."""
    if draft.type not in PAYABLE_TYPES:
        return {}
    return {rule.__name__: reason for rule in rules if (reason := _apply(rule, draft, context))}


def conclude(draft: Record, context: Context, malformed: list[Reason], broken: Iterable[Reason]) -> Record:
    if draft.status is Status.REJECTED:
        return draft
    reasons = (*draft.reasons, *malformed[:_MOST_MALFORMED], *broken)
    passed = Status.ACCEPTED if draft.type in PAYABLE_TYPES else Status.FILED
    warnings = (*draft.warnings, *failures(ADVISORIES, draft, context).values())
    return replace(draft, status=Status.REVIEW if reasons else passed, reasons=reasons, warnings=warnings)


def _apply(rule: Rule, draft: Record, context: Context) -> Reason | None:
    try:
        return rule(draft, context)
    except Exception as error:  # a rule assumes well-formed values, and one document must not stop the others
        return Reason("check_failed", f"{rule.__name__} could not be checked ({type(error).__name__})")
