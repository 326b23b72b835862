"""Settings from flags, then DOCPROC_* variables, then docproc.toml."""

import difflib
import os
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from docproc.core.errors import UsageError
from docproc.core.names import bare_name
from docproc.core.record import Record
from docproc.core.schema import LABELS, Kind
from docproc.core.settings import Settings, is_secret

FILE = Path("docproc.toml")
_PREFIX = "DOCPROC_"
_TYPES = {field.name: field.type for field in msgspec.structs.fields(Settings)}

# A setting's name, its value, how its source spells a name, and where it was given.
_Entry = tuple[str, object, Callable[[str], str], str]


def load_settings(**flags: object) -> Settings:
    """A flag that is None, or a variable that is empty, is not set."""
    return _settings((*_from_file(), *_from_environment(), *_from_flags(flags)))


def check_settings(settings: Settings) -> Settings:
    """The same checks and spellings for settings that were made in Python."""
    given = msgspec.structs.asdict(settings).items()
    return _settings((name, value, str, "in Settings") for name, value in given if value is not None)


def _settings(entries: Iterable[_Entry]) -> Settings:
    values = {}
    for name, value, spelling, origin in entries:
        if name not in _TYPES:
            nearest = difflib.get_close_matches(name.lower(), _TYPES, n=1, cutoff=0)[0]
            raise UsageError(f"{spelling(name)} {origin} is not a setting; the nearest is {spelling(nearest)}")
        try:
            values[name] = _checked(name, value)
        except ValueError as error:
            shown = "that" if is_secret(name) else repr(value)
            raise UsageError(f"{spelling(name)} {origin} cannot be {shown}: {error}") from None
    return Settings(**values)


def _from_file() -> Iterator[_Entry]:
    try:
        table = tomllib.loads(FILE.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return
    except UnicodeDecodeError:
        raise UsageError(f"{FILE.resolve()} is not UTF-8 text; save it as UTF-8") from None
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise UsageError(f"{FILE.resolve()} cannot be read as TOML: {error}") from None
    for name, value in table.items():
        if isinstance(value, dict):
            raise UsageError(f"[{name}] in {FILE.resolve()}: settings stand at the top of the file, in no section")
        yield name, value, str, f"in {FILE.resolve()}"


def _from_environment() -> Iterator[_Entry]:
    for variable, value in sorted(os.environ.items()):
        if variable.startswith(_PREFIX) and value.strip():
            yield variable.removeprefix(_PREFIX).lower(), value, lambda name: _PREFIX + name.upper(), "(a variable)"


def _from_flags(flags: dict[str, object]) -> Iterator[_Entry]:
    for name, value in flags.items():
        if value is not None:
            yield name, value, lambda name: "--" + name.replace("_", "-"), "(a flag)"


def _checked(name: str, value: object) -> Any:  # noqa: ANN401
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if isinstance(value, str):
        if not value.strip():
            raise ValueError("leave it out to get the default")
        value = _FROM_TEXT.get(name, str)(value.strip())
    try:
        converted = msgspec.convert(value, _TYPES[name], strict=False)
        return _custom_fields(converted) if name == "custom_fields" else converted
    except msgspec.ValidationError as error:
        kind = msgspec.inspect.type_info(_TYPES[name])
        if isinstance(kind, msgspec.inspect.LiteralType):
            raise ValueError(f"choose one of {', '.join(map(str, kind.values))}") from None
        raise ValueError(str(error).replace("`", "").replace(" | null", "").lower()) from None


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise ValueError("give a number such as 0.9, with a point and no unit") from None


def _languages(text: str) -> list[str]:
    return re.findall(r"[^\s,;+]+", text)


def _companies(text: str) -> list[str]:
    """Semicolons part the names where there are any. Otherwise commas do, but not the one in "Acme, Inc."."""
    if ";" in text:
        return [name.strip() for name in text.split(";") if name.strip()]
    names: list[str] = []
    for piece in filter(str.strip, text.split(",")):
        if names and not bare_name(piece):
            names[-1] += f",{piece.rstrip()}"
        else:
            names.append(piece.strip())
    return names


def _custom_fields(entries: Iterable[str]) -> tuple[str, ...]:
    """A field "Cost centre" is cost_centre in records and exports."""
    spelt: dict[str, str] = {}
    for entry in entries:
        name, _, kind = (re.sub(r"[\s-]+", "_", part.strip().lower()) for part in entry.partition(":"))
        if not re.fullmatch(r"[^\W\d_]\w*", name) or kind not in ("", *Kind):
            raise ValueError(f"write each as name or name:kind, with one of the kinds {', '.join(Kind)}")
        if name in (*LABELS, *Record.__struct_fields__, *spelt):
            raise ValueError(f"the name {name} is taken")
        spelt[name] = f"{name}:{kind or Kind.TEXT}"
    return tuple(spelt.values())


def _country(text: str) -> str:
    from babel.core import get_global

    # Babel also gives a currency to the European Union and to "unknown".
    if text.upper() not in get_global("territory_currencies").keys() - {"EU", "ZZ"}:
        raise ValueError("give a two-letter ISO 3166 code, such as GB, DE or US")
    return text.upper()


def _currency(text: str) -> str:
    from babel.numbers import is_currency

    if not is_currency(text.upper()):
        raise ValueError("give a three-letter ISO 4217 code, such as GBP, EUR or USD")
    return text.upper()


_FROM_TEXT: dict[str, Callable[[str], object]] = {
    **dict.fromkeys(("home", "data", "ocr_models", "store", "vendors"), os.path.expanduser),
    **dict.fromkeys(("extractor", "classifier", "long_classifier", "forms", "answerer"), os.path.expanduser),
    **dict.fromkeys(("ocr_engine", "device"), str.lower),
    **dict.fromkeys(("min_confidence", "page_timeout_s", "outage_wait_s"), _number),
    **dict.fromkeys(("alert_rejected_share", "alert_review_share", "alert_confidence_drift"), _number),
    "ocr_languages": _languages,
    "own_companies": _companies,
    "custom_fields": lambda text: [entry for entry in re.split("[,;]", text) if entry.strip()],
    "country": _country,
    "currency": _currency,
}
