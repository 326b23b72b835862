import numpy as np
import pytest
from PIL import Image, ImageOps

from docproc.core.errors import UnreadableFileError
from docproc.core.settings import Settings
from docproc.reading.sources import open_source
from tests.reading.sheets import WORDS, draw_rows, encoded, pdf, scan, texts


def transparent(image):
    black = Image.new("RGBA", image.size)
    black.putalpha(ImageOps.invert(image))
    return encoded(black, "PNG")


def mirrored_by_exif(image):
    exif = Image.Exif()
    exif[0x0112] = 5
    return encoded(image.transpose(Image.Transpose.TRANSPOSE), "JPEG", exif=exif)


FORMATS = {
    "webp": lambda image: encoded(image, "WEBP"),
    "bilevel bmp": lambda image: encoded(image.convert("1", dither=Image.Dither.NONE), "BMP"),
    "cmyk jpeg": lambda image: encoded(image.convert("CMYK"), "JPEG"),
    "16-bit png": lambda image: encoded(Image.fromarray(np.asarray(image).astype("u2") * 200 + 9000), "PNG"),
    "palette png": lambda image: encoded(image.convert("P"), "PNG"),
    "transparent png": transparent,
    "exif": mirrored_by_exif,
}


@pytest.mark.parametrize("name", FORMATS)
def test_image_formats(read, name):
    assert texts(read(FORMATS[name](scan()))[0]) == WORDS


def test_heic(read, request):
    [page] = read((request.path.parent / "scan.heic").read_bytes())
    assert "INV-20417" in texts(page)


def test_fax_pixels_are_made_square(read):
    image = scan(dpi=204)
    [page] = read(encoded(image.resize((image.width, image.height * 98 // 204)), "TIFF", dpi=(204, 98)))
    assert page.height == pytest.approx(image.height, abs=3)
    assert texts(page) == WORDS


def test_a_big_jpeg_is_decoded_at_a_reduced_size(read):
    image = scan(dpi=850)
    [page] = read(encoded(image, "JPEG"))
    assert page.width == pytest.approx(image.width / 2, abs=1)
    assert texts(page) == WORDS


def test_each_frame_of_a_tiff_is_a_page(read):
    second = scan(lambda canvas: draw_rows(canvas, ["Second sheet"]), dpi=120).convert("RGB")
    pages = read(encoded(scan(), "TIFF", save_all=True, append_images=[second]))
    assert [(page.number, texts(page)) for page in pages] == [(1, WORDS), (2, ["Second", "sheet"])]


def two_frames():
    return encoded(scan(), "TIFF", save_all=True, append_images=[scan()], compression="tiff_lzw")


REFUSALS = {
    "empty": (lambda: b"", {}, "empty", "empty"),
    "web page": (lambda: b"<!DOCTYPE html><html></html>", {}, "unsupported", "web page"),
    "zip holding a pdf": (lambda: b"PK\3\4" + pdf(), {}, "unsupported", "ZIP"),
    "cut pdf": (lambda: pdf()[:700], {}, "corrupt", "cut short"),
    "cut update of a pdf": (lambda: pdf().replace(b"startxref", b"") + b"9 0 obj 1 endobj", {}, "corrupt", "cut short"),
    "cut jpeg": (lambda: encoded(scan(), "JPEG")[:9000], {}, "corrupt", "JPEG"),
    "cut png": (lambda: encoded(scan(), "PNG")[:9000], {}, "corrupt", "PNG"),
    "cut tiff": (lambda: two_frames()[:-3000], {}, "corrupt", "TIFF"),
    "password": (lambda: pdf(encrypt="secret"), {}, "encrypted", "password"),
    "pdf pages": (lambda: pdf(draw_rows, draw_rows), {"max_pages": 1}, "too_large", "max_pages"),
    "tiff pages": (two_frames, {"max_pages": 1}, "too_large", "max_pages"),
    "bytes": (lambda: pdf() + bytes(1_000_000), {"max_file_mb": 1}, "too_large", "max_file_mb"),
    "pixels in a pdf": (lambda: encoded(scan(dpi=300), "PDF"), {"max_megapixels": 1}, "too_large", "max_megapixels"),
    # Only its header is there, which proves that nothing was decoded.
    "pixels": (lambda: encoded(scan(dpi=300), "PNG")[:100], {"max_megapixels": 1}, "too_large", "max_megapixels"),
}


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
@pytest.mark.parametrize("name", REFUSALS)
def test_refusals_name_their_cause(read, name):
    data, limits, code, cause = REFUSALS[name]
    with pytest.raises(UnreadableFileError, match=cause) as error:
        read(data(), **limits)
    assert error.value.code == code


def test_a_file_that_has_gone_is_refused(tmp_path):
    with pytest.raises(UnreadableFileError, match="No such file"):
        open_source(tmp_path / "gone.pdf", Settings())
