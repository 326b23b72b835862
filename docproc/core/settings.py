"""Every setting, with its default."""

from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct

Positive = Annotated[int, Meta(gt=0)]
OcrEngine = Literal["ppocr", "tesseract"]
OCR_ENGINES: tuple[OcrEngine, ...] = get_args(OcrEngine)


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    home: str = ".docproc"
    warehouse: str | None = None  # a SQLAlchemy URL; SQLite under `home` if unset
    mlflow_uri: str | None = None  # SQLite under `home` if unset
    data: str | None = None  # the folder of public data sets, for training
    workers: Positive | None = None  # every core if unset

    ocr_engine: OcrEngine = "ppocr"
    ocr_models: str | None = None  # a folder with PP-OCR's models; the hub if unset
    ocr_languages: tuple[str, ...] = ("eng",)  # Tesseract's language codes
    embedded_xml: bool = True  # whether the e-invoice inside a PDF is used

    extractor: str = "lilt-invoices"  # a shipped model's name, or a folder made by `docproc train`
    classifier: str = "page-classifier"
    long_classifier: str = "hbm-contracts"  # for documents that are not payable
    long_document_pages: Positive = 4  # the fewest pages that it is used for
    device: Literal["auto", "cpu", "cuda"] = "auto"

    country: str | None = None  # ISO 3166 code, assumed where a document does not show its own
    currency: str | None = None  # ISO 4217 code, likewise
    own_companies: tuple[str, ...] = ()
    min_confidence: Annotated[float, Meta(ge=0, le=1)] = 0.9  # that each key field needs for booking

    max_file_mb: Positive = 500
    max_pages: Positive = 3000
    max_megapixels: Positive = 250
    page_timeout_s: Annotated[float, Meta(gt=0)] = 180
