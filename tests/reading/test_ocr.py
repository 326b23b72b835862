from io import BytesIO

import cv2
import numpy as np
import pytest
from PIL import Image

from docproc.reading.ppocr.recogniser import decode
from tests.reading.sheets import ROWS, WORDS, draw_rows, encoded, pdf, scan, texts

both_engines = pytest.mark.parametrize("engine", ["ppocr", "tesseract"])


@both_engines
def test_words_stand_where_the_text_layer_has_them(read, engine):
    [typeset], [page] = read(pdf()), read(encoded(scan(), "PNG"), ocr_engine=engine)
    assert page.engine == engine
    assert [line.text for line in page.lines] == ROWS
    for word, printed in zip(page.words, typeset.words, strict=True):
        assert word.box == pytest.approx(printed.box, abs=0.014)
        assert word.box.height == pytest.approx(printed.box.height, rel=0.25)
        assert word.confidence > 0.7


@both_engines
@pytest.mark.parametrize("degrees", [90, 180, 270, 4, -9, 93, 176])
def test_a_turned_or_skewed_page_is_made_upright(read, engine, degrees):
    turned = scan().rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    [page] = read(encoded(turned, "PNG"), ocr_engine=engine)
    assert [line.text for line in page.lines] == ROWS
    assert np.ptp([line.box.left for line in page.lines]) < 0.012
    assert texts(read(page.image)[0]) == WORDS
    assert Image.open(BytesIO(page.image)).width > Image.open(BytesIO(page.image)).height


@pytest.mark.parametrize("degrees", [0, 180])
def test_rows_stay_together_in_a_photo_from_one_side(read, degrees):
    rows = [(f"Carton of envelopes, size {size}", f"{size}4.50") for size in range(11, 25)]

    def draw(canvas):
        canvas.setFont("Helvetica", 10)
        for index, (item, price) in enumerate(rows):
            canvas.drawString(20, 270 - 18 * index, item)
            canvas.drawString(360, 270 - 18 * index, price)

    flat = scan(draw, dpi=200)
    width, height = flat.size
    corners = np.float32([[0, 0], [width, 0], [width, height], [0, height]])
    matrix = cv2.getPerspectiveTransform(corners, corners + np.float32([[0, 0], [0, 75], [0, -75], [0, 0]]))
    photo = Image.fromarray(cv2.warpPerspective(np.asarray(flat), matrix, flat.size, borderValue=255))
    [page] = read(encoded(photo.rotate(degrees), "PNG"))
    assert [(row[0].text[-2:], row[-1].text) for row in page.rows] == [(item[-2:], price) for item, price in rows]


@both_engines
def test_a_blank_page_has_no_words(read, engine):
    [page] = read(encoded(Image.new("L", (800, 1100), 250), "PNG"), ocr_engine=engine)
    assert page.words == []


@both_engines
@pytest.mark.parametrize("size", [(1, 1), (3, 2000), (2000, 3)])
def test_a_sliver_of_an_image_is_still_a_page(read, engine, size):
    noise = np.random.default_rng(0).integers(0, 256, size, np.uint8)
    assert len(read(encoded(Image.fromarray(noise), "PNG"), ocr_engine=engine)) == 1


def test_european_letters_and_currency_signs_are_read(read):
    row = "Müller Straße Société España £12.50 99,00 €"
    [page] = read(encoded(scan(lambda canvas: draw_rows(canvas, [row])), "PNG"))
    assert texts(page) == row.split()


def test_small_print_on_a_full_page_is_found(read):
    def draw(canvas):
        draw_rows(canvas)
        canvas.setFont("Helvetica", 5.5)
        canvas.drawString(40, 20, "Registered number 90417733")

    sheet = Image.new("L", (2480, 3508), 255)
    sheet.paste(scan(draw, dpi=300))
    assert "90417733" in texts(read(encoded(sheet, "BMP"))[0])


@both_engines
def test_only_doubtful_print_is_read_twice(read, engine):
    image = scan()
    assert read(encoded(image, "PNG"), ocr_engine=engine)[0].second_reading == ()
    amount = (245, 378, 335, 406)
    image.paste(image.crop(amount).resize((14, 5) if engine == "ppocr" else (26, 6)).resize((90, 28)), amount)
    [page] = read(encoded(image, "PNG"), ocr_engine=engine)
    assert page.second_reading
    assert all(word.box.overlap_y(page.lines[-1].box) > 0 for word in page.second_reading)


def test_decoding_merges_repeats_and_keeps_the_least_confidence():
    characters = ["", " ", "1", "a"]
    steps = [(3, 0.9), (3, 0.8), (0, 1), (3, 0.7), (1, 0.9), (2, 0.95), (0, 1), (0, 1)]
    probabilities = np.zeros((len(steps), 4), np.float32)
    for step, (character, probability) in enumerate(steps):
        probabilities[step, character] = probability
    first, second = decode(probabilities, characters, np.zeros((48, 64), np.uint8))
    assert (first.text, first.confidence, second.text, second.confidence) == ("aa", 0.7, "1", 0.95)
    assert first.start < second.start < 5.5 / 8 < second.end
