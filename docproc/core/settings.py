"""Every setting, with its default."""

from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct

from docproc.core.schema import FIELDS, Kind, custom_kinds

Positive = Annotated[int, Meta(gt=0)]
Share = Annotated[float, Meta(ge=0, le=1)]
OcrEngine = Literal["ppocr", "tesseract"]
OCR_ENGINES: tuple[OcrEngine, ...] = get_args(OcrEngine)
SHOWINGS = 400  # of corrected documents in a retraining, unless it is told otherwise


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    home: str = ".docproc"
    warehouse: str | None = None  # a SQLAlchemy URL; SQLite under `home` if unset
    store: str | None = None  # a folder or s3://bucket/prefix; `store` under `home` if unset
    mlflow_uri: str | None = None  # SQLite under `home` if unset
    data: str | None = None  # the folder of public data sets, for training
    workers: Positive | None = None  # every core if unset
    outage_wait_s: Annotated[float, Meta(ge=0)] = 60  # for a bucket or a database server to come back

    # For the source's bucket and the store's. boto3 finds its own value for each that is unset.
    source_endpoint: str | None = None
    source_region: str | None = None
    source_access_key: str | None = None
    source_secret_key: str | None = None
    source_session_token: str | None = None
    store_endpoint: str | None = None
    store_region: str | None = None
    store_access_key: str | None = None
    store_secret_key: str | None = None
    store_session_token: str | None = None

    ocr_engine: OcrEngine = "ppocr"
    ocr_models: str | None = None  # a folder with PP-OCR's models; the hub if unset
    ocr_languages: tuple[str, ...] = ("eng",)  # Tesseract's language codes
    embedded_xml: bool = True  # whether the e-invoice inside a PDF is used

    # Each is a shipped model's name, a folder made by `docproc train`, or a version such as extractor:3.
    extractor: str | None = None  # these three are the champion if unset, or else the shipped model
    classifier: str | None = None
    long_classifier: str | None = None  # for documents that are not payable
    forms: str | None = None  # gives forms their key-value pairs
    answerer: str | None = None  # for `docproc ask`
    long_document_pages: Positive = 4  # the fewest pages that it is used for
    device: Literal["auto", "cpu", "cuda"] = "auto"

    country: str | None = None  # ISO 3166 code, assumed where a document does not show its own
    currency: str | None = None  # ISO 4217 code, likewise
    own_companies: tuple[str, ...] = ()
    vendors: str | None = None  # a CSV file or a spreadsheet
    custom_fields: tuple[str, ...] = ()  # each a name, or name:kind
    min_confidence: Share = 0.9  # that each key field needs for booking

    review_token: Annotated[str, Meta(pattern="^[!-~]{16,}$")] | None = None  # a new one at each start if unset
    promotion_needs_approval: bool = False

    max_file_mb: Positive = 500
    max_pages: Positive = 3000
    max_megapixels: Positive = 250
    page_timeout_s: Annotated[float, Meta(gt=0)] = 180
    max_expanded_mb: Positive = 1000  # these three are for an archive or a mail, with all that is inside it
    max_members: Positive = 10_000
    max_nesting: Positive = 4

    alert_rejected_share: Share = 0.1
    alert_review_share: Share = 0.5
    alert_confidence_drift: Share = 0.1
    alert_min_documents: Positive = 10  # a smaller run raises none of those alerts

    @property
    def schema(self) -> dict[str, Kind]:
        return FIELDS | custom_kinds(self.custom_fields)

    def __repr__(self) -> str:
        """It may end up in a log."""
        shown = (f"{name}={getattr(self, name)!r}" for name in self.__struct_fields__ if not is_secret(name))
        return f"Settings({', '.join(shown)})"


def is_secret(name: str) -> bool:
    """Whether a setting's value may hold a password."""
    return name.endswith(("warehouse", "_uri", "_endpoint", "_key", "_token"))
