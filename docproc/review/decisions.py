"""The status and the reasons of an edited document."""

from collections.abc import Collection

from msgspec.structs import replace

from docproc.core.errors import UsageError
from docproc.core.record import Reason, Record, Status
from docproc.core.rules import RULE_CODES, Context
from docproc.core.schema import PAYABLE_TYPES
from docproc.review.edits import Edit
from docproc.validation.duplicates import COMPARISON_CODES
from docproc.validation.verdict import judge

_HELD, _MARKED = "held", "marked_duplicate"
# Each doubt of the reading that is over once a person has given this field.
_SETTLED_BY = {"ambiguous_currency": "currency", "ambiguous_amount": "total", "more_due": "total"}


def checked(record: Record, edit: Edit, context: Context) -> Record:
    """With every check run again. `record` has the edit's values."""

    def is_open(doubt: Reason) -> bool:
        if doubt.code in ("ambiguous_date", "einvoice_mismatch"):  # their messages begin with the field
            return doubt.message.partition(" ")[0] not in edit.fields
        if doubt.code in (_HELD, _MARKED, "uncertain_type"):
            return not (edit.type if doubt.code == "uncertain_type" else edit.status)
        if doubt.code == "new_iban":
            return "iban" not in edit.fields
        return doubt.code not in (*RULE_CODES, *COMPARISON_CODES) and _SETTLED_BY.get(doubt.code) not in edit.fields

    doubts = tuple(replace(doubt, overridden=False) for doubt in record.reasons if is_open(doubt))
    # A custom field that has left the settings stays in the record.
    known = {name: field for name, field in record.fields.items() if name in context.settings.schema}
    draft = replace(record, status=Status.REVIEW, reasons=doubts, warnings=(), duplicate_of=None, fields=known)
    return replace(judge(draft, context), fields=record.fields)


def decided(before: Record, record: Record, edit: Edit, objections: Collection[Reason], person: str) -> Record:
    """`record` is checked. An objection that is not overridden is left for the comparison with other documents."""
    was_set_aside = before.reviewed_by and (
        before.status is Status.FILED or any(r.code == _MARKED for r in before.reasons)
    )
    if edit.duplicate_of or edit.status == "duplicate":
        if not (original := edit.duplicate_of or before.duplicate_of) or edit.status not in (None, "duplicate"):
            raise UsageError("The status duplicate goes with duplicate_of, the id of the original")
        marked = Reason(_MARKED, f"{person} marked it as a copy")
        return replace(record, status=Status.DUPLICATE, duplicate_of=original, reasons=(marked,))
    if edit.status is None and was_set_aside and record.type == before.type:
        return replace(record, status=before.status, duplicate_of=before.duplicate_of, reasons=before.reasons)
    if edit.status == "review":
        return replace(record, status=Status.REVIEW, reasons=record.reasons or (Reason(_HELD, f"{person} held it"),))
    if edit.status == "filed":
        return replace(record, status=Status.FILED, reasons=_overridden(record.reasons))

    waved_through = {replace(reason, overridden=False) for reason in before.reasons if reason.overridden}
    reasons = (*objections, *record.reasons)
    if edit.status == "accepted":
        if record.type not in PAYABLE_TYPES:
            raise UsageError(
                f"Its type is {record.type}. Give it one of {', '.join(PAYABLE_TYPES)}, or the status filed."
            )
        if malformed := next((reason for reason in reasons if reason.code == "malformed_value"), None):
            raise UsageError(f"It cannot be booked: {malformed.message}")
        # Nobody has seen that the correction makes it a copy of a booked document.
        is_new_copy = any(
            reason.code == "duplicate" and reason not in (*before.reasons, *waved_through) for reason in objections
        )
        if is_new_copy:
            return record
    elif record.type not in PAYABLE_TYPES or not waved_through.issuperset(reasons):
        return record
    return replace(record, status=Status.ACCEPTED, reasons=_overridden(reasons))


def _overridden(reasons: Collection[Reason]) -> tuple[Reason, ...]:
    return tuple(replace(reason, overridden=True) for reason in reasons)
