"""Comparing text and company names whatever their case, accents and punctuation."""

import re
import unicodedata
from functools import lru_cache

from rapidfuzz import fuzz

# Each legal form, folded, with the countries whose companies use it; none where too many do.
LEGAL_FORMS = {
    "ab": "SE FI", "ag": "DE CH AT", "amba": "DK", "aps": "DK", "as": "", "asa": "NO", "asbl": "BE LU", "berhad": "MY",
    "bhd": "MY", "bv": "NL BE", "bvba": "BE", "co": "", "coltd": "", "corp": "", "corporation": "", "dac": "IE",
    "dd": "HR SI", "doo": "HR SI RS BA", "eg": "DE", "ehf": "IS", "ek": "DE", "eood": "BG", "eurl": "FR", "ev": "DE",
    "fzco": "AE", "fze": "AE", "gbr": "DE", "gesmbh": "AT", "ggmbh": "DE", "gmbh": "DE AT CH", "inc": "US CA",
    "incorporated": "US CA", "kft": "HU", "kg": "DE AT", "kgaa": "DE", "kk": "JP", "lda": "PT", "limited": "",
    "llc": "US", "llp": "", "lp": "", "ltd": "", "ltda": "BR", "mbb": "DE", "mbh": "DE AT", "nv": "NL BE", "ohg": "DE",
    "ood": "BG", "oy": "FI", "oyj": "FI", "plc": "GB IE", "pllc": "US", "plt": "MY", "pte": "SG", "pty": "AU ZA",
    "pvt": "IN", "sa": "", "sarl": "FR CH LU", "sas": "FR IT", "sasu": "FR", "sau": "ES", "sb": "MY", "scrl": "BE IT",
    "sdn": "MY", "se": "", "selarl": "FR", "sia": "LV", "sl": "ES", "slu": "ES", "snc": "IT FR", "spa": "", "spj": "PL",
    "spk": "PL", "sprl": "BE", "spzoo": "PL", "srl": "IT RO BE", "sro": "CZ SK", "sti": "TR", "tbk": "ID", "uab": "LT",
    "ug": "DE", "ulc": "CA IE", "vof": "NL", "vzw": "BE", "zrt": "HU",
}  # fmt: skip

_STROKED = str.maketrans("łđøı", "ldoi")


@lru_cache(maxsize=100_000)
def fold(text: str) -> str:
    """Lower case letters and digits without accents, which OCR often drops."""
    decomposed = unicodedata.normalize("NFKD", text.casefold()).translate(_STROKED)
    return re.sub(r"[\W_]", "", decomposed)


def bare_name(name: str) -> str:
    """A company's name without its legal form."""
    return "".join(word for word in map(fold, name.split()) if word not in LEGAL_FORMS)


def same_party(one: str, other: str) -> bool:
    """A logo often shows only part of the legal name."""
    shorter, longer = sorted((bare_name(one), bare_name(other)), key=len)
    return len(shorter) > 2 and fuzz.partial_ratio(shorter, longer) >= 85
