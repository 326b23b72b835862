"""Which OCR engine a run uses. It is chosen once, so that every page of a run is read alike."""

import hashlib
import shutil
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from docproc.core.errors import DocprocError, UsageError
from docproc.core.settings import Settings

READER_VERSION = 1  # raise it with any change to what is read, so that cached pages are read again

_HUB_OWNER = "PaddlePaddle"
_REVISIONS = {"det": "28fe5895c24fd108c19eb3e8479f4ab385fbfc62", "rec": "b8f84f0b80c529de40b4fbb3544b84fa7233a513"}
_FILES = (("det", "inference.onnx"), ("rec", "inference.onnx"), ("rec", "inference.yml"))


class ModelFiles(NamedTuple):
    detector: str
    recogniser: str
    alphabet: str


class EngineChoice(Struct, frozen=True):
    name: Literal["ppocr", "tesseract"]
    version: str  # changes whenever the output would
    models: ModelFiles | None = None  # PP-OCR's
    languages: tuple[str, ...] = ()  # Tesseract's
    fallback_reason: str | None = None
    embedded_xml: bool = True


def choose_engine(settings: Settings) -> EngineChoice:
    choice = _ocr_engine(settings)
    return choice if settings.embedded_xml else replace(choice, version=f"{choice.version}-no-xml", embedded_xml=False)


def _ocr_engine(settings: Settings) -> EngineChoice:
    if settings.ocr_engine == "tesseract":
        return _tesseract(settings.ocr_languages, None)
    if settings.ocr_models is not None:
        return _ppocr(_from_folder(Path(settings.ocr_models).expanduser()))
    try:
        models = _from_hub()
    except Exception as error:  # the hub's client raises its own errors and those of its HTTP library
        reason = f"PP-OCR's models could not be downloaded ({type(error).__name__}) and DOCPROC_OCR_MODELS is not set"
        return _tesseract(settings.ocr_languages, reason)
    return _ppocr(models)


def _repository(part: str) -> str:
    return f"PP-OCRv6_small_{part}_onnx"


def _from_folder(folder: Path) -> ModelFiles:
    def find(part: str, name: str) -> str:
        for path in (folder / part / name, folder / _repository(part) / name):
            if path.is_file():
                return str(path.resolve())
        layout = ", ".join("/".join(file) for file in _FILES)
        raise UsageError(f"The OCR models folder {folder} has no {part}/{name}. It must hold {layout}.")

    return ModelFiles(*(find(part, name) for part, name in _FILES))


def _from_hub() -> ModelFiles:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache

    def fetch(part: str, name: str) -> str:
        repository, revision = f"{_HUB_OWNER}/{_repository(part)}", _REVISIONS[part]
        cached = try_to_load_from_cache(repository, name, revision=revision)
        if isinstance(cached, str):
            return cached
        # Asked once first, because a download goes on retrying for a long time when there is no network.
        get_hf_file_metadata(hf_hub_url(repository, name, revision=revision), timeout=5)
        return str(hf_hub_download(repository, name, revision=revision))

    return ModelFiles(*(fetch(part, name) for part, name in _FILES))


def _ppocr(models: ModelFiles) -> EngineChoice:
    digest = hashlib.sha256()
    for path in models:
        digest.update(Path(path).read_bytes())
    return EngineChoice("ppocr", f"ppocr-{READER_VERSION}-{digest.hexdigest()[:12]}", models=models)


def _tesseract(languages: tuple[str, ...], fallback_reason: str | None) -> EngineChoice:
    if shutil.which("tesseract") is None:
        missing = "Tesseract is not installed (its package is named tesseract-ocr or tesseract)."
        raise DocprocError(f"No OCR engine: {fallback_reason}, and {missing}" if fallback_reason else missing)
    from docproc.reading import tesseract

    installed = tesseract.installed_languages()
    if not languages or not set(languages) <= set(installed):
        lacking = ", ".join(repr(language) for language in languages if language not in installed) or "none given"
        raise UsageError(
            f"Tesseract lacks a language of ocr_languages: {lacking}. Installed: {', '.join(installed) or 'none'}."
        )
    version = f"tesseract-{READER_VERSION}-{tesseract.program_version()}-{'+'.join(languages)}"
    return EngineChoice("tesseract", version.replace("/", "_"), languages=languages, fallback_reason=fallback_reason)
