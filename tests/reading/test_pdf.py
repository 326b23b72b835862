from io import BytesIO

import pypdfium2
import pytest
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics

from tests.reading.raw_pdf import appended, page_object, stream, written_out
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


def test_a_page_that_is_only_locked_against_printing_is_read(read):
    assert texts(read(pdf(encrypt=StandardEncryption("", "owner", canPrint=0, canCopy=0)))[0]) == WORDS


def test_a_stamp_does_not_stand_for_the_scan_under_it(read):
    def draw(canvas):
        draw_scan(canvas, scan().rotate(180))
        canvas.drawString(330, 280, "Tray 2")

    [page] = read(pdf(draw))
    assert (page.engine, texts(page)[: len(WORDS)]) == ("ppocr", WORDS)


@pytest.mark.parametrize("turn", [0, 2, 180])
def test_a_long_stamp_does_not_either(read, turn):
    def draw(canvas):
        draw_scan(canvas, scan(lambda canvas: draw_rows(canvas, ROWS + ROWS[1:] * 2)).rotate(turn, fillcolor=255))
        canvas.setFont("Helvetica", 5)
        for row in range(8):
            canvas.drawString(300 if turn < 90 else 10, 280 - 7 * row, "Certified as a true copy of original")

    [page] = read(pdf(draw))
    assert page.engine == "ppocr"
    assert all(row in page.text for row in ROWS)


def test_a_stamp_does_not_make_hidden_text_visible(read):
    def draw(canvas):
        draw_rows(canvas, LIES)
        draw_scan(canvas)
        canvas.setFont("Helvetica", 40)
        canvas.setFillGray(0, alpha=0.15)
        canvas.drawString(100, 125, "COPY")

    words = texts(read(pdf(draw))[0])
    assert ("134.75" in words, "999.99" in words) == (True, False)


def test_what_is_typed_into_a_scanned_form_stays_exact(read):
    def draw(canvas):
        draw_scan(canvas, scan().rotate(1.5, fillcolor=255))
        canvas.drawString(300, 231, "O0-Il1")

    [page] = read(pdf(draw))
    assert [line.text for line in page.rows[1]] == ["Invoice number 48213", "O0-Il1"]


def test_a_digit_that_was_painted_out_is_not_read(read):
    def correct(canvas):
        canvas.setFillGray(1)
        canvas.rect(104, 125, 8.3, 18, stroke=0, fill=1)

    assert texts(read(with_rows(correct))[0]) == [*WORDS[:-1], "34.75"]


WRONG_MAPS = {
    "shifted": lambda code: 33 + (code - 30) % 94,
    "private": lambda code: 0xE000 + code,
    "digits alone": lambda code: 48 + (code - 45) % 10 if chr(code).isdigit() else code,
    "two digits": lambda code: {ord("1"): ord("8"), ord("8"): ord("1")}.get(code, code),
}


@pytest.mark.parametrize("name", WRONG_MAPS)
def test_a_font_with_a_wrong_character_map_is_read_by_ocr(read, name):
    pairs = "".join(f"<{code:02x}> <{WRONG_MAPS[name](code):04x}>\n" for code in range(33, 127))
    table = f"begincmap 1 begincodespacerange <00> <ff> endcodespacerange 94 beginbfchar\n{pairs}endbfchar endcmap"
    data = written_out(font="/ToUnicode 6 0 R", objects=[stream(table)])
    assert "48213" not in pypdfium2.PdfDocument(data)[0].get_textpage().get_text_range()
    [page] = read(data)
    assert (page.engine, texts(page)) == ("ppocr", WORDS)


FIELD = "/Type/Annot /Subtype/Widget /T(order) /Rect[40 40 200 60] /DA(/F 12 Tf 0 g) /V(PO-7731)"
FORM = "/AcroForm<</Fields[6 0 R] /NeedAppearances true /DR<</Font<</F 5 0 R>>>>>>"


@pytest.mark.parametrize("page_keys", ["", "/Rotate 90 /CropBox[20 20 400 280]"])
@pytest.mark.parametrize(
    ("annotation", "words"),
    [
        (f"{FIELD} /FT/Tx /F 4", ["PO-7731"]),
        (f"{FIELD} /FT/Tx /F 4 /AP<</N 7 0 R>>", ["PO-7731"]),
        (f"{FIELD} /FT/Ch /Ff 131072 /Opt[(PO-1)(PO-7731)]", ["PO-7731"]),
        (f"{FIELD} /FT/Tx /F 2", []),
        ("/Subtype/Text /Rect[40 40 60 60] /Contents(Total 1.00)", []),
    ],
    ids=["never drawn", "drawn when empty", "choice", "hidden", "closed note"],
)
def test_a_form_reads_as_a_viewer_shows_it(read, page_keys, annotation, words):
    objects = [f"<<{annotation}>>", stream("", "/Subtype/Form /BBox[0 0 160 20]")]
    [page] = read(written_out(catalog=FORM, page=f"/Annots[6 0 R] {page_keys}", objects=objects))
    assert [text for text in texts(page) if len(text) > 1] == WORDS + words  # a list's arrow may be read as a letter


def test_a_signed_pdf_is_read_as_it_stands_after_its_last_update(read):
    signature = "/Subtype/Widget /FT/Sig /T(seal) /F 132 /Rect[40 40 200 60] /V 8 0 R /AP<</N 7 0 R>>"
    seal = stream("BT /F 9 Tf 2 5 Td (Signed) Tj ET", "/Subtype/Form /BBox[0 0 160 20] /Resources<</Font<</F 5 0 R>>>>")
    update = {
        1: "<</Type/Catalog /Pages 2 0 R /AcroForm<</Fields[6 0 R] /SigFlags 3>>>>",
        3: page_object("/Annots[6 0 R]"),
        6: f"<<{signature}>>",
        7: seal,
        8: f"<</Type/Sig /Filter/Adobe.PPKLite /ByteRange[0 1 2 3] /Contents<{'00' * 4000}>>>",
    }
    [page] = read(appended(written_out(), update))
    assert (page.engine, texts(page)) == ("text-layer", [*WORDS, "Signed"])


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


@pytest.mark.parametrize("content", [draw_rows, draw_scan])
def test_a_small_sheet_on_a_huge_page_is_read(read, content):
    [page] = read(pdf(lambda canvas: (canvas.translate(900, 7000), content(canvas)), size=(9000, 9000)))
    assert texts(page) == WORDS
    assert page.lines[0].box.width > 0.4


def test_stray_bytes_around_a_pdf_do_no_harm(read):
    assert texts(read(b"\r\n\xef\xbb\xbf" + pdf() + bytes(3000))[0]) == WORDS
