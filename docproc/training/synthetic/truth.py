"""The right record for a document, from the values that were in fact printed."""

from collections import defaultdict
from collections.abc import Sequence

from docproc.core.schema import FIELDS
from docproc.training.synthetic.draft import Draft
from docproc.training.synthetic.text import Value


def truth_of(draft: Draft, printed: Sequence[Value]) -> dict[str, object]:
    bill = draft.bill
    fields = {"currency": bill.currency} | {value.label: value.normal for value in printed if value.label in FIELDS}
    lines: dict[int, dict[str, str]] = defaultdict(dict)
    for value in printed:
        if value.label.startswith("line."):
            lines[value.row][value.label.removeprefix("line.")] = value.normal
    labels = {value.label for value in printed}
    if "tax.amount" in labels:
        fields["tax"] = str(draft.signed(bill.tax))
    names = sorted({value.normal for value in printed if value.label == "vendor_name"}, key=len)
    fields["vendor_name"] = names.pop()
    taxes = [
        {"rate": str(tax.rate), "base": str(draft.signed(tax.base)), "amount": str(draft.signed(tax.amount))}
        for tax in bill.taxes
    ]
    truth: dict[str, object] = {
        "type": bill.type,
        "language": draft.voice.language.code,
        "country": bill.vendor.country.code,
        "kind": bill.kind,
        "fields": fields,
        "line_items": [lines[row] for row in sorted(lines)],
        "taxes": taxes if "tax.rate" in labels else [],
    }
    if names:
        truth["vendor_aliases"] = names
    if bill.type == "not_payable":
        truth["status"] = ["filed", "review"]
    elif bill.error:
        truth["status"] = ["review"]
    return truth
