"""One small invoice, as a PDF and as a scan, for the tests to spoil in various ways."""

from io import BytesIO

import pypdfium2
from reportlab.pdfgen.canvas import Canvas

SIZE = (420, 300)
ROWS = [
    "Harbour Lane Stationers",
    "Invoice number 48213",
    "Date of issue 17.03.2026",
    "Copy paper and envelopes 120.50",
    "Delivery to the warehouse 14.25",
    "Total to pay 134.75",
]
WORDS = " ".join(ROWS).split()


def draw_rows(canvas, rows=ROWS):
    canvas.setFont("Helvetica", 12)
    for index, row in enumerate(rows):
        canvas.drawString(40, 250 - 24 * index, row)


def pdf(*drawings, size=SIZE, **options):
    """A page for each function that draws on a canvas."""
    file = BytesIO()
    canvas = Canvas(file, size, **options)
    for draw in drawings or [draw_rows]:
        draw(canvas)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def scan(draw=draw_rows, dpi=170):
    return pypdfium2.PdfDocument(pdf(draw))[0].render(dpi / 72).to_pil().convert("L")


def encoded(image, image_format, **options):
    file = BytesIO()
    image.save(file, image_format, **options)
    return file.getvalue()


def texts(page):
    return [word.text for word in page.words]
