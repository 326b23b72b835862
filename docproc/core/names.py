"""Comparing text and company names whatever their case, accents and punctuation."""

import re
import unicodedata

# Each legal form, folded, with the countries whose companies use it; none where too many do.
LEGAL_FORMS = {
    "ab": "SE FI", "ag": "DE CH AT", "aps": "DK", "as": "", "asa": "NO", "berhad": "MY", "bhd": "MY", "bv": "NL BE",
    "bvba": "BE", "co": "", "corp": "", "corporation": "", "doo": "HR SI RS BA", "eg": "DE", "ek": "DE", "eurl": "FR",
    "ev": "DE", "gbr": "DE", "gmbh": "DE AT CH", "inc": "US CA", "kft": "HU", "kg": "DE AT", "kk": "JP", "lda": "PT",
    "limited": "", "llc": "US", "llp": "", "ltd": "", "ltda": "BR", "nv": "NL BE", "ohg": "DE", "oy": "FI",
    "oyj": "FI", "plc": "GB IE", "plt": "MY", "pte": "SG", "pty": "AU ZA", "pvt": "IN", "sa": "", "sarl": "FR CH LU",
    "sas": "FR IT", "sasu": "FR", "sdn": "MY", "se": "", "sl": "ES", "slu": "ES", "snc": "IT FR", "spa": "",
    "spzoo": "PL", "srl": "IT RO BE", "sro": "CZ SK", "ug": "DE", "vof": "NL", "zrt": "HU",
}  # fmt: skip

_STROKED = str.maketrans("łđøı", "ldoi")


def fold(text: str) -> str:
    """Lower case letters and digits without accents, which OCR often drops."""
    decomposed = unicodedata.normalize("NFKD", text.casefold()).translate(_STROKED)
    return re.sub(r"[\W_]", "", decomposed)


def bare_name(name: str) -> str:
    """A company's name without its legal form."""
    return "".join(word for word in map(fold, name.split()) if word not in LEGAL_FORMS)
