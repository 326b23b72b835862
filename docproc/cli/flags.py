"""The flags that stand for settings, declared once for every command."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated

from typer import Option

from docproc.core.config import load_settings
from docproc.core.settings import Settings

_DEFAULTS = Settings()
_FLAGS = {
    "ocr_engine": ("ENGINE", f"ppocr or tesseract. Default: {_DEFAULTS.ocr_engine}."),
    "ocr_languages": ("CODES", "Tesseract's languages, such as deu+eng."),
    "workers": ("N", "How many cores to use. Default: all."),
    "country": ("CODE", "Assumed where a document does not show its own, such as DE."),
    "currency": ("CODE", "Assumed where a document does not show its own, such as EUR."),
    "min_confidence": ("0..1", f"What each key field needs for booking. Default: {_DEFAULTS.min_confidence}."),
    "extractor": ("MODEL", "A shipped model, a folder, or a version such as extractor:3. Default: the champion."),
    "home": ("DIR", f"Holds the warehouse and the page cache. Default: {_DEFAULTS.home}."),
}
READING = ("ocr_engine", "ocr_languages", "workers")
EXTRACTING = (*READING, "country", "currency", "min_confidence", "extractor")

Command = Callable[..., None]


def with_settings(*names: str) -> Callable[[Command], Command]:
    """Show Typer these flags in place of a command's `settings` parameter. `load_settings` checks their values."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def call(**arguments: object) -> None:
            settings = load_settings(**{name: arguments.pop(name) for name in names})
            command(settings=settings, **arguments)

        own = [
            parameter for parameter in inspect.signature(command).parameters.values() if parameter.name != "settings"
        ]
        parameters = [*own, *map(_parameter, names)]
        call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        call.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return call

    return decorate


def _parameter(name: str) -> inspect.Parameter:
    metavar, description = _FLAGS[name]
    option = Option("--" + name.replace("_", "-"), metavar=metavar, help=description, show_default=False)
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[str | None, option]
    )
