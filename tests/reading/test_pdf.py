from io import BytesIO

import pypdfium2
import pytest
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics

from tests.reading.sheets import ROWS, SIZE, WORDS, draw_rows, pdf, scan, texts

LIES = [row.replace("134.75", "999.99") for row in ROWS]


def draw_scan(canvas, image=None):
    canvas.drawImage(ImageReader(image or scan()), 0, 0, *SIZE)


def with_rows(*steps):
    """The usual page, and then whatever the steps draw."""
    return pdf(lambda canvas: [step(canvas) for step in (draw_rows, *steps)])


def test_a_digital_page_is_read_from_its_text_layer(read):
    [page] = read(with_rows(lambda canvas: canvas.grid([30, 300, 400], [100, 220, 270])))
    assert (page.engine, [line.text for line in page.lines]) == ("text-layer", ROWS)
    assert {word.confidence for word in page.words} == {1}
    assert page.words[0].box.left == pytest.approx(40 / SIZE[0], abs=1e-4)
    assert page.words[0].box.height * SIZE[1] == pytest.approx(1.18 * 12, abs=0.1)


@pytest.mark.parametrize("key", [0, 90, 180, 270])
@pytest.mark.parametrize("drawn", [0, 90, 180])
def test_rotation_and_crop_box_leave_the_boxes_alone(read, key, drawn):
    def draw(canvas):
        canvas.translate(500, 500)
        canvas.rotate(drawn)
        draw_rows(canvas)

    document = pypdfium2.PdfDocument(pdf(draw, size=(1000, 1000)))
    crop = {0: (500, 500, 920, 800), 90: (200, 500, 500, 920), 180: (80, 200, 500, 500)}[drawn]
    document[0].set_cropbox(*crop)
    document[0].set_rotation(key)
    document.save(file := BytesIO())
    [plain], [page] = read(pdf()), read(file.getvalue())
    assert (page.engine, texts(page)) == ("text-layer", WORDS)
    assert page.words[-1].box == pytest.approx(plain.words[-1].box, abs=1e-4)
    assert (page.width, page.height) == (plain.width, plain.height)


def test_overprinted_bold_is_read_once(read):
    [page] = read(with_rows(lambda canvas: canvas.translate(0.4, 0.2), draw_rows))
    assert (page.engine, texts(page)) == ("text-layer", WORDS)


@pytest.mark.parametrize(("text", "spacing"), [("TAX INVOICE", 4), ("TAX INVOICE", 2), ("T A X   I N V O I C E", 0)])
def test_letter_spaced_text_makes_words(read, text, spacing):
    [page] = read(with_rows(lambda canvas: canvas.drawString(40, 60, text, charSpace=spacing)))
    assert texts(page) == [*WORDS, "TAX", "INVOICE"]


def test_form_fields_are_read(read):
    [page] = read(with_rows(lambda canvas: canvas.acroForm.textfield("PO-7731", x=40, y=40, height=20, name="order")))
    assert (page.words[-1].text, page.words[-1].confidence) == ("PO-7731", 1)


def test_white_text_is_left_out(read):
    [page] = read(with_rows(lambda canvas: canvas.setFillGray(1), lambda canvas: canvas.drawString(40, 60, "Paid 1")))
    assert texts(page) == WORDS


def test_an_amount_that_was_painted_over_gives_way_to_the_new_one(read):
    def correct(canvas):
        canvas.setFillGray(1)
        canvas.rect(104, 125, 60, 18, stroke=0, fill=1)
        canvas.setFillGray(0)
        canvas.drawString(106, 130, "860.20")

    assert texts(read(with_rows(correct))[0]) == [*WORDS[:-1], "860.20"]


@pytest.mark.parametrize("hiding", ["invisible", "behind the scan"])
def test_hidden_text_is_not_believed(read, hiding):
    def invisible(canvas):
        draw_scan(canvas)
        for index, row in enumerate(LIES):
            canvas.drawString(40, 250 - 24 * index, row, mode=3)

    def behind(canvas):
        draw_rows(canvas, LIES)
        draw_scan(canvas)

    [page] = read(pdf(invisible if hiding == "invisible" else behind))
    assert (page.engine, texts(page)) == ("ppocr", WORDS)


def test_a_stamp_does_not_stand_for_the_scan_under_it(read):
    def draw(canvas):
        draw_scan(canvas, scan().rotate(180))
        canvas.drawString(330, 280, "Tray 2")

    [page] = read(pdf(draw))
    assert (page.engine, texts(page)[: len(WORDS)]) == ("ppocr", WORDS)


def test_a_font_with_a_wrong_character_map_is_read_by_ocr(read):
    shifted = "".join(f"<{code:02x}> <{33 + (code - 30) % 94:04x}>\n" for code in range(33, 127))
    table = f"begincmap 1 begincodespacerange <00> <ff> endcodespacerange 94 beginbfchar\n{shifted}endbfchar endcmap"
    stream = f"99 0 obj <</Length {len(table)}>> stream\n{table}\nendstream endobj\nxref".encode()
    data = pdf().replace(b"/BaseFont", b"/ToUnicode 99 0 R /BaseFont").replace(b"\nxref", b"\n" + stream)
    assert "Invoice" not in pypdfium2.PdfDocument(data)[0].get_textpage().get_text_range()
    [page] = read(data)
    assert (page.engine, texts(page)) == ("ppocr", WORDS)


@pytest.mark.parametrize("font", [name for name in pdfmetrics.standardFonts if name not in ("Symbol", "ZapfDingbats")])
def test_sound_fonts_are_not_taken_for_garbled(read, font):
    def draw(canvas):
        canvas.setFont(font, 9)
        canvas.drawString(10, 100, "Quick brown fox, jumpy dog: 1,234.50 off")

    [page] = read(pdf(draw))
    assert (page.engine, page.text) == ("text-layer", "Quick brown fox, jumpy dog: 1,234.50 off")


def test_a_name_that_is_only_a_picture_is_added_to_the_text_layer(read):
    logo = scan(lambda canvas: draw_rows(canvas, ["Brightwater"]), dpi=300).crop((150, 150, 450, 240))
    [page] = read(with_rows(lambda canvas: canvas.drawImage(ImageReader(logo), 280, 40, 100, 30)))
    assert (page.engine, texts(page)) == ("text-layer", [*WORDS, "Brightwater"])
    assert page.words[-1].box.left == pytest.approx(285 / SIZE[0], abs=0.02)


def test_a_huge_page_is_drawn_at_an_ordinary_size(read):
    def draw(canvas):
        canvas.scale(30, 30)
        draw_scan(canvas)

    [page] = read(pdf(draw, size=(30 * SIZE[0], 30 * SIZE[1])))
    assert texts(page) == WORDS
    assert page.width < 3000


def test_stray_bytes_around_a_pdf_do_no_harm(read):
    assert texts(read(b"\r\n\xef\xbb\xbf" + pdf() + bytes(3000))[0]) == WORDS
