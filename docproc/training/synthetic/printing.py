"""Draws sheets into a PDF."""

import io
from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase.pdfmetrics import stringWidth
from reportlab.pdfgen.canvas import Canvas

from docproc.training.synthetic.blocks import Block, Ink, Shape
from docproc.training.synthetic.fonts import ASCENT, LINE_HEIGHT, font_file

_PICTURE_SIZE = 96  # pixels to the font size


def print_pdf(sheets: Sequence[Block]) -> bytes:
    output = io.BytesIO()
    canvas = Canvas(output, invariant=True, pageCompression=True)
    for sheet in sheets:
        canvas.setPageSize((sheet.width, sheet.height))
        for x, y, scale, item in sheet.flatten():
            draw = _draw_shape if isinstance(item, Shape) else _draw_picture if item.font.picture else _draw_word
            draw(canvas, item, x, sheet.height - y, scale)  # type: ignore[arg-type]
        canvas.showPage()
    canvas.save()
    return output.getvalue()


def _draw_shape(canvas: Canvas, shape: Shape, left: float, top: float, scale: float) -> None:
    if shape.fill:
        canvas.setFillColorRGB(*shape.fill)
    if shape.stroke:
        canvas.setStrokeColorRGB(*shape.stroke)
        canvas.setLineWidth(0.5)
    box = left, top - shape.height * scale, shape.width * scale, shape.height * scale
    if shape.radius:
        canvas.roundRect(*box, shape.radius * scale, stroke=bool(shape.stroke), fill=bool(shape.fill))
    else:
        canvas.rect(*box, stroke=bool(shape.stroke), fill=bool(shape.fill))


def _draw_word(canvas: Canvas, ink: Ink, left: float, top: float, scale: float) -> None:
    size = ink.font.size * scale
    run = canvas.beginText(left, top - ASCENT * size)
    run.setFont(ink.face, size)
    run.setHorizScale(100 * ink.font.stretch)
    run.setFillColorRGB(*ink.font.colour)
    run.textOut(ink.text + " ")
    canvas.drawText(run)


def _draw_picture(canvas: Canvas, ink: Ink, left: float, top: float, scale: float) -> None:
    size = round(stringWidth(ink.text, ink.face, _PICTURE_SIZE)) + 1, round(_PICTURE_SIZE * LINE_HEIGHT)
    red, green, blue = (round(255 * part) for part in ink.font.colour)
    picture = Image.new("RGBA", size, (red, green, blue, 0))
    font = ImageFont.truetype(font_file(ink.face), _PICTURE_SIZE)
    ImageDraw.Draw(picture).text((0, ASCENT * _PICTURE_SIZE), ink.text, (red, green, blue, 255), font, anchor="ls")
    height = ink.font.size * LINE_HEIGHT * scale
    canvas.drawImage(ImageReader(picture), left, top - height, ink.width * scale, height, mask="auto")
