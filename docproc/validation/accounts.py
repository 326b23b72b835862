"""A changed bank account is how most invoice fraud is paid."""

from collections.abc import Collection

from msgspec.structs import replace

from docproc.core.identifiers import compact
from docproc.core.record import Reason, Record, Status


def with_account_checked(record: Record, known_accounts: Collection[str]) -> Record:
    """`known_accounts` are the IBANs on the vendor's booked documents."""
    iban, known = record.fields["iban"].value, sorted(set(map(compact, known_accounts)))
    if not known or compact(iban) in known or any(reason.code == "new_iban" for reason in record.reasons):
        return record
    reason = Reason("new_iban", f"{iban} is new for this vendor, whose booked documents have {', '.join(known[:3])}")
    return replace(record, status=Status.REVIEW, reasons=(*record.reasons, reason))
