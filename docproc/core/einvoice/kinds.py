"""What an e-invoice's type code (UNTDID 1001) means for the books."""

from decimal import Decimal

from docproc.core.record import Reason

_BILLS = set(
    "71 80 82 84 102 218 219 326 331 380 382 383 385 386 387 388 390 393 394 395 553 575 623 633 751 780 817 870 875 "
    "876 877 935".split()
)
_CREDITS = set("81 83 261 262 296 308 381 396 420 502 503 532".split())
_CORRECTIONS = set("384 471 472 473".split())
_SELF_BILLED = set("261 389 471 473 500 501 502 527".split())
_NOT_PAYABLE = set("130 220 230 231 270 310 325 351".split())  # data sheets, orders, delivery notes, offers, pro formas


def kind_of(code: str | None, total: Decimal, *, credit_root: bool) -> tuple[str, Reason | None]:
    """The record's type, and why a person should confirm it. `credit_root` is for UBL's <CreditNote>."""
    if code in _NOT_PAYABLE:
        return "not_payable", None
    kind = "credit_note" if credit_root or code in _CREDITS or total < 0 else "invoice"
    doubt = None
    if code in _SELF_BILLED:
        doubt = "it is self-billed: the buyer wrote it, so it may be a sale of yours"
    elif code in _CORRECTIONS:
        doubt = "it corrects an invoice, and may replace it or add to it" if kind == "invoice" else None
    elif code is not None and code not in _BILLS | _CREDITS:
        doubt = f"its type code, {code[:20]}, is not that of an invoice or a credit note"
    return kind, Reason("uncertain_type", doubt) if doubt else None
