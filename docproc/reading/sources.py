"""Opens a file by what it holds, whatever its name, and refuses what cannot be read."""

import os
from pathlib import Path

from docproc.core.einvoice.markup import is_markup
from docproc.core.errors import UnreadableFileError
from docproc.core.settings import Settings
from docproc.reading.images import ImageFile
from docproc.reading.pdf.file import PdfFile
from docproc.reading.xml_file import XmlFile

Source = ImageFile | PdfFile | XmlFile

_READABLE = "docproc reads PDF, TIFF, JPEG, PNG, WebP, BMP, HEIC and e-invoices in XML"
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")


def file_status(path: Path) -> os.stat_result:
    """It proves that the file can be opened, too."""
    try:
        with path.open("rb") as file:
            return os.fstat(file.fileno())
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise UnreadableFileError("corrupt", f"The file cannot be opened: {error.strerror}.") from error


def open_source(path: Path, settings: Settings) -> Source:
    size = file_status(path).st_size
    if size > settings.max_file_mb * 1_000_000:
        message = f"The file has {size / 1e6:,.1f} MB, and the limit (max_file_mb) is {settings.max_file_mb:,}."
        raise UnreadableFileError("too_large", message)
    if size == 0:
        raise UnreadableFileError("empty", "The file is empty.")

    source = _open(path, settings)
    if 0 < source.page_count <= settings.max_pages:
        return source
    source.close()
    if source.page_count == 0:
        raise UnreadableFileError("empty", "The file has no pages.")
    raise UnreadableFileError(
        "too_large", f"The file has more than {settings.max_pages:,} pages, the limit (max_pages)."
    )


def _open(path: Path, settings: Settings) -> Source:
    with path.open("rb") as file:
        head = file.read(1024)
    if image_format := _image_format(head):
        return ImageFile(path, image_format, settings)
    # A PDF may follow a few stray bytes, but an archive that starts with one is still an archive.
    if b"%PDF-" in head and not head.startswith(b"PK\3\4"):
        return PdfFile(path, settings)
    if is_markup(head) and not _is_web_page(head):
        return XmlFile(path)
    raise UnreadableFileError("unsupported", f"The file is {_description(head)}; {_READABLE}.")


def _image_format(head: bytes) -> str | None:
    if head.startswith(b"\xff\xd8\xff"):
        return "JPEG"
    if head.startswith(b"\x89PNG"):
        return "PNG"
    if head.startswith((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")):
        return "TIFF"
    if head.startswith(b"RIFF") and head[8:12] == b"WEBP":
        return "WEBP"
    if head.startswith(b"BM") and head[15:18] == b"\0\0\0":
        return "BMP"
    if head[4:8] == b"ftyp" and head[8:12] in _HEIF_BRANDS:
        return "HEIF"
    return None


def _is_web_page(head: bytes) -> bool:
    return b"<html" in head.lower() or b"<!doctype html" in head.lower()


def _description(head: bytes) -> str:
    text = head.removeprefix(b"\xef\xbb\xbf").lstrip().lower()
    if head.startswith(b"PK"):
        return "a ZIP archive or an office document"
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        return "an Outlook message or an old office document"
    if head.startswith(b"GIF8"):
        return "a GIF image"
    if head[4:12] == b"ftypavif":
        return "an AVIF image"
    if _is_web_page(head):
        return "a web page"
    if text.startswith((b"from:", b"received:", b"return-path:")) or b"mime-version:" in text:
        return "an e-mail"
    return "of an unknown kind"
