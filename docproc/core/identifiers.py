"""Checksums of bank accounts and tax ids."""

import re

from stdnum import iban, vatin
from stdnum.exceptions import InvalidChecksum, ValidationError


def compact(identifier: str) -> str:
    return re.sub(r"[\W_]", "", identifier).upper()


def is_iban(text: str) -> bool:
    # The national check would refuse banks that are newer than the library's lists.
    return bool(iban.is_valid(compact(text), check_country=False))


def has_iban_form(text: str) -> bool:
    """Whether it has the length and the kinds of characters of its country's IBANs, whatever its checksum."""
    account = compact(text)
    if not re.fullmatch(r"[A-Z]{2}\d\d[A-Z\d]{11,30}", account):
        return False
    return is_iban(account[:2] + iban.calc_check_digits(account) + account[4:])


def has_vat_id_form(text: str) -> bool:
    return is_vat_id(text) or is_mistyped_tax_id(text)


def is_vat_id(text: str) -> bool:
    """Whether this is a tax id with its country's prefix and a right checksum."""
    return bool(vatin.is_valid(compact(text)))


def is_mistyped_tax_id(text: str) -> bool:
    """Whether the id has a known country's form but the wrong checksum. An id of unknown form is not judged."""
    try:
        vatin.validate(compact(text))
    except ValidationError as error:
        return isinstance(error, InvalidChecksum)
    return False
