"""The e-invoice that a PDF carries, known by its content, since programs give it all sorts of names."""

import contextlib

import pypdfium2 as pdfium

from docproc.core.einvoice.markup import invoice_element, is_markup, serialised
from docproc.core.errors import UnreadableFileError

_MOST_ATTACHMENTS = 100


def embedded_einvoice(document: pdfium.PdfDocument) -> bytes:
    """Empty if there is none or it is damaged, and also if there are several: then the pages are read as usual."""
    by_root: dict[str, set[bytes]] = {}
    for index in range(min(document.count_attachments(), _MOST_ATTACHMENTS)):
        with contextlib.suppress(pdfium.PdfiumError, UnreadableFileError):
            data = document.get_attachment(index).get_data()
            if is_markup(bytes(data[:1024])):
                invoice = invoice_element(bytes(data))
                by_root.setdefault(invoice.tag, set()).add(serialised(invoice))
    # One invoice may come in both CII and UBL.
    if not by_root or any(len(copies) > 1 for copies in by_root.values()):
        return b""
    return next(iter(by_root.values())).pop()
